"""A recurrent PyTorch module as a policy: it needs only `reset` and `act`."""

import numpy as np
import torch

import phenogym


class Driver(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.cell, self.motors = torch.nn.GRUCell(9, 16), torch.nn.Linear(16, 3)

    def reset(self, seed: int | None = None) -> None:
        self.state = torch.zeros(16)

    @torch.no_grad()
    def act(self, observation: np.ndarray) -> np.ndarray:
        self.state = self.cell(torch.from_numpy(observation), self.state)
        return self.motors(self.state).sigmoid().numpy()


if __name__ == "__main__":
    torch.manual_seed(0)
    result = phenogym.evaluate(Driver(), "phenogym/HardMaze-v0", episodes=4, env_kwargs={"start_jitter": 5})
    print(f"Mean return {result.mean:.3f}")
