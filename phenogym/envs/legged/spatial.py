"""Rotations and spatial algebra, for formulas. A spatial vector is three angular parts, then three linear ones."""

import math
from typing import Any

import numpy as np

from phenogym.compiled.formulas import Term

UP = np.array([0, 0, 1])


def skew(a: Any) -> np.ndarray:
    """The matrix of ``a ×``."""
    return np.array([[0, -a[2], a[1]], [a[2], 0, -a[0]], [-a[1], a[0], 0]])


def cross(a: Any, b: Any) -> np.ndarray:
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def spatial(angular: Any, linear: Any) -> np.ndarray:
    return np.array([*angular, *linear])


def motion_cross(v: np.ndarray, m: np.ndarray) -> np.ndarray:
    """``v × m``"""
    return spatial(cross(v[:3], m[:3]), cross(v[:3], m[3:]) + cross(v[3:], m[:3]))


def force_cross(v: np.ndarray, f: np.ndarray) -> np.ndarray:
    """``v ×* f``"""
    return spatial(cross(v[:3], f[:3]) + cross(v[3:], f[3:]), cross(v[:3], f[3:]))


def spatial_inertia(mass: Any, moment: np.ndarray, rotational: np.ndarray) -> np.ndarray:
    """`moment` is the mass times its centre, and `rotational` is about the origin."""
    return np.block([[rotational, skew(moment)], [skew(moment).T, np.eye(3) * mass]])


def triangle(matrix: np.ndarray) -> np.ndarray:
    """All that needs to be stored, or computed, of a symmetric matrix."""
    return matrix[np.triu_indices(len(matrix))]


def symmetric(upper: np.ndarray) -> np.ndarray:
    """The reverse of `triangle`."""
    size = math.isqrt(2 * len(upper))
    rows, columns = np.triu_indices(size)
    matrix = np.empty((size, size), upper.dtype)
    matrix[rows, columns] = matrix[columns, rows] = upper
    return matrix


def rotation(quaternion: np.ndarray) -> np.ndarray:
    w, axis = quaternion[0], skew(quaternion[1:])
    return np.eye(3) + (axis + axis) @ (np.eye(3) * w + axis)


def turned(quaternion: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """After a turn of well under a radian, given as its axis in the world times its angle."""
    square = turn @ turn
    cosine, sine = (square * (1 / 384) - 1 / 8) * square + 1, turn * ((square * (1 / 3840) - 1 / 48) * square + 1 / 2)
    w, axis = quaternion[0], quaternion[1:]
    product = np.array([cosine * w - sine @ axis, *(axis * cosine + sine * w + cross(sine, axis))])
    return product * (1.5 - 0.5 * (product @ product))  # a step of Newton's method holds its length at 1


def cosine_and_sine(angle: Term) -> np.ndarray:
    """To the angle's own precision: Taylor's series of the half angle, within a quarter turn."""
    half = angle * 0.5 - (angle * (1 / math.tau)).rint() * math.pi
    square, sine, cosine = half * half, 0, 0
    for power in reversed(range(11 if angle.is_double else 6)):
        sine = square * sine + (-1) ** power / math.factorial(2 * power + 1)
        cosine = square * cosine + (-1) ** power / math.factorial(2 * power)
    twice = (half + half) * sine
    return np.array([1 - twice * (half * sine), twice * cosine])


def hinged(joint: Any, parent: Any, turn: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A link's rotation and origin, from its parent's `R` and `x`. `turn` is the cosine and sine about its own z."""
    about_z = np.array([[turn[0], -turn[1], 0], [turn[1], turn[0], 0], [0, 0, 1]])
    return parent.R @ (joint.turn @ about_z), parent.x + parent.R @ joint.offset


def factorised(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """L and 1 / D, where a symmetric matrix is L D Lᵀ and L has ones on its diagonal."""
    rest, lower, inverses = matrix.copy(), np.eye(len(matrix), dtype=object), []
    for k in range(len(matrix)):
        inverses.append(1 / rest[k, k])
        lower[k + 1 :, k] = rest[k, k + 1 :] * inverses[k]
        rest[k + 1 :, k + 1 :] -= np.outer(lower[k + 1 :, k], rest[k, k + 1 :])
    return lower, np.array(inverses)


def solve_lower(lower: np.ndarray, right: np.ndarray) -> np.ndarray:
    """``L⁻¹ right``. Only what lies below L's diagonal is read."""
    solution = right.astype(object)
    for row in range(len(lower)):
        for column in range(row):
            solution[row] = solution[row] - solution[column] * lower[row, column]
    return solution


def solve_upper(lower: np.ndarray, right: np.ndarray) -> np.ndarray:
    """``L⁻ᵀ right``"""
    return solve_lower(lower.T[::-1, ::-1], right[::-1])[::-1]
