"""Evolves the weights of a recurrent PyTorch module on the hard maze."""

import torch

import phenogym
from phenogym.plugins import torch_agent


class Driver(torch.nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.cell, self.motors = torch.nn.GRUCell(inputs, 8), torch.nn.Linear(8, outputs)

    def forward(self, observations: torch.Tensor, state: torch.Tensor | None) -> tuple[torch.Tensor, torch.Tensor]:
        state = self.cell(observations, state)
        return self.motors(state), state


if __name__ == "__main__":
    run = phenogym.train("phenogym/HardMaze-v0", torch_agent(Driver), generations=5, population=8, report=False)
    print(f"Mean return {run.test.mean:.3f}")
