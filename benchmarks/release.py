"""The present code against the last release, by turns. It needs a git clone."""

import io
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.measure import row, timed

ROOT, RELEASE, ROUNDS = Path(__file__).parent.parent, "431e86f", 7
WORKLOADS = {
    "racing": ("A step of AttentionAgent driving `CarRacing-v0`", "µs", 1e6),
    "doom": ("AttentionAgent with random weights, on one of Doom's frames", "µs", 1e6),
    "doom-zoo": ("The same with coarse weights", "µs", 1e6),
    "maze": ("A generation of `neat-recurrent` on the maze, through `train`", "ms", 1e3),
    "maze-two": ("The same with two workers", "ms", 1e3),
    "scaled": ("A generation of `neat` on `Pendulum-v1`", "ms", 1e3),
    "xor": ("A generation of XOR, through `evolve`", "ms", 1e3),
    "loop": ("A generation of `ask` and `tell` on the maze", "ms", 1e3),
    "softbots": ("The first generation of `cppn` on `SoftBotDesign-v0`", "s", 1),
}


def seconds_of(side: subprocess.Popen, workload: str) -> float:
    print(workload, file=side.stdin, flush=True)
    return float(side.stdout.readline())


def compare(measure: str, unit: str, scale: float, turns: list[list[float]]) -> None:
    """The first turn compiles the kernels, and is left out."""
    now, then = map(statistics.median, zip(*turns[1:], strict=True))
    row(measure, f"{now * scale:.3g} {unit}", f"{RELEASE}: {then * scale:.3g} {unit}", then / now)


def main() -> None:
    with tempfile.TemporaryDirectory() as old, tempfile.TemporaryDirectory() as cache, ExitStack() as stack:
        archive = subprocess.check_output(["git", "archive", RELEASE, "phenogym"], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(old, filter="data")
        shared = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
        sides = [{"env": shared | {"PYTHONPATH": str(code)}, "cwd": cache, "text": True} for code in (ROOT, old)]
        command, pipes = (
            [sys.executable, "-P", ROOT / "benchmarks/workloads.py", Path(old, "phenogym/assets/zoo")],
            dict.fromkeys(("stdin", "stdout"), subprocess.PIPE),
        )
        servers = [stack.enter_context(subprocess.Popen(command, **pipes, **side)) for side in sides]
        for workload, shown in WORKLOADS.items():
            rounds = 3 if shown[1] == "s" else ROUNDS
            compare(*shown, [[seconds_of(server, workload) for server in servers] for _ in range(rounds + 1)])

        def evaluate(side: dict) -> float:
            command = [sys.executable, "-m", "phenogym", "evaluate", "zoo:maze-neat"]
            return timed(lambda: subprocess.check_output(command, **side))

        compare(
            "`phenogym evaluate zoo:maze-neat`, as a whole process",
            "s",
            1,
            [list(map(evaluate, sides)) for _ in range(4)],
        )
