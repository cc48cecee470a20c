"""The generations of an agent that learns from its own steps. Its champion is chosen as an evolved one is."""

import time
from typing import Any

import numpy as np

from phenogym.agents import agent_type
from phenogym.evaluation.evaluator import Evaluator
from phenogym.evaluation.learning import LearningAgent
from phenogym.runs.config import RunConfig
from phenogym.runs.evolution import Evolution


class Learning(Evolution):
    agent: LearningAgent

    def _start_search(self) -> Any:
        return self.agent.learner(self.task, self.config.training.seed)

    def _generation(self) -> tuple[np.ndarray, float, dict[str, Any]]:
        started = time.perf_counter()
        lesson = self.search.learn(self.generation, self._training_seeds().start)
        seconds = time.perf_counter() - started
        self.steps += lesson.steps
        self._offer(self.search.centre(), None)
        return lesson.returns, seconds, {}

    def close(self) -> None:
        self.search.close()


def start(config: RunConfig, evaluator: Evaluator) -> Evolution:
    return (Learning if issubclass(agent_type(config.agent), LearningAgent) else Evolution)(config, evaluator)
