"""Pictures of a course: its ground or its water, its goal, and the body with any box."""

import numpy as np
from scipy import ndimage

from phenogym.envs.softbot.courses.creature import Course, Creature
from phenogym.envs.softbot.drawing import body_mesh, corners_of
from phenogym.envs.softbot.physics import COLOURS, World
from phenogym.envs.softbot.terrain import Terrain
from phenogym.envs.solids.camera import SHADOW, TILES, TO_LIGHT, Camera
from phenogym.envs.solids.meshes import Mesh, box, capsule

BOX, GOAL, SPECK, WATER = (196, 146, 84), (250, 170, 20), (255, 255, 255), (0.55, 0.78, 0.96)
CAMERA_DISTANCE, TILE = 7, 2.0  # body lengths; voxels
AZIMUTH = np.radians(-140)  # from behind, so that it sees the goal and the stairs' risers
HIGH, HALF_HIGH = np.array([214, 178, 120]), 3.0  # the colour that ground takes on, and half of it at that many voxels
LEAD = 0.6  # body lengths by which the camera looks toward the goal
DEPTH, SPECK_SPACING = 8.0, 6.0  # voxels: of the sea's bed below the start, and between the specks that show the motion
FINE, COARSE = 0.5, 2.0  # voxels between a terrain's samples: near the body, and further off
STEEP = 0.25  # how much darker a slope of 45° is, so that a low step shows
POLE = 2.5  # half its height


def draw_course(course: Course, creature: Creature | None, world: World, length: int, caption: str) -> np.ndarray:
    centres = creature.lattice.positions if creature else np.array([[0, 0, 1.0]])
    centre, (x, y, _), meshes = centres.mean(axis=0), course.goal, []
    if creature:
        body = creature.lattice.body
        colours = np.where(creature.places[:, None] < 0, BOX, COLOURS[body[body > 0]])
        meshes.append(body_mesh(body, corners_of(creature.lattice), colours))
    if course.terrain:
        meshes.append(_ground(course.terrain, centre, centres[: len(centres) * bool(creature)], length))
    if is_afloat := not world.floor_stiffness:
        meshes += [capsule(course.goal, np.eye(3), 0.8, 0, GOAL), *_specks(centre)]
    else:
        foot = course.terrain.at(np.array([x]), np.array([y]))[0] if course.terrain else 0
        meshes.append(capsule(np.array([x, y, foot + POLE]), np.eye(3), 0.3, POLE, GOAL))
    way = (course.goal - centre) * [1, 1, 0]
    target = centre + way * min(LEAD * length / max(float(np.linalg.norm(way)), 1), 0.5)
    # The camera's floor is at z = 0, so the scene is lifted clear of it.
    lift = np.array([0, 0, max(DEPTH, DEPTH / 2 - centre[2]) if is_afloat else max(-centre[2], 0)])
    triangles, colours = Mesh.join(meshes)
    tint = WATER if world.fluid_density else (1, 1, 1)
    camera = Camera(target + lift, CAMERA_DISTANCE * length, TILE, azimuth=AZIMUTH, tint=tint)
    return camera.picture(Mesh(triangles + lift, colours), caption)


def _ground(terrain: Terrain, centre: np.ndarray, voxels: np.ndarray, length: int) -> Mesh:
    """As far as the camera sees, with the shadow of those voxels."""
    near, far = (np.arange(-reach, reach + 1) * step for reach, step in ((6 * length, FINE), (12 * length, COARSE)))
    x, y = (np.union1d(near, far) + COARSE * round(middle / COARSE) for middle in centre[:2])
    points = np.stack([*np.meshgrid(x, y, indexing="ij"), terrain.at(x[:, None], y)], axis=2)
    quads = np.stack([points[:-1, :-1], points[1:, :-1], points[1:, 1:], points[:-1, 1:]], axis=2)
    middles = quads.mean(axis=2)
    colours = TILES[(middles[..., :2] // TILE).sum(axis=2).astype(int) % 2] * 1.0
    heights = np.abs(middles[..., 2:])
    colours *= 1 + (HIGH / 255 - 1) * heights / (heights + HALF_HIGH)
    steepness = np.ptp(quads[..., 2], axis=2) / np.minimum(np.diff(x)[:, None], np.diff(y))
    colours *= 1 - STEEP * steepness.clip(max=1)[..., None]
    above = voxels[:, 2] - terrain.at(voxels[:, 0], voxels[:, 1])
    shadows, is_shaded = voxels - above[:, None] * TO_LIGHT / TO_LIGHT[2], np.zeros(colours.shape[:2], np.bool_)
    is_shaded[np.searchsorted(x[1:-1], shadows[:, 0]), np.searchsorted(y[1:-1], shadows[:, 1])] = True
    colours[ndimage.binary_dilation(is_shaded, np.ones((3, 3)))] *= SHADOW
    return Mesh.of_quads(quads.reshape(-1, 4, 3), colours.reshape(-1, 3))


def _specks(centre: np.ndarray) -> list[Mesh]:
    places = (np.argwhere(np.ones((7, 7, 2))) - [3, 3, 0] + centre // SPECK_SPACING) * SPECK_SPACING
    scattered = places + 2 * np.sin(places @ [[1.3, 2.9, 0.7], [3.1, 0.9, 1.9], [2.3, 1.7, 4.3]])
    return [box(place, np.eye(3), np.full(3, 0.07), SPECK) for place in scattered]
