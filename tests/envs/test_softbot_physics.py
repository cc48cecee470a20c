"""The simulator, against Voxelyze and against the plain version.

Voxelyze's figures were measured with Hiller and Lipson's engine, as shipped in CreativeMachinesLab/softbotEvolution.
"""

import numpy as np
import pytest

from phenogym import InputError
from phenogym.envs.softbot import Materials, World, cells, simulate
from phenogym.envs.softbot.bodies import central_piece
from phenogym.envs.softbot.collisions import SLACK, Surface, list_pairs
from phenogym.envs.softbot.lattice import Lattice
from tests.references import voxels


def extruded(side_view, depth=3):
    """From a word for each layer, the lowest first."""
    return np.array([[list(layer)] * depth for layer in side_view.split()], int).T


WALKERS = {
    "33331 33331": 2.231,
    "44001 33333": -4.650,
    "4001 4441 3331": 5.543,
    "44004 33333 33000": -2.237,
    "40002 44442 33332": 8.148,
    "330001 333444 111111": 3.895,
}


@pytest.mark.parametrize(("side_view", "voxelyze"), WALKERS.items())
def test_walkers_go_as_far_as_in_voxelyze(side_view, voxelyze):
    assert simulate(extruded(side_view), self_collision=False).displacement[0] == pytest.approx(voxelyze, rel=0.05)


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize(
    ("side_view", "thickness", "newtons", "voxelyze", "tolerance"),
    [
        ("11111111111", 1, 1e-4, 0.039999, 0.005),
        ("11111111111", 1, 1e-2, 3.495388, 0.01),
        ("12121212121", 1, 1e-4, 0.024, 0.005),
        ("11111111111 " * 3, 3, 1e-2, 0.051655, 0.005),
    ],
)
def test_cantilevers_bend_as_in_voxelyze(side_view, thickness, newtons, voxelyze, tolerance, axis):
    body, down = np.moveaxis(extruded(side_view, thickness), 0, axis), (axis + 2) % 3
    lattice = Lattice(body, Materials(), World(gravity=0, floor_stiffness=0, drag=0.005), False)
    along = np.argwhere(body)[:, axis]
    lattice.cells[cells.FREE, lattice.columns[along == 0]] = 0
    kilograms, metres = 1e-3, 1e-3
    load = newtons / thickness**2 * lattice.time_step**2 / (kilograms * metres)
    lattice.cells[cells.LOAD + down, lattice.columns[along == 10]] = -load
    lattice.rest(1.5)
    assert -lattice.rows(cells.OFFSET)[along == 10, down].mean() == pytest.approx(voxelyze, rel=tolerance)


@pytest.mark.parametrize(("side", "material", "voxelyze"), [(4, 1, 1.984893), (4, 2, 1.996979), (6, 1, 2.966581)])
def test_blocks_sag_as_in_voxelyze(side, material, voxelyze):
    height = simulate(np.full((side,) * 3, material), cycles=0, settle=0.3).path[0, 2]
    assert side / 2 - height == pytest.approx(side / 2 - voxelyze, rel=0.005)


@pytest.mark.parametrize("seed", range(6))
def test_every_voxel_moves_as_in_the_plain_version(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(3, 8, 3)
    body = rng.integers(1, 5, shape) * (rng.random(shape) < 0.6)
    body = np.pad(body, ((0, 0), (0, 0), (1, 0)))  # on the floor, rounding decides whether a voxel starts at rest
    physics = {"cycles": 0.6, "settle": 0.002}
    if seed % 2:
        physics["materials"] = Materials(stiff_modulus=3e7, amplitude=0.2, poisson_ratio=0.1, kinetic_friction=0.3)
        physics["world"] = World(gravity=60, floor_stiffness=0.5, link_damping=0.5, drag=0.01, step_fraction=0.5)
    expected = voxels.simulate(body, **physics)[1]
    np.testing.assert_allclose(simulate(body, **physics).positions, expected, atol=0.01)
    assert np.abs(simulate(body, self_collision=False, **physics).positions - expected).max() > 0.05


def test_a_loose_piece_lands_on_another_or_falls_through_it():
    body = np.zeros((3, 3, 5), int)
    body[..., 0], body[..., 4] = 1, 1
    physics = {"cycles": 0, "settle": 0.02}
    upper = np.argwhere(body)[:, 2] == 4
    assert simulate(body, **physics).positions[upper, 2].min() > 1.5
    assert simulate(body, self_collision=False, **physics).positions[upper, 2].max() < 1.5


def test_pairs_are_listed_as_a_search_of_all_pairs_would():
    rng = np.random.default_rng(0)
    table = np.zeros((cells.ROWS, 600), np.float32)
    table[cells.OFFSET : cells.OFFSET + 3] = places = rng.normal(0, 3, (3, 600)) + 90 * (rng.random(600) < 0.1)
    chain = np.stack([np.arange(599), np.arange(1, 600)], axis=1)
    listed = np.sort(list_pairs(table, Surface.of(chain, np.ones(600, bool)), np.float32(1.7)), axis=1)
    near = np.linalg.norm(places[:, None] - places[..., None], axis=0) < 1.7 + 2 * SLACK
    assert sorted(listed.tolist()) == np.argwhere(np.triu(near, 4)).tolist()


def test_a_long_walk_keeps_its_pace():
    strides = np.diff(simulate(extruded("44001 33333"), cycles=300).path, axis=0)
    np.testing.assert_allclose(np.linalg.norm(strides[5:], axis=1), 0.475, rtol=0.03)


def test_a_lone_very_stiff_voxel_is_stable_on_the_floor():
    body = np.ones((3, 3, 2), int)
    body[1, 1, 0] = 2
    outcome = simulate(body, cycles=1, materials=Materials(stiff_modulus=2e9))
    assert np.abs(outcome.displacement).max() < 1e-3


def test_divergence_is_reported():
    outcome = simulate(extruded("44001 33333"), world=World(link_damping=10))
    assert outcome.diverged and np.isnan(outcome.displacement).all()


def test_the_central_piece_is_kept_even_beside_a_larger_one():
    body = np.zeros((7, 7, 7), int)
    body[0], body[3, 3, 3:5], body[4, 4, 4] = 1, 3, 4  # the last shares only an edge
    assert np.argwhere(central_piece(body)).tolist() == [[3, 3, 3], [3, 3, 4]]


@pytest.mark.parametrize(
    ("body", "arguments", "message"),
    [
        (np.zeros((2, 2, 2)), {}, "empty"),
        (np.ones((2, 2)), {}, "axes x, y and z"),
        ([[[1, 1], [1]]], {}, "differ in length"),
        (np.full((2, 2, 2), 2.5), {}, "Replace other values"),
        (np.ones((33, 1, 1)), {}, "limit is 32"),
        (np.ones((2, 2, 2)), {"cycles": -1}, "cycles"),
        (np.ones((2, 2, 2)), {"settle": 9000}, "limit is 20,000,000"),
    ],
)
def test_bad_arguments_are_refused(body, arguments, message):
    with pytest.raises(InputError, match=message):
        simulate(body, **arguments)
