"""What made a run: the command, the versions and the CPU."""

import os
import platform
import shlex
import sys
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import distributions
from typing import Any

from llvmlite.binding import get_host_cpu_name

from phenogym.version import __version__

PACKAGES = (
    "ale-py", "box2d", "gymnasium", "llvmlite", "mujoco", "numba", "numpy", "pybullet", "sb3-contrib", "scipy",
    "stable-baselines3", "torch", "vizdoom",
)  # fmt: skip
"""Those that a result may depend on."""


def provenance(generation: int) -> dict[str, Any]:
    """Of a start, or of a resumption after that many generations."""
    return {
        "generation": generation,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "command": shlex.join(sys.orig_argv),
        "versions": _versions(),
        "cpu": f"{platform.machine()} {get_host_cpu_name()}",
        "cores": os.cpu_count(),
        "system": f"{platform.system()} {platform.release()}",
    }


@cache
def _versions() -> dict[str, str]:
    installed = {name: found.version for name in PACKAGES for found in distributions(name=name)}
    return {"phenogym": __version__, "python": platform.python_version()} | installed
