"""NEAT networks and CPPNs by recursion over a genome."""

import math


def sigmoid(x):
    return 1 / (1 + math.exp(min(-4.9 * x, 700)))


CPPN_FUNCTIONS = {
    "sigmoid": lambda x: 2 * sigmoid(x) - 1,
    "gaussian": lambda x: 2 * math.exp(-((2.5 * x) ** 2)) - 1,
    "sine": lambda x: math.sin(2 * x),
    "cosine": lambda x: math.cos(2 * x),
    "abs": abs,
    "linear": lambda x: x,
    "ramp": lambda x: min(max(x, 0), 1),
    "step": lambda x: 1 if x > 0 else -1,
    "tanh": math.tanh,
    "relu": lambda x: max(x, 0),
}


class Network:
    """With `functions`, a CPPN."""

    def __init__(self, genome, shape, functions=None):
        self.outputs = range(shape.first_output, shape.first_hidden)
        self.incoming = {node: [] for node in genome.nodes["id"].tolist()}
        for _, source, target, enabled, weight in genome.links.tolist():
            if enabled:
                self.incoming[target].append((source, weight))
        self.functions = dict.fromkeys(self.incoming, sigmoid)
        for node, function in genome.nodes.tolist() if functions else ():
            self.functions[node] = CPPN_FUNCTIONS["sigmoid" if node in self.outputs else functions[function]]
        self.values = dict.fromkeys(self.incoming, 0.0)

    def __call__(self, inputs):
        self.values.update(enumerate([*inputs, 1.0]))
        visited = set(range(len(inputs) + 1))

        def value(node):
            if node not in visited:
                visited.add(node)
                total = sum(weight * value(source) for source, weight in self.incoming[node])
                self.values[node] = self.functions[node](total)
            return self.values[node]

        return [value(node) for node in self.outputs]
