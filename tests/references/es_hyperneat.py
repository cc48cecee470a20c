"""ES-HyperNEAT as its paper describes it: a recursive quadtree, and a dictionary of links."""

from collections import defaultdict
from dataclasses import dataclass, field


@dataclass
class Cell:
    x: float
    y: float
    side: float
    level: int
    output: float = 0.0
    children: list = field(default_factory=list)

    def leaves(self):
        return [leaf for child in self.children for leaf in child.leaves()] if self.children else [self.output]

    def variance(self):
        leaves = self.leaves()
        mean = sum(leaves) / len(leaves)
        return sum((leaf - mean) ** 2 for leaf in leaves) / len(leaves)


def divide(cell, pattern, settings):
    for dx in (-1, 1):
        for dy in (-1, 1):
            x, y = cell.x + dx * cell.side / 4, cell.y + dy * cell.side / 4
            cell.children.append(Cell(x, y, cell.side / 2, cell.level + 1, pattern(x, y)))
    if cell.level < settings.initial_depth or (
        cell.level < settings.max_depth and cell.variance() > settings.division_threshold
    ):
        for child in cell.children:
            divide(child, pattern, settings)


def extract(cell, pattern, settings):
    for child in cell.children:
        if child.children and child.variance() >= settings.variance_threshold:
            yield from extract(child, pattern, settings)
            continue
        left, right, up, down = (
            abs(child.output - pattern(child.x + dx * child.side, child.y + dy * child.side))
            for dx, dy in ((-1, 0), (1, 0), (0, -1), (0, 1))
        )
        if max(min(left, right), min(up, down)) > settings.band_threshold and child.output:
            yield (child.x, child.y), settings.max_weight * child.output


def find_points(pattern, settings):
    root = Cell(0, 0, 2, 1)
    divide(root, pattern, settings)
    return list(extract(root, pattern, settings))


def decode(cppn, inputs, outputs, settings):
    """{(source, target): weight}, where a neuron is ("in", i), ("out", i) or, if hidden, a point."""
    links, hidden = {}, set()
    unexplored = {("in", index): point for index, point in enumerate(inputs)}
    for _ in range(1 + settings.iterations):
        found = set()
        for name, source in unexplored.items():
            for point, weight in find_points(lambda x, y, source=source: cppn(source, (x, y)), settings):
                links[name, point] = weight
                found.add(point)
        unexplored = {point: point for point in found - hidden}
        hidden |= found
    for index, target in enumerate(outputs):
        for point, weight in find_points(lambda x, y, target=target: cppn((x, y), target), settings):
            if point in hidden:
                links[point, ("out", index)] = weight

    while True:
        fed, feeding = {target for _, target in links}, {source for source, target in links if source != target}
        dead = [(a, b) for a, b in links if (a in hidden and a not in fed) or (b in hidden and b not in feeding)]
        if not dead:
            break
        for link in dead:
            del links[link]

    if not settings.normalise:
        return links
    totals = defaultdict(float)
    for (_, target), weight in links.items():
        totals[target, weight > 0] += abs(weight)
    return {link: settings.max_weight * weight / totals[link[1], weight > 0] for link, weight in links.items()}
