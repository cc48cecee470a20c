"""Faulty joints: which, of what kind, how badly and from when. The legged robots and `JointFaults` share these."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args

import numpy as np
from pydantic import Field, PlainValidator, model_validator

from phenogym.envs.varying import WRITES, Varying, fixed, read_varying, reads
from phenogym.errors import InputError, unknown
from phenogym.settings import Settings

Kind = Literal["offset", "noise", "locked", "weak"]
KINDS = get_args(Kind)
OFFSET, NOISE, LOCKED, WEAK = range(4)
_Count = Annotated[int, Field(ge=0, le=10_000)]


def _count_or_names(value: Any) -> Varying | tuple[str, ...]:
    if isinstance(value, str) and not re.fullmatch(r"[-\d\s.,()\[\]]+", value):
        value = [name.strip(" \"'") for name in value.strip().strip("[]").split(",")]
    is_names = isinstance(value, list | tuple) and all(isinstance(name, str) for name in value)
    return tuple(value) if is_names else read_varying(value, _Count)


class Faults(NamedTuple):
    """Those of one episode."""

    faulty: np.ndarray
    sizes: np.ndarray
    kind: int
    onset: int  # steps


class FaultOptions(Settings):
    faulty_joints: Annotated[Varying | tuple[str, ...], PlainValidator(_count_or_names), WRITES] = fixed(0)
    """How many joints are faulty, or their names."""
    fault: Annotated[Varying, reads(Kind), WRITES] = fixed("offset")
    """What is wrong with them: "offset", "noise", "locked" or "weak"."""
    fault_magnitude: Annotated[Varying, reads(Annotated[float, Field(ge=0, le=180)]), WRITES] | None = None
    """In degrees, except for "weak", where it is the share of the motor's drive that is lost."""
    fault_seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    """Chooses the joints and their errors, which are the same in every episode."""
    redraw_faults: bool = False
    """Choose them anew for each episode, from its seed. It is on if their number varies and no fault_seed is given."""
    fault_onset: Annotated[Varying, reads(Annotated[float, Field(ge=0, le=1e6)]), WRITES] = fixed(0.0)
    """Seconds into the episode at which the faults begin."""

    @model_validator(mode="after")
    def _check_share(self) -> Self:
        if self.fault_magnitude and "weak" in self.fault.values:
            if self.fault.varies:
                raise ValueError('One fault_magnitude cannot suit both "weak" and other faults. Leave it out.')
            if max(self.fault_magnitude.values) > 1:
                raise ValueError('For fault = "weak", fault_magnitude is a share. Give it a value from 0 to 1.')
        return self

    @model_validator(mode="after")
    def _check_joints_are_given(self) -> Self:
        idle = sorted(self.model_fields_set & {"fault", "fault_magnitude", "fault_onset", "redraw_faults"})
        if idle and "faulty_joints" not in self.model_fields_set:
            raise ValueError(f"{idle[0]} does nothing while no joint is faulty. Set faulty_joints too.")
        return self


class FaultSource:
    """Draws the faults of episodes. More faults from one seed include the fewer."""

    def __init__(
        self, options: FaultOptions, joints: Sequence[str], usual_sizes: Mapping[str, float], unit: float, step: float
    ) -> None:
        """`unit` turns a magnitude, other than a share, into a size. `step` is the seconds in a step."""
        self._options, self._joints, self._usual, self._unit, self._step = options, joints, usual_sizes, unit, step
        chosen, magnitude = options.faulty_joints, options.fault_magnitude
        if isinstance(chosen, Varying) and max(chosen.values) > len(joints):
            raise InputError(
                f"Bad faulty_joints = {chosen.written()}: give a whole number from 0 to {len(joints)}, or names such "
                f"as {joints[0]!r}."
            )
        for name in () if isinstance(chosen, Varying) else chosen:
            if name not in joints:
                raise unknown("joint", name, joints)
        count = chosen if isinstance(chosen, Varying) else fixed(len(chosen))
        is_unsaid = not options.model_fields_set & {"redraw_faults", "fault_seed"}
        self._redraws = options.redraw_faults or (count.varies and is_unsaid)
        self._lot = self._new_lot(np.random.default_rng(options.fault_seed))
        drawn = [count, options.fault, options.fault_onset, *filter(None, [magnitude])]
        self.varies = max(count.values) > 0 and (self._redraws or any(one.varies for one in drawn))
        """Whether `draw` depends on its generator."""
        self.is_noisy = max(count.values) > 0 and "noise" in options.fault.values

    def _new_lot(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        return rng.permutation(len(self._joints)), rng.uniform(-1, 1, len(self._joints))

    def draw(self, rng: np.random.Generator) -> Faults:
        options, (ranks, errors) = self._options, self._new_lot(rng) if self._redraws else self._lot
        chosen = options.faulty_joints
        faulty = ranks < chosen.draw(rng) if isinstance(chosen, Varying) else np.isin(self._joints, chosen)
        kind = options.fault.draw(rng)
        size = options.fault_magnitude.draw(rng) if options.fault_magnitude else self._usual[kind]
        sizes = (
            faulty * (size if kind == "weak" else size * self._unit) * (errors if kind in ("offset", "locked") else 1)
        )
        return Faults(faulty, sizes, KINDS.index(kind), math.ceil(options.fault_onset.draw(rng) / self._step - 1e-6))
