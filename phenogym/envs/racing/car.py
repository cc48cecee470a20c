"""The car: a hull and four wheels on motorised hinges, moved as Box2D moves those of CarRacing-v3.

Box2D iterates to find the velocities that satisfy the hinges. The motors never reach their torque limit except
against a stop, so the answer has a closed form, used here. Its correction of positions is followed step by step.
"""

import math

import numpy as np

from phenogym.compiled import inline

DT = 0.02
HULL_MASS, HULL_INERTIA, HULL_CENTRE = 7.06, 18.212279, -0.08253069  # the centre of mass lies behind the origin
WHEEL_MASS, WHEEL_INERTIA = 0.06048, 0.0074592
WHEEL_RADIUS, WHEEL_HALF_WIDTH = 0.54, 0.28
AXLES = ((-1.1, 1.6), (1.1, 1.6), (-1.1, -1.64), (1.1, -1.64))  # front left, front right, rear left, rear right
SPIN_INERTIA = 1.6
ENGINE_POWER = 40_000.0
BRAKE_RATE, BRAKE_LOCK = 15.0, 0.9
TYRE_STIFFNESS = 82.0
ROAD_GRIP, GRASS_GRIP = 400.0, 240.0
STEER_STOP, STEER_GAIN, STEER_RATE = 0.4, 50.0, 3.0
# Box2D's own limits.
TOP_SPEED = 100.0
LINEAR_SLOP, ANGULAR_SLOP, MOST_CORRECTION = 0.005, math.radians(2), math.radians(8)
POSITION_ITERATIONS = 60

# A car is an array (5, COLUMNS): a row for each wheel, then the hull. X and Y are those of the centre of mass.
HULL = 4
X, Y, ANGLE, VX, VY, TURN, SPIN, PHASE, GAS, GRIP = range(10)
COLUMNS = 10


@inline
def place(car: np.ndarray, heading: float, x: float, y: float) -> None:
    """The wheels start at unrotated offsets, as in CarRacing-v3, and the first step pulls them into place."""
    car[:] = 0
    for wheel, (offset_x, offset_y) in enumerate(AXLES):
        car[wheel, X], car[wheel, Y], car[wheel, ANGLE] = x + offset_x, y + offset_y, heading
    car[HULL, X], car[HULL, Y] = x - HULL_CENTRE * math.sin(heading), y + HULL_CENTRE * math.cos(heading)
    car[HULL, ANGLE] = heading


@inline
def origin(car: np.ndarray) -> tuple[float, float]:
    angle = car[HULL, ANGLE]
    return car[HULL, X] + HULL_CENTRE * math.sin(angle), car[HULL, Y] - HULL_CENTRE * math.cos(angle)


@inline
def drive_wheels(car: np.ndarray, gas: float, brake: float) -> None:
    """Apply the engine, the brakes and the tyres' friction to each wheel, as if it were free."""
    for index in range(4):
        wheel = car[index]
        if index >= 2:
            wheel[GAS] = min(min(max(gas, 0.0), 1.0), wheel[GAS] + 0.1)
        spin = wheel[SPIN] + DT * ENGINE_POWER * wheel[GAS] / SPIN_INERTIA / (abs(wheel[SPIN]) + 5)
        if brake >= BRAKE_LOCK:
            spin = 0.0
        elif brake > 0:
            spin -= math.copysign(min(BRAKE_RATE * brake, abs(spin)), spin)
        wheel[PHASE] += spin * DT

        cos, sin = math.cos(wheel[ANGLE]), math.sin(wheel[ANGLE])
        forward = TYRE_STIFFNESS * (spin * WHEEL_RADIUS - (cos * wheel[VY] - sin * wheel[VX]))
        sideways = -TYRE_STIFFNESS * (cos * wheel[VX] + sin * wheel[VY])
        force = math.sqrt(forward * forward + sideways * sideways)
        if force > wheel[GRIP]:
            forward, sideways = forward * wheel[GRIP] / force, sideways * wheel[GRIP] / force
        wheel[SPIN] = spin - DT * forward * WHEEL_RADIUS / SPIN_INERTIA
        wheel[VX] += DT / WHEEL_MASS * (cos * sideways - sin * forward)
        wheel[VY] += DT / WHEEL_MASS * (sin * sideways + cos * forward)


@inline
def _arm(cos: float, sin: float, wheel: int) -> tuple[float, float]:
    """From the hull's centre of mass to a hinge."""
    x, y = AXLES[wheel][0], AXLES[wheel][1] - HULL_CENTRE
    return cos * x - sin * y, sin * x + cos * y


