"""The one place where settings are resolved, for a run, a population or a lone policy.

From the lowest up: the defaults, the preset, the settings of what it starts from, and each layer that the user gave.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import tomli_w
from gymnasium.spaces import Box

from phenogym.agents import NamedAgent, named_agent, stored_agent
from phenogym.agents.base import Agent
from phenogym.baselines.learning import LearningAgent
from phenogym.config import neat_python
from phenogym.config.presets import Preset, preset_for
from phenogym.config.run import RUN, Provenance, RunConfig, Values
from phenogym.config.training import CONDITIONS, TrainingSettings
from phenogym.errors import InputError
from phenogym.policies.starts import Start
from phenogym.search.settings import beyond_fitness, search_settings
from phenogym.settings import UNITS, untagged
from phenogym.tasks.problem import Problem
from phenogym.tasks.task import Task

DEFAULT_AGENT = "neat"
BASELINE_BUDGET = {"steps": 1_000_000}  # a preset's generations are meant for evolution
# The settings that refining would change, and the searches that cannot refine.
NOT_REFINED = (
    *("sigma", "sigma_decay", "learning_rate", "parent_share", "settle_after"),
    *("novelty", "map_elites", "objectives", "aging"),
)

AgentLike = str | type[Agent] | NamedAgent
Given = Mapping[str, Any]


def resolve(
    problem: Problem, agent: AgentLike | None, layers: Sequence[Given], start: Start | None = None,
    *, has_run: bool = True, uses_preset: bool = True, tuned: bool = True,
) -> RunConfig:  # fmt: skip
    """The settings for an agent on a problem.

    Args:
        problem: It gives the preset.
        agent: By default that of `start`, or else the one that neat-python's keys call for, or else ``neat``.
        layers: Settings by name, each over those before it.
        start: The genomes to begin with.
        has_run: Whether the layers may hold the run's settings too, and not only the agent's.
        uses_preset: Whether the preset applies.
        tuned: Whether its table for this agent does too, and not only what it has for all.

    Raises:
        InputError: A name or a value is wrong.
    """
    named = _chosen(agent, layers, start, problem)
    inherited = Values({}, start.settings_for(named.kind) if start else {})
    given = inherited.under(*(_sorted(layer, named, problem, has_run) for layer in layers))
    preset = preset_for(problem, named) if uses_preset else Preset("", {}, {})
    if not (has_run or problem.task):  # whose inputs are never seen
        preset = preset._replace(shared=preset.shared | {"scale_observations": False})
    budget = Values(BASELINE_BUDGET if issubclass(named.kind, LearningAgent) else {}, {})
    shared, own = (
        _from_preset(table, named) for table in (preset.shared, preset.own_under(given.agent) if tuned else {})
    )
    if not _suits(own.run, given, problem, start):
        del own.run["curriculum"]
    values = shared.under(budget, own, given)
    if start:
        values.run["start_from"] = start.source or "an object"
    spaces = {} if problem.task else problem.interface.to_json()
    provenance = Provenance(
        preset=preset.name, given_as_code=problem.given_as_code, spaces=spaces, plugin=named.is_plugin
    )
    config = RunConfig.parse(problem.name, named, problem.options, values, provenance)
    if "training_env_kwargs" not in given.run:
        config = _yielding_to_options(config, problem)
    if "keep_playing" not in given.run and beyond_fitness(config.settings):  # a preset's, which that search refuses
        config = config.with_training(keep_playing=1.0)
    if start and search_settings(config.settings).scale_observations is True and not any(start.members.scalings):
        raise InputError(
            "Cannot start from this policy with scale_observations: it was evolved on raw observations, and would act "
            "otherwise on scaled ones. Leave that setting out."
        )
    if has_run:
        _check_storable(config := _holding_out(config, problem))
    return config


def amended(config: RunConfig, *layers: Given) -> RunConfig:
    """A run's own settings, under those that it is resumed with."""
    changes = (_sorted(layer, config.agent, None, True) for layer in layers)
    values = Values(*untagged(list(config.values))).under(*changes)
    return RunConfig.parse(config.env, config.agent, config.env_kwargs, values, config.provenance)


