"""Pages, plots and videos. They are drawn from plain data, and know nothing of runs or of policies' files."""

import sys


def in_notebook() -> bool:
    """In a Jupyter kernel, which is the only kind of shell that can show HTML."""
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")
