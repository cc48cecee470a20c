"""neat-python's settings files and keys, as far as we have settings that mean the same."""

import configparser
import logging
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from phenogym.errors import InputError, unknown
from phenogym.genomes.graphs.functions import NEAT_PYTHONS
from phenogym.settings import listed

SAME = {
    "pop_size": ("population",),
    "fitness_threshold": ("target",),
    "conn_add_prob": ("add_link",),
    "node_add_prob": ("add_node",),
    "conn_delete_prob": ("delete_link",),
    "node_delete_prob": ("delete_node",),
    "activation_mutate_rate": ("function_mutation_rate",),
    "weight_mutate_power": ("weight_power",),
    "weight_init_stdev": ("weight_spread",),
    "weight_max_value": ("weight_limit",),
    "compatibility_disjoint_coefficient": ("disjoint_coefficient", "excess_coefficient"),
    "compatibility_weight_coefficient": ("weight_coefficient",),
    "compatibility_threshold": ("species_threshold",),
    "max_stagnation": ("stagnation",),
    "survival_threshold": ("survival",),
}
IMPLIED: dict[str, dict[str, Any]] = {
    "weight_mutate_power": {"weight_power_range": 1},
    "compatibility_threshold": {"target_species": 0, "distance_formula": "neat-python"},
    "compatibility_disjoint_coefficient": {"distance_formula": "neat-python"},
    "compatibility_weight_coefficient": {"distance_formula": "neat-python"},
}
"""What else it takes for a key to mean here what it does there."""
ACTIVATIONS = {"identity": "linear", "relu": "relu", "abs": "abs"} | {
    name.partition("/")[2]: name for name in NEAT_PYTHONS
}
CRITERIA = {"max": "champion", "mean": "mean", "min": "worst"}
SIZES = {"num_inputs": "inputs", "num_outputs": "outputs"}
THEIRS = re.compile(
    "|".join(SAME) + "|fitness_criterion|reset_on_extinction|no_fitness_termination|feed_forward|initial_connection"
    "|num_(inputs|outputs|hidden)|(species_)?elitism|min_species_size|species_fitness_func"
    "|single_structural_mutation|structural_mutation_surer|enabled_rate_to_(true|false)_add"
    "|(activation|aggregation|enabled)_(default|options|mutate_rate)"
    "|(weight|bias|response)_(init_(mean|stdev|type)|(max|min)_value|mutate_(power|rate)|replace_rate)"
)
_HEADING = re.compile(r"^\s*\[(NEAT|DefaultGenome)\]", re.MULTILINE)
# Two chances for each weight, which exclude each other. Where one is not given, it is about ours.
_RATES = {"weight_mutate_rate": 0.7, "weight_replace_rate": 0.1}
_COMMON = ("seed",)


class Imported(dict[str, Any]):
    """The keys of such a file. One that we do not know is no misspelling of ours, so it is listed and not refused."""


def is_neat_python(text: str) -> bool:
    return bool(_HEADING.search(text))


def read_ini(text: str, path: str | Path) -> Imported:
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    try:
        parser.read_string("\n".join(line.strip() for line in text.splitlines()), str(path))
    except configparser.Error as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path} is not a valid neat-python file: {cause:.300}. Correct it there.") from None
    return Imported({key: value for section in parser.values() for key, value in section.items()})


def agent_for(values: Mapping[str, Any]) -> str | None:
    """Our agent for such settings, if they say."""
    if "feed_forward" not in values:
        return None
    return "neat" if _as(bool, values, "feed_forward") else "neat-recurrent"


def sizes_in(layers: Iterable[Mapping[str, Any]]) -> dict[str, int]:
    """The ``inputs`` and ``outputs``, as far as such settings say."""
    return {name: _as(int, layer, key) for layer in layers for key, name in SIZES.items() if key in layer}


