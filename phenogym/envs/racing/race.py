"""One step of a race: the car, the tiles that it touches, and the reward."""

import math

import numpy as np

from phenogym.compiled import inline, kernel
from phenogym.envs.racing import car as cars
from phenogym.envs.racing.car import GRASS_GRIP, GRIP, HULL, ROAD_GRIP, X, Y
from phenogym.envs.racing.shapes import PARTS, outline, overlap

PLAYFIELD = 2000 / 6
LAP_REWARD, STEP_COST, LOST_REWARD = 1000.0, 0.1, -100.0
REACH = 11.0  # no tile whose middle is farther than this from the car can touch it

# A lane's paving is its tiles, then its kerbs. Tiles have one of these states.
PAVING = np.dtype([("corners", "f8", (4, 2)), ("x", "f8"), ("y", "f8"), ("colour", "f4", 3), ("state", "i4")])
FRESH, BRUSHED, VISITED = range(3)  # the hull alone changes a tile's colour; only a wheel is paid for it
RACE = np.dtype(
    [("tiles", "i8"), ("paving", "i8"), ("visited", "i8"), ("time", "f8"), ("score", "f8"), ("paid", "f8"),
     ("shown", "f8"), ("lapped", "i8"), ("road", "f4", 3), ("grass", "f4", 3), ("squares", "f4", 3), ("noise", "u4")]
)  # fmt: skip


@kernel
def start(race: np.ndarray, car: np.ndarray, paving: np.ndarray, heading: float, x: float, y: float) -> None:
    """A race begins with a step that has no action. The tiles that it touches are paid for on the next."""
    cars.place(car, heading, x, y)
    _advance(race[0], car, paving, np.zeros(3), np.float64(np.inf), np.empty((PARTS, 4, 2)))


@kernel
def step(
    lanes: np.ndarray, controls: np.ndarray, lap_share: float, races: np.ndarray, cars_: np.ndarray,
    pavings: np.ndarray, rewards: np.ndarray, ended: np.ndarray, finished: np.ndarray, frames: int,
    frames_left: np.ndarray,
) -> None:  # fmt: skip
    """`controls` has a row of steering, gas and brake for each lane, which it holds for that many `frames`."""
    parts = np.empty((PARTS, 4, 2))
    for lane in lanes:
        race = races[lane]
        if not math.isfinite(controls[lane, 0] + controls[lane, 1] + controls[lane, 2]):
            rewards[lane], ended[lane] = np.nan, True
            continue
        rewards[lane] = 0
        for _ in range(min(frames, frames_left[lane])):
            _advance(race, cars_[lane], pavings[lane], controls[lane], lap_share, parts)
            race["score"] -= STEP_COST
            x, y = cars.origin(cars_[lane])
            lost = max(abs(x), abs(y)) > PLAYFIELD
            rewards[lane] += LOST_REWARD if lost else race["score"] - race["paid"]
            race["paid"] = race["score"]
            finished[lane] = (race["visited"] == race["tiles"] or race["lapped"] == 1) and not lost
            ended[lane] = finished[lane] or lost
            if ended[lane]:
                break


@inline
def _advance(
    race: np.ndarray, car: np.ndarray, paving: np.ndarray, controls: np.ndarray, lap_share: float, parts: np.ndarray
) -> None:
    """The order is Box2D's: the tyres use the last step's contacts, and contacts are found before the car moves."""
    cars.drive_wheels(car, controls[1], controls[2])
    _touch(race, car, paving, lap_share, parts)
    cars.couple(car, -controls[0])
    cars.move(car)
    race["time"] += cars.DT
    race["shown"] = race["score"]


@inline
def _touch(race: np.ndarray, car: np.ndarray, paving: np.ndarray, lap_share: float, parts: np.ndarray) -> None:
    outline(car, parts)
    for wheel in range(4):
        car[wheel, GRIP] = GRASS_GRIP
    for index in range(race["tiles"]):
        tile = paving[index]
        if (tile["x"] - car[HULL, X]) ** 2 + (tile["y"] - car[HULL, Y]) ** 2 > REACH**2:
            continue
        for part in range(PARTS):
            matters = tile["state"] == FRESH or (
                part < 4 and (tile["state"] != VISITED or car[part, GRIP] != ROAD_GRIP)
            )
            if not (matters and overlap(tile["corners"], parts[part])):
                continue
            for channel in range(3):
                tile["colour"][channel] = race["road"][channel]
            if part < 4:
                car[part, GRIP] = ROAD_GRIP
                if tile["state"] != VISITED:
                    race["visited"] += 1
                    race["score"] += LAP_REWARD / race["tiles"]
                    race["lapped"] |= index == 0 and race["visited"] / race["tiles"] > lap_share
            tile["state"] = max(tile["state"], VISITED if part < 4 else BRUSHED)
