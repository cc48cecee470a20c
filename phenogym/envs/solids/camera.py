"""A perspective view of a mesh, with its shadow on a chequered floor at z = 0."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from phenogym.compiled import kernel
from phenogym.envs.solids.meshes import Mesh

WIDTH, HEIGHT, OVERSAMPLING = 480, 320, 2
FOCAL_LENGTH = 1.9  # picture heights
AZIMUTH, ELEVATION = np.radians(-62), np.radians(24)  # where the camera stands; its picture has no horizon
TO_LIGHT = np.array([-0.35, -0.3, 0.887])
AMBIENT, SHADOW = 0.55, 0.72
INK = (45, 50, 62)
TILES = np.array([[244, 242, 236], [224, 222, 215]], np.uint8)


@dataclass(frozen=True)
class Camera:
    """Looks at `target` from `distance`. Squares of the floor have the side `tile`."""

    target: np.ndarray
    distance: float
    tile: float
    size: tuple[int, int] = (WIDTH, HEIGHT)
    azimuth: float = AZIMUTH
    tint: tuple[float, float, float] = (1, 1, 1)
    """Of the floor, as if through water."""

    def picture(self, mesh: Mesh, caption: str) -> np.ndarray:
        cosine, sine = np.cos(self.azimuth), np.sin(self.azimuth)
        back = np.array([cosine * np.cos(ELEVATION), sine * np.cos(ELEVATION), np.sin(ELEVATION)])
        right = np.array([-sine, cosine, 0])
        axes, eye = np.array([right, np.cross(right, back), -back]), self.target + self.distance * back
        image = np.empty((self.size[1] * OVERSAMPLING, self.size[0] * OVERSAMPLING, 3), np.uint8)
        focal = FOCAL_LENGTH * len(image)

        def fill(triangles: np.ndarray, colours: np.ndarray) -> np.ndarray:
            x, y, depth = np.moveaxis((triangles - eye) @ axes.T, 2, 0)
            flat = np.stack([image.shape[1] / 2 + focal * x / depth, len(image) / 2 + focal * y / depth, 1 / depth], 2)
            nearness, ahead = np.zeros(image.shape[:2], np.float32), (depth > 0.01 * self.distance).all(axis=1)
            _fill(flat[ahead], colours[ahead].astype(np.uint8), image, nearness)
            return nearness

        triangles = mesh.triangles
        normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
        lit = (normals @ TO_LIGHT / np.maximum(np.linalg.norm(normals, axis=1), 1e-30)).clip(0, 1)
        shadowed = fill(triangles - triangles[..., 2:] * TO_LIGHT / TO_LIGHT[2], mesh.colours)
        tiles = np.vstack([TILES, TILES * SHADOW]) * self.tint
        _floor(eye / self.tile, axes, focal, shadowed, tiles.astype(np.uint8), image)
        fill(triangles, mesh.colours * (AMBIENT + (1 - AMBIENT) * lit[:, None]))
        picture = Image.fromarray(image).reduce(OVERSAMPLING)
        if caption:
            ImageDraw.Draw(picture).text((10, 6), caption, INK, font_size=16)
        return np.array(picture)


@kernel
def _floor(
    eye: np.ndarray, axes: np.ndarray, focal: float, shadowed: np.ndarray, colours: np.ndarray, image: np.ndarray
) -> None:
    height, width, _ = image.shape
    for row in range(height):
        down = (row + 0.5 - height / 2) / focal
        reach = -eye[2] / (axes[2, 2] + down * axes[1, 2])
        for column in range(width):
            across = (column + 0.5 - width / 2) / focal
            x = eye[0] + reach * (axes[2, 0] + down * axes[1, 0] + across * axes[0, 0])
            y = eye[1] + reach * (axes[2, 1] + down * axes[1, 1] + across * axes[0, 1])
            shade = (int(np.floor(x) + np.floor(y)) & 1) + 2 * (shadowed[row, column] > 0)
            for channel in range(3):
                image[row, column, channel] = colours[shade, channel]


@kernel
def _fill(triangles: np.ndarray, colours: np.ndarray, image: np.ndarray, nearness: np.ndarray) -> None:
    """Corners are (column, row, 1 / depth). Faces that look away are skipped, and the nearest face has each pixel."""
    height, width = nearness.shape
    for index in range(len(triangles)):
        (ax, ay, az), (bx, by, bz), (cx, cy, cz) = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if not area < 0:
            continue
        for row in range(int(max(min(ay, by, cy), 0)), int(min(max(ay, by, cy) + 1, height))):
            for column in range(int(max(min(ax, bx, cx), 0)), int(min(max(ax, bx, cx) + 1, width))):
                x, y = column + 0.5, row + 0.5
                a = ((bx - x) * (cy - y) - (by - y) * (cx - x)) / area
                b = ((cx - x) * (ay - y) - (cy - y) * (ax - x)) / area
                near = a * az + b * bz + (1 - a - b) * cz
                if min(a, b, 1 - a - b) >= -1e-9 and near > nearness[row, column]:
                    nearness[row, column] = near
                    for channel in range(3):
                        image[row, column, channel] = colours[index, channel]
