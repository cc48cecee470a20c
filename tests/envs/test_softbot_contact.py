"""Terrain, friction between voxels and water, each against a closed form."""

import math

import numpy as np
import pytest

from phenogym import InputError
from phenogym.envs.softbot import Materials, World, cells, simulate
from phenogym.envs.softbot.lattice import Lattice
from tests.envs.test_softbot_physics import extruded

GRAVITY = 27.468 / 1e-3  # voxels a second squared


@pytest.mark.parametrize("along", [0, 1])
@pytest.mark.parametrize("degrees", [25, 32, 50])
def test_a_block_slides_above_the_angle_of_friction_and_as_fast_as_it_should(degrees, along):
    angle = math.radians(degrees)
    slope = np.moveaxis(np.arange(60)[:, None] * -math.tan(angle) + np.zeros(8), 0, along)
    row = np.moveaxis(np.pad(np.ones((1, 3, 1), int), ((3, 0), (2, 0), (0, 0))), 0, along)
    materials = Materials(static_friction=0.5, kinetic_friction=0.5)  # so it slides above 26.6°
    path = simulate(row, 2, 0, materials=materials, world=World(drag=0), terrain=slope).path[:, [along, 2]]
    pull = GRAVITY * max(math.sin(angle) - 0.5 * math.cos(angle), 0) * np.array([math.cos(angle), -math.sin(angle)])
    assert np.diff(path, 2, axis=0)[0] == pytest.approx(pull / 40**2, 0.01, 0.02)
    assert (np.abs(path[2] - path[1]).max() < 1e-4) == (not pull.any())


def test_a_level_terrain_is_the_floor_at_any_height():
    walker = extruded("4001 4441 3331")
    level, raised = (simulate(walker, 5, terrain=terrain) for terrain in (None, [[7]]))
    assert raised.positions == pytest.approx(np.add(level.positions, [0, 0, 7]), abs=0.02) and level.displacement[0] > 2


def test_a_wall_stops_a_walker_and_never_throws_it():
    wall = 6.0 * (np.arange(12) >= 7)[:, None]
    outcome = simulate(extruded("4001 4441 3331"), 15, terrain=wall)
    assert 5 < outcome.positions[:, 0].max() < 7 and outcome.path[:, 2].max() < 2.5


def stack(load, friction):
    """How far a voxel slides off a fixed one. A third falls without end, so that the pairs are often listed anew."""
    body = np.zeros((9, 1, 3), np.uint8)
    body[0, 0, 0] = body[0, 0, 2] = body[8, 0, 0] = 1
    lattice = Lattice(body, Materials(), World(floor_stiffness=0, voxel_friction=friction, drag=0.01), True)
    base, top, _ = lattice.columns
    lattice.cells[cells.FREE, base], lattice.cells[cells.OFFSET + 2, top] = 0, -0.5
    lattice.list_pairs()
    lattice.rest(0.02)
    lattice.cells[cells.LOAD, top] = load * GRAVITY * lattice.time_step**2
    lattice.rest(0.15)
    assert lattice.positions[2, 2] < -20
    return lattice.positions[1, 0] - 0.5


def test_a_voxel_on_another_holds_until_the_side_load_passes_its_friction():
    assert stack(0.35, 0.5) < 0.01 and min(stack(0.55, 0.5), stack(0.35, 0)) > 1


def test_a_box_comes_to_rest_on_a_back_and_the_floor_bears_both():
    scene = np.pad(np.ones((2, 2, 2), np.uint8), ((1, 2), (1, 2), (2, 0)))
    scene[:, :, 0] = 1
    lattice = Lattice(scene, Materials(), World(voxel_friction=1, contact_distance=1.2, drag=0.005), True)
    is_box = np.argwhere(scene)[:, 2] > 0
    lattice.cells[cells.OFFSET : cells.OFFSET + 3, lattice.columns[is_box]] = [[0.5], [0.5], [-0.9]]
    lattice.list_pairs()
    lattice.rest(0.3)
    back, box = lattice.positions[~is_box, 2], lattice.positions[is_box, 2]
    newtons = 2 * 1e7 * 1e-3 * (0.5 - back).clip(min=0).sum() * 1e-3  # the floor's stiffness × E × L × the depth
    assert newtons == pytest.approx((25 + 8) * 1e-3 * 27.468, rel=0.01)
    assert box.min() - 0.5 == pytest.approx(math.sqrt(1.2**2 - 0.5), abs=0.02)  # each voxel lies in a hollow of four
    assert np.abs(lattice.rows(cells.VELOCITY)).max() < 1e-6


def test_a_walker_pushes_a_loose_block_along():
    scene = extruded("4001001 4441001 3331000")
    ends = simulate(scene, 15, world=World(voxel_friction=1, contact_distance=1.2)).positions[:, 0]
    is_block = np.argwhere(scene)[:, 0] == 6
    assert ends[is_block].min() > 7.5 and ends[is_block].min() > ends[~is_block].mean()


@pytest.mark.parametrize("shape", [(1, 1, 1), (4, 3, 1), (3, 3, 4)])
def test_a_block_sinks_at_its_terminal_velocity(shape):
    world = World(floor_stiffness=0, drag=0, fluid_density=1e6)
    heights = simulate(np.ones(shape, int), 1, 0.1, world=world).path[:, 2]
    weight, area = math.prod(shape) * 1e-3 * 27.468, shape[0] * shape[1] * 1e-6
    assert (heights[0] - heights[1]) * 40 * 1e-3 == pytest.approx(math.sqrt(weight / (0.75 * 1e6 * area)), rel=0.01)


@pytest.mark.parametrize("terrain", [[1, 2], [[0, np.nan]], [[1], [1, 2]], "hills", np.zeros((300, 1)), 3])
def test_a_bad_terrain_is_refused(terrain):
    with pytest.raises(InputError, match="table of heights"):
        simulate([[[1]]], terrain=terrain)
