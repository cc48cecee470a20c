"""The picture of a race, at any size. Layout is given in the 1000 × 800 window that CarRacing-v3 scales down."""

import math
from typing import Any, NamedTuple

import numpy as np

from phenogym.compiled import inline, kernel
from phenogym.compiled.maths import clamp
from phenogym.compiled.simd import REGISTER, absolute, muladd, nearest_integer, store, store_rgb
from phenogym.compiled.simd import load_register as load
from phenogym.compiled.simd import register_ramp as ramp
from phenogym.compiled.streams import scramble
from phenogym.envs.racing.car import ANGLE, HULL, PHASE, WHEEL_HALF_WIDTH, WHEEL_RADIUS, X, Y, origin
from phenogym.envs.racing.dashboard import TOP, WINDOW_HEIGHT, WINDOW_WIDTH, draw_dashboard
from phenogym.envs.racing.race import PLAYFIELD
from phenogym.envs.racing.raster import add_quad, fill_box, flatten
from phenogym.envs.racing.shapes import PARTS, outline, trapezoid

CAR_X, CAR_Y = 500.0, 600.0
FIRST_ZOOM, ZOOM = 0.6, 16.2  # window pixels a unit, at the start and from one second on
PERIOD = PLAYFIELD / 10  # from one light square to the next
CAR_REACH, TILE_REACH = 3.2, 9.0  # radii that hold the car, and a tile
RED, BLACK, STRIPE = (204.0, 0.0, 0.0), (0.0, 0.0, 0.0), (77.0, 77.0, 77.0)
STRIPE_ARC = 1.2  # radians
DIMMING = 2.0  # levels that CarRacing-v3 loses, rounding down twice as it scales its window
BAR_WIDTH = 75.0
BLOB_X, BLOB_Y, BLOB_HALF_SIDE = 25.0, 11.6, 4.0  # from the car, which it follows


class Look(NamedTuple):
    """The strengths of the perturbations that are drawn."""

    bars: float
    blob: float
    noise: float


class View(NamedTuple):
    """Takes a point's offset from (x, y) in the world to its offset from (column, row) in the picture."""

    x: float
    y: float
    cos: float
    sin: float
    scale_x: float
    scale_y: float
    column: float
    row: float


@kernel
def draw(
    lanes: np.ndarray, races: np.ndarray, cars: np.ndarray, pavings: np.ndarray, look: Look,
    width: int, canvas: np.ndarray, frames: np.ndarray,
) -> None:  # fmt: skip
    """Draw each lane into ``frames[lane]``, uint8 with the canvas's rows and columns, of which `width` are used."""
    _, rows, columns = canvas.shape
    across, down = width / WINDOW_WIDTH, rows / WINDOW_HEIGHT
    parts = np.empty((PARTS + 1, 4, 2))
    for lane in lanes:
        race, car = races[lane], cars[lane]
        zoom = FIRST_ZOOM * max(1 - race["time"], 0.0) + ZOOM * min(race["time"], 1.0)
        (x, y), angle = origin(car), car[HULL, ANGLE]
        view = View(x, y, math.cos(angle), math.sin(angle), zoom * across, zoom * down, CAR_X * across, CAR_Y * down)

        farthest = math.hypot(CAR_X, CAR_Y) / zoom + TILE_REACH
        _draw_ground(canvas, view, race, math.ceil(TOP * down))
        if max(abs(x), abs(y)) + farthest > PLAYFIELD:
            _draw_void(canvas, view, math.ceil(TOP * down))
        if look.noise:
            _draw_noise(canvas, view, race, look.noise)
        for tile in pavings[lane, : race["paving"]]:
            if (tile["x"] - x) ** 2 + (tile["y"] - y) ** 2 < farthest**2:
                add_quad(
                    canvas, _project(view, tile["corners"]), tile["colour"][0], tile["colour"][1], tile["colour"][2]
                )
        flatten(canvas, 0.0, 0.0, float(columns), float(rows))
        _draw_car(canvas, view, car, parts)
        if look.blob:
            half_x, half_y = look.blob * BLOB_HALF_SIDE * view.scale_x, look.blob * BLOB_HALF_SIDE * view.scale_y
            column, row = view.column + BLOB_X * view.scale_x, view.row - BLOB_Y * view.scale_y
            fill_box(canvas, column - half_x, row - half_y, column + half_x, row + half_y, RED)
        draw_dashboard(canvas, across, down, car, race["shown"])
        if look.bars:
            fill_box(canvas, 0.0, 0.0, look.bars * BAR_WIDTH * across, float(rows), BLACK)
            fill_box(canvas, width - look.bars * BAR_WIDTH * across, 0.0, float(width), float(rows), BLACK)
        _develop(canvas, frames[lane])


