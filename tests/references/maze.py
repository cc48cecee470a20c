"""Both mazes for one robot, written straight from their descriptions with angles and complex numbers."""

import cmath
import math


def _segments(layout):
    return [(complex(x1, y1), complex(x2, y2)) for x1, y1, x2, y2 in layout.walls]


def touches(layout, position, radius):
    for a, b in _segments(layout):
        share = min(max(((position - a) / (b - a)).real, 0), 1)
        if abs(position - a - share * (b - a)) < radius:
            return True
    return False


def ray(layout, position, angle):
    nearest = math.inf
    for ends in _segments(layout):
        a, b = ((end - position) * cmath.rect(1, -angle) for end in ends)
        if a.imag * b.imag <= 0 and a.imag != b.imag:
            crossing = a.real + (b.real - a.real) * a.imag / (a.imag - b.imag)
            nearest = min(nearest, crossing) if crossing >= 0 else nearest
    return nearest


def radar(layout, position, heading):
    bearing = math.degrees(cmath.phase(complex(*layout.goal) - position) - heading)
    return [float(index == (bearing + 45) % 360 // 90) for index in range(4)]


def risi(layout, actions, scale=650):
    """Yields the observation, the fitness so far and whether the goal is reached, for each action."""
    position, heading, marked = complex(*layout.start), math.radians(layout.heading), set()
    waypoints = [complex(*point) for point in layout.waypoints]
    for left, forward, right in actions:
        heading += 4.28 * (right - left) * 0.099
        ahead = position + cmath.rect(20 * forward * 0.099, heading)
        position = position if touches(layout, ahead, 10.5) else ahead
        ranges = [min((ray(layout, position, heading + 1.3398 * i / 2) - 10.5) / 40, 1) for i in range(-2, 3)]
        marked |= {n for n, point in enumerate(waypoints) if abs(point - position) < 20}
        n = min(set(range(8)) - marked)
        reached = abs(position - complex(*layout.goal)) < 35
        fitness = 10 if reached else 7 if n == 7 else n + 1 - abs(waypoints[n] - position) / scale
        yield [value * (value > 0.25) for value in ranges] + radar(layout, position, heading), fitness, reached


def lehman(layout, actions):
    position, degrees, turn, speed = complex(*layout.start), layout.heading, 0.0, 0.0
    for turn_output, speed_output in actions:
        turn, speed = min(max(turn + turn_output - 0.5, -3), 3), min(max(speed + speed_output - 0.5, -3), 3)
        ahead = position + cmath.rect(speed, math.radians(degrees))
        position = position if touches(layout, ahead, 8) else ahead
        degrees += turn
        ranges = [min(ray(layout, position, math.radians(degrees + a)) / 100, 1) for a in (-90, -45, 0, 45, 90, 180)]
        distance = abs(position - complex(*layout.goal))
        yield ranges + radar(layout, position, math.radians(degrees)), 300 - distance, distance < 5
