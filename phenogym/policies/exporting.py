"""A policy in other programs' formats: its network, or what it makes."""

from collections import deque
from contextlib import closing
from pathlib import Path
from typing import Any

from phenogym.errors import InputError
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policies.fitting import fitted
from phenogym.policy import Policy
from phenogym.reports.video import play
from phenogym.storage.files import write_bytes
from phenogym.tasks.task import Task

NETWORKS = ONNX, PYTHON = ".onnx", ".py"


def export_network(policy: Policy, path: Path) -> None:
    if not isinstance(policy, EvolvedPolicy):
        raise InputError(f"Cannot write {path}: only a stored policy can be exported.")
    (policy.to_python if path.suffix.lower() == PYTHON else policy.to_onnx)(path)


def export(policy: Policy, task: Task, path: Path) -> None:
    policy, suffix = fitted(policy, task), path.suffix.lower()
    if suffix in NETWORKS:
        export_network(policy, path)
        return
    made = task.native.kind.exports if task.native else ()
    if suffix not in made:
        suffixes = made or NETWORKS * isinstance(policy, EvolvedPolicy)
        remedy = f"the name must end in {' or '.join(suffixes)}" if suffixes else "only a stored policy can be exported"
        raise InputError(f"Cannot write {path}: for this policy on {task.spec.id}, {remedy}.")
    with closing(task.make()) as env:
        deque(play(policy, env, 0), maxlen=0)
        inner: Any = env.unwrapped
        write_bytes(path, inner.simulation.export(0, suffix))