@inline
def _project(view: View, corners: np.ndarray) -> tuple:
    return (
        *_to_pixels(view, corners[0, 0], corners[0, 1]), *_to_pixels(view, corners[1, 0], corners[1, 1]),
        *_to_pixels(view, corners[2, 0], corners[2, 1]), *_to_pixels(view, corners[3, 0], corners[3, 1]),
    )  # fmt: skip


@inline
def _to_pixels(view: View, x: float, y: float) -> tuple[float, float]:
    right, ahead = view.cos * (x - view.x) + view.sin * (y - view.y), view.cos * (y - view.y) - view.sin * (x - view.x)
    return view.column + view.scale_x * right, view.row - view.scale_y * ahead


@inline
def _to_world(view: View, column: Any, row: int) -> tuple[Any, Any]:
    """The middle of a pixel, or of a vector of them."""
    right, ahead = (column + (0.5 - view.column)) * (1 / view.scale_x), (view.row - row - 0.5) / view.scale_y
    return right * view.cos + (view.x - view.sin * ahead), right * view.sin + (view.y + view.cos * ahead)


@inline
def _pixels_a_unit(view: View) -> tuple[float, float]:
    """Along each axis of the world."""
    return (
        1 / _footprint(view.cos / view.scale_x, view.sin / view.scale_y),
        1 / _footprint(view.sin / view.scale_x, view.cos / view.scale_y),
    )


@inline
def _footprint(one: float, other: float) -> float:
    """A pixel's extent along an axis of the world, from how far a step across and a step down move along it."""
    return max(abs(one), abs(other)) + 0.25 * min(abs(one), abs(other))


@inline
def _within(offset: Any, half_width: float, per_footprint: float) -> Any:
    """The share of a pixel that lies within `half_width` of a line."""
    return clamp(muladd(absolute(offset), -per_footprint, half_width * per_footprint + 0.5), 0.0, 1.0)


@inline
def _in_squares(periods: Any, per_footprint: float) -> Any:
    """`periods` is a position along one axis, counted from the middle of a square."""
    return _within(periods - nearest_integer(periods), 0.25, PERIOD * per_footprint)


@inline
def _draw_ground(canvas: np.ndarray, view: View, race: Any, last_row: int) -> None:
    _, rows, columns = canvas.shape
    per_x, per_y = _pixels_a_unit(view)
    grass = (race["grass"][0], race["grass"][1], race["grass"][2])
    lighter = (race["squares"][0] - grass[0], race["squares"][1] - grass[1], race["squares"][2] - grass[2])
    (x0, y0), (x1, y1) = _to_world(view, 0.0, 0), _to_world(view, 1.0, 0)
    across_x, across_y = np.float32((x1 - x0) / PERIOD), np.float32((y1 - y0) / PERIOD)
    for row in range(last_row):
        x, y = _to_world(view, 0.0, row)
        left_x, left_y, pixels = np.float32(x / PERIOD - 0.25), np.float32(y / PERIOD - 0.25), ramp()
        for column in range(0, columns, REGISTER):
            squares = _in_squares(muladd(pixels, across_x, left_x), per_x)
            squares, pixels = squares * _in_squares(muladd(pixels, across_y, left_y), per_y), pixels + REGISTER
            for channel in range(3):
                colour = muladd(squares, lighter[channel], grass[channel])
                store(canvas, (channel * rows + row) * columns + column, colour)


