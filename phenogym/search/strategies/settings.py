"""The settings of the evolution strategies."""

from typing import Annotated, Literal

from pydantic import Field

from phenogym.search.settings import SearchSettings
from phenogym.settings import Probability

Search = Literal["cma", "sep-cma", "lm-ma", "openai-es", "ars"]


class StrategySettings(SearchSettings):
    """The settings of an agent whose genome is a vector, and whose search is an evolution strategy."""

    search: Search = "sep-cma"
    """A covariance that is full ("cma"), diagonal ("sep-cma"), low-rank ("lm-ma") or fixed ("openai-es", "ars")."""
    population: Annotated[int, Field(ge=4, le=100_000)] = 64
    crossover: Probability = 0.25
    """The share of offspring with two parents, under MAP-Elites or several objectives. A strategy has none."""
    sigma: Annotated[float, Field(gt=0, le=1e3)] = 0.1
    """The first standard deviation of the samples. Under MAP-Elites or several objectives, that of every mutation."""
    sigma_decay: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Sigma is multiplied by this after each generation. Where scores are noisy, it does not shrink by itself."""
    parent_share: Annotated[float, Field(gt=0, le=1)] = 0.5
    """The share of a generation that moves the mean; for ARS, of its directions. OpenAI-ES uses all of it."""
    learning_rate: Annotated[float, Field(gt=0, le=1e3)] = 0.01
    """The step size of ARS, or of OpenAI-ES's Adam."""
    scouting: Annotated[int, Field(ge=0)] = 0
    """First generations that are all freshly initialised networks. The strategy starts from the best of them."""
    starts: Annotated[int, Field(ge=1, le=1_000)] = 1
    """The strategy is started this many times, and goes on from the start that did best."""
    start_generations: Annotated[int, Field(ge=1)] = 20
    """The generations that each of those starts lasts."""
    settle_after: Annotated[int, Field(ge=0)] = 0
    """After this many generations the mean takes only a quarter of each step, which averages out noise; 0 for never."""
    initial_scale: Annotated[float, Field(ge=0, le=1e3)] = 1.0
    """Fresh weights are this many times PyTorch's default: uniform within ±1/√inputs."""