def start_source(agent: AgentLike | None, layers: Sequence[Given]) -> Any:
    """The last ``start_from`` among the layers, which has to be read before they can be resolved."""
    is_the_agents = agent is not None and "start_from" in named_agent(agent).kind.Settings.model_fields
    tables = (table for layer in layers for table in ({} if is_the_agents else layer, layer.get(RUN)))
    sources = [table.get("start_from") for table in tables if isinstance(table, Mapping)]
    return next((source for source in reversed(sources) if source is not None), None)


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _chosen(agent: AgentLike | None, layers: Sequence[Given], start: Start | None, problem: Problem) -> NamedAgent:
    if agent is not None:
        return named_agent(agent)
    if start:
        return start.blueprint.named_agent
    if problem.interface.is_genome:
        return stored_agent("vector" if isinstance(problem.interface.action_space, Box) else "choices", False)
    keys = {name: value for layer in layers for name, value in layer.items()}
    return stored_agent(neat_python.agent_for(keys) or DEFAULT_AGENT, False)


def _sorted(layer: Given, agent: NamedAgent, problem: Problem | None, has_run: bool) -> Values:
    known = {*agent.kind.Settings.model_fields, *(TrainingSettings.model_fields if has_run else ())}
    values = neat_python.in_our_words(layer, agent.name, known)
    native = problem.task.native if problem and problem.task else None
    if native and (options := (values.keys() - known) & native.kind.Options.model_fields.keys()):
        raise InputError(
            f"{min(options)} is an option of the environment. Give it with --env-set, or under [env_kwargs]."
        )
    return Values.of(values, agent, has_run)


def _from_preset(table: Given, agent: NamedAgent) -> Values:
    """A preset means our settings, so it never sets one of a plug-in's own that has the same name."""
    bases = (base for base in agent.kind.Settings.__mro__ if base.__module__.startswith("phenogym."))
    ours = {name for base in bases for name in getattr(base, "model_fields", ())}
    run = {name: value for name, value in table.items() if name in TrainingSettings.model_fields}
    return Values(run, {name: value for name, value in table.items() if name in ours})


def _suits(preset: Given, given: Values, problem: Problem, start: Start | None) -> bool:
    """Whether a preset's curriculum holds. It is for a fresh run that reaches its end, and overrules nothing given."""
    if not (stages := preset.get("curriculum")):
        return True
    budget = {name: given.run[name] for name in UNITS if given.run.get(name) is not None}
    budget = budget or {"steps": preset["steps"]}
    is_long = budget.keys() == {"steps"} and isinstance(budget["steps"], Real) and budget["steps"] > stages[-1]["steps"]
    return is_long and not (start or any(_overrules(stage, given, problem) for stage in stages))


def _overrules(stage: Given, given: Values, problem: Problem) -> bool:
    if "refine" in stage and (given.run.keys() & {"target", "curriculum"} or any(map(given.agent.get, NOT_REFINED))):
        return True
    changed = stage.keys() - CONDITIONS
    return bool(stage.get("env_kwargs", {}).keys() & problem.options.keys() or changed & given.run.keys())


def _yielding_to_options(config: RunConfig, problem: Problem) -> RunConfig:
    """An option that the user has chosen holds for training too, whatever a preset would train under.

    And a preset gives up what the user's options rule out, such as a fast engine that cannot simulate their robot.
    """
    chosen, for_training = _chosen_options(config), config.training.training_env_kwargs
    kept = {name: value for name, value in for_training.items() if name not in chosen}
    if kept and problem.task and config.env_kwargs:
        try:
            Task.resolve(problem.task, problem.task.kwargs | kept)
        except InputError as error:
            logging.getLogger("phenogym").warning("This run cannot train with %s, as its preset would. %s", kept, error)
            kept = {}
    return config if kept == for_training else config.with_training(training_env_kwargs=kept)


def _holding_out(config: RunConfig, problem: Problem) -> RunConfig:
    """A run that trains on a few cases is validated and tested on the others, unless the user has said otherwise.

    A champion's options are those that it was judged with. So a run that is given them trains on the few too.
    """
    native, chosen = problem.task.native if problem.task else None, _chosen_options(config)
    if native is None:
        return config
    called_for = (options for name, options in native.kind.judged_with.items() if name in chosen)
    judged = {name: value for options in called_for for name, value in options.items()}
    if not judged:
        return config
    for_training = {name: native.kind.Options.model_fields[name].default for name in judged}
    config = replace(config, env_kwargs=judged | config.env_kwargs)
    return config.with_training(training_env_kwargs=for_training | config.training.training_env_kwargs)


def _chosen_options(config: RunConfig) -> set[str]:
    return {*config.env_kwargs, *(name for stage in config.training.curriculum for name in stage.env_kwargs)}


def _check_storable(config: RunConfig) -> None:
    try:
        tomli_w.dumps(config.table())
    except TypeError as error:
        raise InputError(
            f"The environment's options cannot be saved with the run: {error}. Use numbers, text, lists and "
            "tables, or give a function that makes the environment with those options built in."
        ) from None
