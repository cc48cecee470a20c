"""Faulty joints: which, how badly, and what they do to a motor's target."""

from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from phenogym.compiled import inline
from phenogym.compiled.streams import next_normal
from phenogym.envs.quadruped.robot import JOINTS
from phenogym.errors import unknown
from phenogym.settings import Settings

Kind = Literal["offset", "noise", "locked", "weak"]
OFFSET, NOISE, LOCKED, WEAK = range(4)
USUAL_SIZES = {"offset": 20.0, "noise": 25.0, "locked": 0.0, "weak": 0.6}


def _check_joints(value: Any) -> Any:
    if isinstance(value, str):
        value = [name.strip() for name in value.split(",")]
    if isinstance(value, list | tuple):
        for name in value:
            if name not in JOINTS:
                raise unknown("joint", name, JOINTS)
    elif not (isinstance(value, int | np.integer) and 0 <= value <= len(JOINTS)):
        raise ValueError(f"give a whole number from 0 to {len(JOINTS)}, or names such as {JOINTS[0]!r}.")
    return value


class FaultOptions(Settings):
    faulty_joints: Annotated[int | tuple[str, ...], BeforeValidator(_check_joints)] = 0
    """How many joints are faulty, or their names."""
    fault: Kind = "offset"
    """What is wrong with them: "offset", "noise", "locked" or "weak"."""
    fault_magnitude: Annotated[float, Field(ge=0, le=180)] | None = None
    """In degrees, except for "weak", where it is the share of the motor's drive that is lost."""
    fault_seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    """Chooses the joints and their errors, which are the same in every episode."""
    redraw_faults: bool = False
    """Choose them anew for each episode, from its seed."""
    fault_onset: Annotated[float, Field(ge=0, le=1e6)] = 0.0
    """Seconds into the episode at which the faults begin."""

    @model_validator(mode="after")
    def _check_share(self) -> Self:
        if self.fault == "weak" and (self.fault_magnitude or 0) > 1:
            raise ValueError('For fault = "weak", fault_magnitude is a share. Give it a value from 0 to 1.')
        return self

    @model_validator(mode="after")
    def _check_joints_are_given(self) -> Self:
        idle = sorted(self.model_fields_set & {"fault", "fault_magnitude", "fault_onset", "redraw_faults"})
        if idle and "faulty_joints" not in self.model_fields_set:
            raise ValueError(f"{idle[0]} does nothing while no joint is faulty. Set faulty_joints too.")
        return self

    @property
    def kind(self) -> int:
        return get_args(Kind).index(self.fault)

    def draw(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Which joints are faulty, and the size of each one's fault. More faults from one seed include the fewer."""
        ranks, errors = rng.permutation(len(JOINTS)), rng.uniform(-1, 1, len(JOINTS))
        chosen = self.faulty_joints
        faulty = ranks < chosen if isinstance(chosen, int) else np.isin(JOINTS, chosen)
        size = USUAL_SIZES[self.fault] if self.fault_magnitude is None else self.fault_magnitude
        size = size if self.fault == "weak" else np.radians(size)
        return faulty, faulty * size * (errors if self.fault in ("offset", "locked") else 1)


@inline
def spoil(kind: int, size: float, target: float, angle: float, held: float, streams: np.ndarray, lane: int) -> float:
    """The target that a faulty motor obeys. `held` is the joint's angle when the fault began."""
    if kind == OFFSET:
        return target + size
    if kind == NOISE:
        return target + size * next_normal(streams, lane)
    return angle + (held + size - angle if kind == LOCKED else (1 - size) * (target - angle))
