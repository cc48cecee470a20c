"""Arms that learn nothing: random actions, and the best single action."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Discrete

from phenogym.errors import InputError
from phenogym.evaluation.api import evaluate, evaluate_population
from phenogym.experiments.declaration import CONSTANT, RANDOM, Arm
from phenogym.experiments.procedures.base import Procedure
from phenogym.experiments.replicates import Replicate, Row
from phenogym.masks import made_legal
from phenogym.tasks.seeds import FIRST_VALIDATION_SEED
from phenogym.tasks.task import Task


class Control(Procedure):
    def takes(self, arm: Arm) -> bool:
        return arm.agent in (RANDOM, CONSTANT)

    def check(self, replicate: Replicate) -> None:
        space = replicate.resolved_task().interface.action_space
        if replicate.arm.agent == CONSTANT and not isinstance(space, Discrete):
            raise InputError(f"The best constant needs Discrete actions, not {space}. Use random.")

    def run(self, replicate: Replicate) -> list[Row]:
        task, episodes = replicate.resolved_task(), replicate.budget.control_episodes
        player = RandomPolicy(task.interface.action_space) if replicate.arm.agent == RANDOM else best_constant(task)
        result = evaluate(player, task, episodes, replicate.seed * episodes, env_kwargs=task.kwargs)
        return [replicate.row({"return": result.fitness})]


class RandomPolicy:
    def __init__(self, actions: Space) -> None:
        self._actions = actions

    def reset(self, seed: int | None = None) -> None:
        self._actions.seed(seed)

    def act(self, observation: Any, action_mask: Any = None) -> Any:
        space, action = self._actions, self._actions.sample()
        return action if action_mask is None else made_legal(action, action_mask, space, space.np_random)


def best_constant(task: Task) -> Callable[[Any], Any]:
    """Always the one discrete action that scores most on the first validation seed."""
    space = cast(Discrete, task.interface.action_space)
    policies = [lambda _, action=action: action for action in space.start + np.arange(space.n)]
    results = evaluate_population(policies, task, 1, FIRST_VALIDATION_SEED, env_kwargs=task.kwargs)
    return policies[int(np.argmax([result.fitness for result in results]))]
