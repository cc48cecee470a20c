"""Between ``mlp`` and ``ppo``, whose networks are the same but for where they keep their observation statistics."""

from dataclasses import replace

import numpy as np
from gymnasium import spaces

from phenogym.agents import NamedAgent
from phenogym.agents.layers.agent import Mlp
from phenogym.baselines.agents import Ppo
from phenogym.baselines.layers import CLIP
from phenogym.baselines.learning import LearningAgent
from phenogym.errors import InputError
from phenogym.genomes.vectors import Vectors
from phenogym.networks.coding import input_groups, scaling_table
from phenogym.networks.scaling import Scaling
from phenogym.policies.blueprint import Blueprint
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policies.starts import Start, act_alike

INHERITED_OBSERVATIONS = 1e6  # what a genome's statistics count for, so that its inputs keep their meaning


def crossed_over(start: Start, agent: NamedAgent) -> Start:
    """The best of `start` as a genome of `agent`, if just one of the two is a baseline. Otherwise `start` itself."""
    source = start.blueprint.agent
    if isinstance(source, LearningAgent) == issubclass(agent.kind, LearningAgent):
        return start
    old, blueprint = start.members.policy(0), replace(start.blueprint, name=agent.name)
    if type(source) is Mlp and agent.kind is Ppo:
        settings, new = _for_ppo(old, blueprint)
    elif type(source) is Ppo and agent.kind is Mlp and not source.image:
        settings, new = _for_mlp(old, blueprint)
    else:
        raise InputError(
            f"{agent.name} cannot start from this {old.name} policy. Between evolution and a baseline, only mlp and "
            "ppo share their networks, and only without convolutions."
        )
    if not act_alike(old, new):
        raise InputError(
            f"{agent.name} cannot act as this {old.name} policy does. It needs tanh layers, no signed_choice, and "
            "repeat = 1. Train one with those settings."
        )
    return replace(Start.of_policies([new]), source=start.source, settings=settings)


def _for_ppo(old: EvolvedPolicy, blueprint: Blueprint) -> tuple[dict[str, object], EvolvedPolicy]:
    own, space = old.agent, old.agent.interface.observation_space
    is_small = isinstance(space, spaces.Box) and np.abs([space.low, space.high]).max() <= CLIP  # so none is cut off
    settings = {
        "hidden": [layer.outputs for layer in own.layers[:-1]], "squash": own.settings.squash, "repeat": 1, "peaks": [],
        "normalise": bool(own.scaling) or bool(is_small),
    }  # fmt: skip
    agent, (mean, gain, _), genes = Ppo(Ppo.Settings.parse(settings), own.interface), scaling_table(own), old.genes
    if own.scaling and own.scaling.origin is not None:
        agent = agent.with_scaling(Scaling.plain(own.scaling.groups, own.scaling.origin))
    genes[-_last_layer(own) :] *= 2 if agent.free.any() else 1
    weights = np.concatenate([*((mean, 1 / gain) if agent.standardises else ()), genes], dtype=np.float32)
    if len(weights) != agent.parameters(None) + 2 * len(mean) * agent.standardises:
        raise InputError(f"ppo would have another network than this mlp for {own.interface}. Start it afresh.")
    return settings, EvolvedPolicy.of(replace(blueprint, agent=agent), Vectors(weights[None]))


def _for_mlp(old: EvolvedPolicy, blueprint: Blueprint) -> tuple[dict[str, object], EvolvedPolicy]:
    own, size = old.agent, old.agent.flat_size
    settings = {
        "hidden": list(own.settings.hidden), "squash": own.settings.squash, "activation": "tanh",
        "signed_choice": False, "scale_observations": own.standardises,
    }  # fmt: skip
    agent = Mlp(Mlp.Settings.parse(settings | {"population": 4}), own.interface)
    genes, groups = old.genes[-agent.size :], input_groups(agent)
    genes[-_last_layer(agent) :] /= 2 if own.free.any() else 1  # the one gives log-odds, and a tanh's are twice its sum
    genome, scaling = Vectors(genes[None]), own.scaling
    if own.standardises:
        if not groups.are_single:
            raise InputError("mlp scales so many inputs alike, and ppo scales each by itself. Start it afresh.")
        (mean, deviation), origin = old.genes[: 2 * size].reshape(2, -1).astype(float), own.observations.origin
        whole = mean if origin is None else mean + origin
        scaling = Scaling(groups, np.full(size, INHERITED_OBSERVATIONS), whole, deviation**2, CLIP, origin)
        off, on = ((np.array([[0], [1]]) - mean) / deviation).clip(-CLIP, CLIP)  # mlp leaves bits as they are
        gain = np.where(groups.scaled, scaling.deviations() / deviation, on - off)
        genome = agent.rescaled(genome, gain, np.where(groups.scaled, 0, off)) or genome
    return settings, EvolvedPolicy.of(replace(blueprint, agent=agent.with_scaling(scaling)), genome)


def _last_layer(agent: Mlp) -> int:
    return sum(length for length, _ in agent.layers[-1].blocks())
