"""Genetic programming: a genome of your own, which is a formula. It balances CartPole."""

import operator

import numpy as np

import phenogym
from phenogym.plugins import GeneticAgent, Variation
from phenogym.testing import check_variation

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class Trees(Variation):
    """A tree is a constant, the name of an input such as "x2", or a tuple (left, operator, right)."""

    def __init__(self, inputs, depth=4):
        self.inputs, self.depth = inputs, depth

    def random(self, rng, depth=2):
        if depth and rng.random() < 0.7:
            return self.random(rng, depth - 1), rng.choice(list(OPERATORS)), self.random(rng, depth - 1)
        return f"x{rng.integers(self.inputs)}" if rng.random() < 0.7 else round(rng.normal(), 2)

    def mutate(self, tree, rng, strength=1.0, level=0):
        """Walk down to some subtree, and grow another in its place."""
        if not isinstance(tree, tuple) or rng.random() < 0.2 * strength:
            return self.random(rng, min(2, self.depth - level))
        side = rng.choice([0, 2])
        return (*tree[:side], self.mutate(tree[side], rng, strength, level + 1), *tree[side + 1 :])

    def cross(self, first, second, rng):
        """Swap subtrees at places that both parents have, so that a child is no deeper than they are."""
        if isinstance(first, tuple) and isinstance(second, tuple):
            return self.cross(first[0], second[0], rng), first[1], self.cross(first[2], second[2], rng)
        return first if rng.random() < 0.5 else second


def value(tree, x):
    if isinstance(tree, tuple):
        return OPERATORS[tree[1]](value(tree[0], x), value(tree[2], x))
    return float(x[int(tree[1:])]) if isinstance(tree, str) else tree


class Formula(GeneticAgent):
    def variation(self):
        return Trees(self.observations.size)

    def network(self, tree):
        return lambda x: 0.5 + 0.5 * np.tanh(value(tree, x)) * np.array([-1, 1])  # push left, or right


if __name__ == "__main__":
    check_variation(Trees(4))
    run = phenogym.train("CartPole-v1", Formula, population=50, generations=20)
    print(f"Push right when {run.champion.genes} > 0: a test return of {run.test.mean:.0f}")
