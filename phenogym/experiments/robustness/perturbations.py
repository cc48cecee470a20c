"""The conditions that `robustness` plays under: a task as it is, and as each perturbation makes it."""

import inspect
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import gymnasium as gym

from phenogym import wrappers
from phenogym.envs import environment_ids, variants_of, without_variant_options
from phenogym.envs.faults import KINDS, FaultOptions
from phenogym.errors import InputError, unknown
from phenogym.tasks.task import Task
from phenogym.wrappers.images import image_keys
from phenogym.wrappers.joints import has_joints

Perturbation = str | Mapping[str, Any] | Callable[..., gym.Env]
"""An id, options of the environment, the name of one option that is a strength, or a wrapper."""
Perturbations = Iterable[Perturbation] | Mapping[str, Perturbation]
FOR_ANY_IMAGE = (wrappers.SideBars, wrappers.Blob, wrappers.TextBox)
MOST_CONDITIONS = 200


class Condition(NamedTuple):
    perturbation: str
    strength: float | None
    """None unless it is part of a sweep."""
    task: Task

    @property
    def label(self) -> str:
        return self.perturbation if self.strength is None else f"{self.perturbation} at {self.strength:g}"


def conditions(task: Task, perturbations: Perturbations | None, strengths: Iterable[float] | None) -> list[Condition]:
    """The plain task comes first. Each is made once, so that a mistake shows before any episode is played."""
    sweep = _checked(strengths)
    if perturbations is None:
        task, perturbations = _defaults(task, bool(sweep))
    labelled = _labelled(perturbations)
    if len(labelled) * max(len(sweep), 1) > MOST_CONDITIONS:
        raise InputError(f"That is over {MOST_CONDITIONS} conditions. Give fewer perturbations or strengths.")
    found = [Condition(task.spec.id, None, task)]
    for label, perturbation in labelled:
        found += [Condition(label, *made) for made in _tasks(task, perturbation, sweep)]
    labels = [condition.label for condition in found]
    if twice := [label for label in labels if labels.count(label) > 1]:
        raise InputError(f"Two conditions are called {twice[0]!r}. Give the perturbations as a dict, by label.")
    if sweep and all(condition.strength is None for condition in found):
        raise InputError(
            "No perturbation has a strength. Name an option, or give a wrapper with the argument strength."
        )
    return found


def _checked(strengths: Any) -> list[float]:
    listed = [] if strengths is None else list(strengths) if isinstance(strengths, Iterable) else [strengths]
    if not all(isinstance(one, Real) and math.isfinite(one) for one in listed):
        raise InputError(f"Bad strengths = {strengths!r:.60}: give numbers, such as [0.5, 1, 2].")
    return sorted(set(map(float, listed)))


def _defaults(task: Task, swept: bool) -> tuple[Task, Perturbations]:
    """The task's variants; or else the wrappers that need only pixels; or else faults in a robot's joints."""
    plain, *variants = variants_of(task.spec.id)
    if variants and "env" not in task.given_as_code:
        options = {variant: gym.spec(variant).kwargs for variant in variants}
        strengths = {
            variant: name
            for variant in variants
            for name, value in options[variant].items()
            if swept and type(value) is float
        }
        task = Task.resolve(plain, without_variant_options(plain, task.kwargs), task.wrappers)
        return task, [strengths.get(variant, variant) for variant in variants]
    if image_keys(task.interface.observation_space):
        return task, list(FOR_ANY_IMAGE)
    faults = {f"{kind} joints": {"faulty_joints": 2, "fault": kind, "redraw_faults": True} for kind in KINDS}
    if task.native and isinstance(task.native.options, FaultOptions):
        healthy = {name: value for name, value in task.kwargs.items() if name not in FaultOptions.model_fields}
        return Task.resolve(task, healthy), ["faulty_joints"] if swept else faults
    with closing(task.make()) as env:
        if has_joints(env):
            return task, {label: partial(wrappers.JointFaults, **options) for label, options in faults.items()}
    varied = sorted({variants_of(other)[0] for other in environment_ids() if len(variants_of(other)) > 1})
    raise InputError(
        f"{task.spec.id} has no variants, as {' and '.join(varied)} do, no images to cover and no joints to fail. Say "
        "what to change, with perturbations= or --perturbation."
    )


def _labelled(perturbations: Any) -> list[tuple[str, Perturbation]]:
    if isinstance(perturbations, Mapping):
        return [(str(label), one) for label, one in perturbations.items()]
    listed = (
        perturbations if isinstance(perturbations, Iterable) and not isinstance(perturbations, str) else [perturbations]
    )
    return [(_name(one), one) for one in listed]


def _name(perturbation: Any) -> str:
    if isinstance(perturbation, Mapping):
        return ", ".join(f"{name} = {value}" for name, value in perturbation.items())
    inner = getattr(perturbation, "func", perturbation)
    return str(getattr(inner, "__name__", inner))


def _tasks(task: Task, perturbation: Any, sweep: list[float]) -> Iterator[tuple[float | None, Task]]:
    if isinstance(perturbation, Mapping):
        yield None, Task.resolve(task, task.kwargs | dict(perturbation))
    elif callable(perturbation):
        swept = "strength" in inspect.signature(perturbation).parameters
        for strength in sweep if swept and sweep else [None]:
            wrap = perturbation if strength is None else partial(perturbation, strength=strength)
            yield strength, Task.resolve(task, task.kwargs, [wrap])
    elif not isinstance(perturbation, str):
        raise InputError(
            f"Bad perturbation {perturbation!r:.60}: give an id, a wrapper, an option's name or a dict of options, as "
            'in [{"bars": 2}].'
        )
    elif perturbation.isidentifier() and perturbation not in gym.registry:
        yield from _swept_option(task, perturbation, sweep)
    else:
        is_variant = perturbation in variants_of(task.spec.id)
        limit = {name: value for name, value in task.kwargs.items() if name == "max_episode_steps"}
        options = without_variant_options(task.spec.id, task.kwargs) if is_variant else limit
        yield None, Task.resolve(perturbation, options, task.wrappers)


def _swept_option(task: Task, name: str, sweep: list[float]) -> Iterator[tuple[float, Task]]:
    if task.native and name not in task.native.kind.Options.model_fields:
        raise unknown("option", name, task.native.kind.Options.model_fields)
    if not sweep:
        raise InputError(f"Say how strong {name} should be, with strengths= or --strengths.")
    for strength in sweep:
        yield strength, Task.resolve(task, task.kwargs | {name: int(strength) if strength.is_integer() else strength})