def in_our_words(values: Mapping[str, Any], agent: str, known: Collection[str]) -> dict[str, Any]:
    """With neat-python's keys replaced by the `known` settings. It logs which of theirs it drops."""
    is_file = isinstance(values, Imported)
    theirs = {
        key: value
        for key, value in values.items()
        if (key not in _COMMON if is_file else key not in known and THEIRS.fullmatch(str(key)))
    }
    if not theirs:
        return dict(values)
    ours: dict[str, Any] = {}
    taken = {*SIZES, *["feed_forward"] * (agent_for(theirs) == agent)}
    for keys, settings in _counterparts(theirs):
        if settings.keys() <= {*known}:
            ours, taken = ours | settings, taken | {*keys}
    shown = ", ".join(f"{name} = {value}" for name, value in ours.items()) or "nothing"
    left = ", ".join(
        f"{key} = {value}" if key.startswith("activation") else key for key, value in theirs.items() if key not in taken
    )
    logging.getLogger("phenogym").warning(
        "Taken from neat-python's keys: %s.%s",
        shown,
        f" Left out, since {agent} has no match for them: {left}." * bool(left),
    )
    return ours | {key: value for key, value in values.items() if key not in theirs}


def _counterparts(theirs: Mapping[str, Any]) -> list[tuple[tuple[str, ...], dict[str, Any]]]:
    """Some of their keys, with the settings that stand for them."""
    found = [((key,), dict.fromkeys(names, _as(float, theirs, key))) for key, names in SAME.items() if key in theirs]
    pairs: list[tuple[tuple[str, ...], dict[str, Any]]] = [
        (
            keys,
            {name: int(value) if value.is_integer() else value for name, value in own.items()}
            | IMPLIED.get(keys[0], {}),
        )
        for keys, own in found
    ]
    if "no_fitness_termination" in theirs:
        pairs.append((("no_fitness_termination",), {"early_stop": not _as(bool, theirs, "no_fitness_termination")}))
    if "fitness_criterion" in theirs:
        if (criterion := str(theirs["fitness_criterion"]).lower()) not in CRITERIA:
            raise unknown("fitness_criterion", criterion, CRITERIA)
        pairs.append((("fitness_criterion",), {"target_of": CRITERIA[criterion]}))
    if theirs.keys() & _RATES.keys():
        keys = tuple(_RATES)
        perturbed, replaced = (_as(float, _RATES | dict(theirs), key) for key in keys)
        share = min(round(perturbed + replaced, 6), 1)
        redraw = round(min(replaced / share, 1), 6) if share else 0
        pairs.append((keys, {"weight_mutation": 1, "weight_mutation_rate": share, "weight_redraw": redraw}))
    return pairs + _activations(theirs)


def _activations(theirs: Mapping[str, Any]) -> list[tuple[tuple[str, ...], dict[str, Any]]]:
    """The default is that of the outputs and of every new node. The options are only for mutation, or for "random"."""
    default, options = (list(listed(theirs.get(f"activation_{key}", ""))) for key in ("default", "options"))
    is_random = [name.lower() for name in default] in ([], ["random"], ["none"])
    mutates = _as(float, {"activation_mutate_rate": 0} | dict(theirs), "activation_mutate_rate")
    names = list(dict.fromkeys(options if is_random else [*default, *options * bool(mutates)]))
    if missing := [name for name in names if name not in ACTIVATIONS]:
        raise InputError(
            f"neat-python's activation {missing[0]!r} is not among ours: {', '.join(ACTIVATIONS)}. Use those; or "
            "leave out its keys, add the function with phenogym.register_activation, and list it in activations."
        )
    if not names:
        return []
    ours, keys = [ACTIVATIONS[name] for name in names], ("activation_default", "activation_options")
    return [
        (keys, {"activations": ours, "output_activation": ours[0], "new_function": "random" if is_random else "first"})
    ]


def _as(kind: type, values: Mapping[str, Any], key: str) -> Any:
    try:
        return TypeAdapter(kind).validate_python(values[key])
    except ValidationError:
        wanted = {bool: "True or False", int: "a whole number"}.get(kind, "a number")
        raise InputError(f"Bad neat-python setting {key} = {values[key]!r:.60}: give {wanted}.") from None