@inline
def _draw_void(canvas: np.ndarray, view: View, last_row: int) -> None:
    """Black, beyond the playfield."""
    _, rows, columns = canvas.shape
    per_x, per_y = _pixels_a_unit(view)
    for row in range(last_row):
        for column in range(0, columns, REGISTER):
            x, y = _to_world(view, ramp() + column, row)
            field = _within(x, PLAYFIELD, per_x) * _within(y, PLAYFIELD, per_y)
            for channel in range(3):
                at = (channel * rows + row) * columns + column
                store(canvas, at, load(canvas, at) * field)


@inline
def _draw_noise(canvas: np.ndarray, view: View, race: Any, strength: float) -> None:
    """Blend the grass toward a random colour for each square unit, new in every frame."""
    frame = np.uint64(race["noise"]) << np.uint64(32) | np.uint64(race["time"] * 100)
    for row in range(canvas.shape[1]):
        for column in range(canvas.shape[2]):
            x, y = _to_world(view, float(column), row)
            if max(abs(x), abs(y)) < PLAYFIELD:
                bits = scramble(scramble(frame) + np.uint64(int(x + PLAYFIELD) * 1024 + int(y + PLAYFIELD)))
                for channel in range(3):
                    texel = bits >> np.uint64(8 * channel) & np.uint64(255)
                    canvas[channel, row, column] += strength * (texel - canvas[channel, row, column])


@inline
def _draw_car(canvas: np.ndarray, view: View, car: np.ndarray, parts: np.ndarray) -> None:
    outline(car, parts)
    for wheel in range(4):
        _add(canvas, view, parts[wheel], BLACK)
    _flatten_car(canvas, view)
    for wheel in range(4):
        # A stripe on the tread shows the wheel's spin while it is on top.
        first, last = car[wheel, PHASE], car[wheel, PHASE] + STRIPE_ARC
        if min(math.sin(first), math.sin(last)) <= 0:
            shape = (WHEEL_HALF_WIDTH, _seen_at(first), WHEEL_HALF_WIDTH, _seen_at(last))
            angle = car[wheel, ANGLE]
            trapezoid(shape, car[wheel, X], car[wheel, Y], math.cos(angle), math.sin(angle), parts[PARTS])
            _add(canvas, view, parts[PARTS], STRIPE)
    _flatten_car(canvas, view)
    for part in range(4, PARTS):
        _add(canvas, view, parts[part], RED)
    _flatten_car(canvas, view)


@inline
def _seen_at(phase: float) -> float:
    return WHEEL_RADIUS * (math.copysign(1.0, math.cos(phase)) if math.sin(phase) > 0 else math.cos(phase))


@inline
def _add(canvas: np.ndarray, view: View, corners: np.ndarray, colour: tuple) -> None:
    add_quad(canvas, _project(view, corners), np.float32(colour[0]), np.float32(colour[1]), np.float32(colour[2]))


@inline
def _flatten_car(canvas: np.ndarray, view: View) -> None:
    reach_x, reach_y = CAR_REACH * view.scale_x, CAR_REACH * view.scale_y
    flatten(canvas, view.column - reach_x, view.row - reach_y, view.column + reach_x, view.row + reach_y)


@inline
def _develop(canvas: np.ndarray, frame: np.ndarray) -> None:
    plane = canvas.shape[1] * canvas.shape[2]
    for at in range(0, plane, REGISTER):
        store_rgb(
            frame,
            3 * at,
            _level(load(canvas, at)),
            _level(load(canvas, at + plane)),
            _level(load(canvas, at + 2 * plane)),
        )


@inline
def _level(value: Any) -> Any:
    return clamp(value + (0.5 - DIMMING), 0.0, 255.0)
