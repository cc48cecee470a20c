"""The hook by which our objects show themselves in a notebook."""

import sys
from importlib import import_module


def in_notebook() -> bool:
    """In a Jupyter kernel, which is the only kind of shell that can show HTML."""
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


class Displayed:
    def _repr_html_(self) -> str | None:
        """`phenogym.notebook` lies above every class that it shows, so it is looked up only now."""
        return import_module("phenogym.notebook").html_of(self)