@inline
def couple(car: np.ndarray, steer: float) -> None:
    """Make the wheels move with the hull and turn at their motors' rates, keeping linear and angular momentum."""
    hull = car[HULL]
    cos, sin = math.cos(hull[ANGLE]), math.sin(hull[ANGLE])
    mass, inertia, moment_x, moment_y = HULL_MASS + 4 * WHEEL_MASS, HULL_INERTIA + 4 * WHEEL_INERTIA, 0.0, 0.0
    push_x, push_y, twist = HULL_MASS * hull[VX], HULL_MASS * hull[VY], HULL_INERTIA * hull[TURN]
    for index in range(4):
        wheel, (arm_x, arm_y) = car[index], _arm(cos, sin, index)
        angle = wheel[ANGLE] - hull[ANGLE]
        rate = min(max(STEER_GAIN * ((steer if index < 2 else 0.0) - angle), -STEER_RATE), STEER_RATE)
        if abs(angle) >= STEER_STOP and rate * angle > 0:
            rate = 0.0
        push_x, push_y = push_x + WHEEL_MASS * wheel[VX], push_y + WHEEL_MASS * wheel[VY]
        twist += WHEEL_MASS * (arm_x * wheel[VY] - arm_y * wheel[VX]) + WHEEL_INERTIA * (wheel[TURN] - rate)
        moment_x, moment_y = moment_x + WHEEL_MASS * arm_x, moment_y + WHEEL_MASS * arm_y
        inertia += WHEEL_MASS * (arm_x * arm_x + arm_y * arm_y)
        wheel[TURN] = rate
    turn = (twist - (moment_x * push_y - moment_y * push_x) / mass) / (inertia - (moment_x**2 + moment_y**2) / mass)
    hull[VX], hull[VY], hull[TURN] = (push_x + turn * moment_y) / mass, (push_y - turn * moment_x) / mass, turn
    for index in range(4):
        wheel, (arm_x, arm_y) = car[index], _arm(cos, sin, index)
        wheel[VX], wheel[VY], wheel[TURN] = hull[VX] - turn * arm_y, hull[VY] + turn * arm_x, wheel[TURN] + turn


@inline
def move(car: np.ndarray) -> None:
    """Advance every body, then pull the hinges together and the wheels back from their stops."""
    at_stop = 0
    for index in range(4):
        at_stop |= int(abs(car[index, ANGLE] - car[HULL, ANGLE]) >= STEER_STOP) << index
    for index in range(len(car)):
        body = car[index]
        excess = max(math.sqrt(body[VX] ** 2 + body[VY] ** 2) / TOP_SPEED, 1.0)
        body[VX], body[VY] = body[VX] / excess, body[VY] / excess
        body[X], body[Y], body[ANGLE] = body[X] + DT * body[VX], body[Y] + DT * body[VY], body[ANGLE] + DT * body[TURN]
    for _ in range(POSITION_ITERATIONS):
        settled = True
        for index in range(3, -1, -1):
            settled &= _correct(car[HULL], car[index], index, at_stop >> index & 1)
        if settled:
            break


@inline
def _correct(hull: np.ndarray, wheel: np.ndarray, index: int, at_stop: int) -> bool:
    overshoot = 0.0
    if at_stop:
        angle = wheel[ANGLE] - hull[ANGLE]
        overshoot = abs(angle) - STEER_STOP
        back = math.copysign(min(max(overshoot - ANGULAR_SLOP, 0.0), MOST_CORRECTION), angle)
        hull[ANGLE] += back * WHEEL_INERTIA / (HULL_INERTIA + WHEEL_INERTIA)
        wheel[ANGLE] -= back * HULL_INERTIA / (HULL_INERTIA + WHEEL_INERTIA)
    arm_x, arm_y = _arm(math.cos(hull[ANGLE]), math.sin(hull[ANGLE]), index)
    gap_x, gap_y = wheel[X] - hull[X] - arm_x, wheel[Y] - hull[Y] - arm_y
    ease = 1 / HULL_MASS + 1 / WHEEL_MASS
    xx, xy, yy = ease + arm_y**2 / HULL_INERTIA, -arm_x * arm_y / HULL_INERTIA, ease + arm_x**2 / HULL_INERTIA
    pull_x, pull_y = (yy * gap_x - xy * gap_y) / (xx * yy - xy * xy), (xx * gap_y - xy * gap_x) / (xx * yy - xy * xy)
    hull[X], hull[Y] = hull[X] + pull_x / HULL_MASS, hull[Y] + pull_y / HULL_MASS
    hull[ANGLE] += (arm_x * pull_y - arm_y * pull_x) / HULL_INERTIA
    wheel[X], wheel[Y] = wheel[X] - pull_x / WHEEL_MASS, wheel[Y] - pull_y / WHEEL_MASS
    return gap_x * gap_x + gap_y * gap_y <= LINEAR_SLOP**2 and overshoot <= ANGULAR_SLOP
