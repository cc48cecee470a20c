"""Runs the benchmarks and prints Markdown rows: ``python -m benchmarks [NAME ...]``. Leave the machine idle."""

import os
import subprocess
import sys
from importlib import import_module

NAMES = (
    "release", "limits", "maze", "generation", "scaling", "learning", "foreign", "defaults", "functions", "strategies",
    "decoding", "gradients", "racing", "dropping", "doom", "atari", "legs", "foraging", "softbots", "giving_up",
    "breeder", "baselines", "cluster", "tables", "plugins", "swinging", "sequences",
)  # fmt: skip
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}

if sys.argv[1:2] == ["--here"]:
    import_module(f"benchmarks.{sys.argv[2]}").main()
else:
    if unknown := set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"Unknown benchmark {unknown.pop()!r}. Choose from: {', '.join(NAMES)}.")
    print("| measure | phenogym | peer | ratio |\n| --- | --- | --- | --- |", flush=True)
    for name in sys.argv[1:] or NAMES:  # each in a process of its own, so that memory figures are its own
        environment = os.environ | ONE_THREAD | {"PYGAME_HIDE_SUPPORT_PROMPT": "1"}
        subprocess.run([sys.executable, "-m", "benchmarks", "--here", name], env=environment, check=True)
