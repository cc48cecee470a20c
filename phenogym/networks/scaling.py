"""Observations in units of their own spread, so that a task is learned alike whatever its units or dtype.

A *group* is a run of inputs that share one mean and one variance: a single number, or all of a large image.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from phenogym.compiled import lean_kernel
from phenogym.interface import ENDLESS
from phenogym.storage.archives import Arrays

CLIP = 10.0  # standard deviations that an input may be from its mean
FIXED_CLIP = 1_000.0  # the same under statistics that never follow training, which may go far beyond random play
FAR = 1_000.0  # standard deviations from 0, beyond which float32 keeps too few digits of a value
MEASURED_CLIP = 100.0  # the same within the statistics, so that one episode that diverges cannot swamp them
LEAST_DEVIATION = 1e-6  # as a share of the mean: any less is float32's rounding of a constant
NO_MOMENTS = np.zeros((0, 3, 0))


class Groups(NamedTuple):
    lengths: np.ndarray
    scaled: np.ndarray
    """Whether each is scaled at all. One-hot and binary values are not."""

    @property
    def are_single(self) -> bool:
        return bool((self.lengths == 1).all())


@dataclass(frozen=True, eq=False)
class Scaling:
    """The statistics of each group, over the observations seen so far."""

    groups: Groups
    count: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    clip: float = CLIP
    origin: np.ndarray | None = None
    """What the codec takes from each group before it casts to float32. It is 0 but for values such as timestamps."""

    @classmethod
    def of(cls, rows: np.ndarray, groups: Groups) -> Self:
        """From flattened observations (rows, inputs). Values that are not finite are left out."""
        starts = np.cumsum(groups.lengths) - groups.lengths

        def total(values: np.ndarray) -> np.ndarray:
            return np.add.reduceat(values.sum(axis=0, dtype=float, where=finite), starts)

        finite = np.abs(rows) < ENDLESS
        count = total(finite)
        mean = total(rows) / count.clip(min=1)
        variance = total((rows - np.repeat(mean, groups.lengths)) ** 2) / count.clip(min=1)
        ranges = np.max(rows, 0, initial=-np.inf, where=finite) - np.min(rows, 0, initial=np.inf, where=finite)
        is_far = (ranges[starts] > 0) & (np.abs(mean) > FAR * np.sqrt(variance)) & (groups.lengths == 1)
        return cls(groups, count, mean, variance, origin=np.where(is_far, mean, 0) if is_far.any() else None)

    @classmethod
    def plain(cls, groups: Groups, origin: np.ndarray | None = None) -> Self:
        """Statistics that change nothing but the origin."""
        ones = np.ones(len(groups.lengths))
        return cls(groups, ones, 0 * ones if origin is None else origin, ones, np.inf, origin)

    @property
    def _offset(self) -> np.ndarray:
        return self.mean if self.origin is None else self.mean - self.origin

    def deviations(self) -> np.ndarray:
        """An input that has never changed is given the median deviation of those that have."""
        deviations = np.sqrt(self.variance)
        varies = self.groups.scaled & (deviations > np.maximum(LEAST_DEVIATION * np.abs(self._offset), 1e-30))
        usual = np.median(deviations[varies]) if varies.any() else 1.0
        return np.where(varies, deviations, np.maximum(usual, np.abs(self._offset)))

    @cached_property
    def table(self) -> np.ndarray:
        """Float32 (3, inputs): what is taken from each input, what it is then multiplied by, and its limit."""
        rows = np.where(self.groups.scaled, [self._offset, 1 / self.deviations()], [[0], [1]])
        rows = np.vstack([rows, np.full(len(self.mean), self.clip)])
        return np.ascontiguousarray(np.repeat(rows, self.groups.lengths, axis=1), np.float32)

    def updated(self, moments: np.ndarray) -> Self:
        """With further observations, from the `moments` (3, inputs) that `standardise` summed under its table."""
        (count, sums, squares), (centre, gain, _) = moments, self.table.astype(float)
        shift, total = sums / count.clip(min=1), self.count + count
        mean, variance = centre + shift / gain, (squares / count.clip(min=1) - shift**2).clip(min=0) / gain**2
        share, gap = count / total.clip(min=1), mean - self._offset
        merged = (1 - share) * self.variance + share * variance + share * (1 - share) * gap**2
        return replace(self, count=total, mean=self.mean + share * gap, variance=merged)

    def regrouped(self, groups: Groups) -> Self:
        """For another agent's inputs. With another number of groups, each gets the statistics of all together."""
        if len(groups.lengths) == len(self.mean):
            return replace(self, groups=groups)
        pooled = (self.count.mean(), self.mean.mean(), self.variance.mean() + self.mean.var())
        count, mean, variance = (np.full(len(groups.lengths), value) for value in pooled)
        return type(self)(groups, count, mean, variance, self.clip)

    def fixed(self) -> Self:
        """For a search that will not update it."""
        return replace(self, clip=FIXED_CLIP)

    def arrays(self) -> Arrays:
        own = {"count": self.count, "mean": self.mean, "variance": self.variance, "clip": np.array(self.clip)}
        return own | ({} if self.origin is None else {"origin": self.origin})

    @classmethod
    def from_arrays(cls, arrays: Arrays, groups: Groups) -> Self:
        count, mean, variance = rows = np.array([arrays[name] for name in ("count", "mean", "variance")], float)
        if count.shape != groups.lengths.shape or not np.isfinite(rows).all() or min(count.min(), variance.min()) < 0:
            raise ValueError("the statistics of its observations do not fit")
        origin = arrays["origin"].astype(float).reshape(mean.shape) if "origin" in arrays else None
        return cls(groups, count, mean, variance, float(arrays["clip"]), origin)


def scaling_key(scaling: Scaling | None) -> bytes:
    """Equal for statistics that scale inputs alike."""
    return b"".join(own.tobytes() for own in (scaling.table, scaling.origin) if own is not None) if scaling else b""


def scaled(rows: np.ndarray, table: np.ndarray) -> np.ndarray:
    inputs = np.empty_like(rows)
    standardise(np.arange(len(rows)), rows, table, inputs, NO_MOMENTS)
    return inputs


@lean_kernel
def standardise(
    lanes: np.ndarray, rows: np.ndarray, table: np.ndarray, inputs: np.ndarray, moments: np.ndarray
) -> None:
    """Write each lane's scaled row into `inputs`.

    Unless `moments` (lanes, 3, inputs) is empty, add to each input's count, sum and sum of squares there.
    """
    for lane in lanes:
        for column in range(rows.shape[1]):
            value = (rows[lane, column] - table[0, column]) * table[1, column]
            if np.isnan(value):
                inputs[lane, column] = value
                continue
            inputs[lane, column] = min(max(value, -table[2, column]), table[2, column])
            if len(moments) and abs(rows[lane, column]) < ENDLESS:
                measured = min(max(value, -MEASURED_CLIP), MEASURED_CLIP)
                moments[lane, 0, column] += 1
                moments[lane, 1, column] += measured
                moments[lane, 2, column] += measured * measured
