"""A CPPN as eager PyTorch, a node at a time."""

import torch

FUNCTIONS = {
    "sigmoid": lambda x: 2 * torch.sigmoid(4.9 * x) - 1,
    "gaussian": lambda x: 2 * torch.exp(-6.25 * x * x) - 1,
    "sine": lambda x: torch.sin(2 * x),
    "cosine": lambda x: torch.cos(2 * x),
    "abs": torch.abs,
    "linear": lambda x: x,
    "ramp": lambda x: torch.nn.functional.hardtanh(x, 0.0, 1.0),
    "step": lambda x: torch.where(x > 0, 1.0, -1.0) + 0 * x,
    "tanh": torch.tanh,
    "relu": torch.relu,
    "softsign": lambda x: x / (1 + x.abs()),
}


class TorchCppn:
    def __init__(self, policy, dtype=torch.float64):
        self.weights = torch.tensor(policy.genes, dtype=dtype, requires_grad=True)
        self._nodes, self._links = {node.id: node for node in policy.nodes}, policy.links

    def __call__(self, inputs):
        values = dict(enumerate([*inputs.T, torch.ones_like(inputs[:, 0])]))

        def value(node):
            if node not in values:
                fed = [(n, link.source) for n, link in enumerate(self._links) if link.enabled and link.target == node]
                sources = torch.stack([value(source) for _, source in fed] or [0 * inputs[:, 0]], dim=1)
                total = sources @ self.weights[[n for n, _ in fed] or [0]]
                values[node] = FUNCTIONS[self._nodes[node].function](total)
            return values[node]

        return torch.stack([value(node.id) for node in self._nodes.values() if node.role == "output"], dim=1)
