"""What made a run: the command, the versions and the CPU."""

import os
import platform
import shlex
import sys
from datetime import UTC, datetime
from typing import Any

from phenogym.evaluation.identity import this_machine
from phenogym.version import __version__


def provenance(generation: int) -> dict[str, Any]:
    """Of a start, or of a resumption after that many generations."""
    versions = dict(this_machine())
    cpu = versions.pop("cpu")
    return {
        "generation": generation,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "command": shlex.join(sys.orig_argv),
        "versions": {"phenogym": __version__} | versions,
        "cpu": cpu,
        "cores": os.cpu_count(),
        "system": f"{platform.system()} {platform.release()}",
    }
