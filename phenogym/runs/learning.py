"""The generations of an agent that learns from its own steps. Its champion is chosen as an evolved one is."""

import time
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from phenogym.agents import agent_type
from phenogym.evaluation.evaluator import Evaluator
from phenogym.evaluation.learning import LearningAgent
from phenogym.runs.config import RunConfig
from phenogym.runs.evolution import Evolution

WARM_UP_STEPS = 100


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


def warm_up(config: RunConfig, evaluator: Evaluator) -> None:
    """Run a brief generation and throw it away, so that a budget of time is not spent on compiling kernels."""
    training = config.training.model_copy(update={"episodes": 1, "validation_episodes": 1, "seconds": None})
    brief = replace(evaluator, task=replace(evaluator.task, max_steps=WARM_UP_STEPS))
    with closing(start(replace(config, training=training), brief)) as evolution:
        evolution.advance()
