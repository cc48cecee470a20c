"""Brings what earlier releases stored up to the present format, as it is read. The files are not touched.

Format 1 is commit 5fb9255, and format 2 is commit 431e86f. Each step turns one format into the next, and never changes.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from phenogym.errors import InputError
from phenogym.settings import read_toml

FORMAT_VERSION = 3

SUCCESSORS = {
    "weight_share": "weight_mutation_rate",
    "rule_share": "rule_mutation_rate",
    "weight_mutation_power": "weight_power",
    "action_repeat": "repeat",
    "max_negative_rewards": "patience",
    "phenogym/Quadruped-v0": "phenogym/Quadruped-v1",
    "zoo:quadruped-hyperneat": "zoo:quadruped-v1-hyperneat",
}
"""Names that are gone, each with the one to use in its place. They serve only to explain a refusal."""

_Table = dict[str, Any]

_AGENTS_OF_FORMAT_1 = (
    "neat", "neat-recurrent", "neat-hebbian", "hyperneat", "hyperneat-leo", "es-hyperneat", "adaptive-hyperneat",
    "ft-neat", "hybrid", "cppn", "direct", "attention", "mlp", "rnn", "lstm", "cnn", "dct", "hypernetwork", "hyper-rnn",
    "ppo", "recurrent-ppo", "sac", "dqn",
)  # fmt: skip
_STRATEGY_OF_FORMAT_1 = {
    "adam_opt._theta": "mean", "adam_opt._m": "loss", "adam_opt._v": "square", "adam_opt._t": "updates",
    "current_eval": "updates", "current_gens": "updates", "ps": "p_sigma", "pc": "p_c", "m": "directions",
    "cov.cov": "covariance", "cov.eigenbasis": "axes", "cov.eigenvalues": "variances", "cov.updated_eval": "decomposed",
}  # fmt: skip


def check_version(version: object) -> int:
    if type(version) is not int or not 1 <= version <= FORMAT_VERSION:
        raise InputError(
            f"its format version is {version!r}, and this release reads up to {FORMAT_VERSION}. Upgrade phenogym."
        )
    return version


def upgraded_archive(
    header: _Table, arrays: dict[str, np.ndarray], folder: Path
) -> tuple[_Table, dict[str, np.ndarray]]:
    """A checkpoint, or any archive with a policy's header. `folder` is the one that it lies in."""
    version = check_version(header["format_version"])
    if header["kind"] == "checkpoint":
        arrays = _checkpoint_to_2(arrays, header["config"]) if version < 2 else arrays
        if version < 3:
            own = {"machine": _last_machine(folder), "seed": header["config"]["seed"]}
            header = header | own | {"blueprint": _champions_header(folder)}
            arrays = {"validation_steps": np.array(0), "stage": np.array(0)} | _search_to_3(arrays, header["config"])
        return header | {"config": upgraded_config(header["config"])}, arrays
    if version < 2:
        header = {"ours": header["agent"] in _AGENTS_OF_FORMAT_1, "handed": [], **header}
        header["interface"] = {"is_table": False, "conventions": 1, **header["interface"]}
    if version < 3:
        arrays = _search_to_3(arrays, header["settings"])
        header = _options_to_3(_origin_to_3(header)) | {"settings": _settings_to_3(header["settings"])}
        header["interface"] = _interface_to_3(header["interface"])
    return header, arrays


def upgraded_config(table: Mapping[str, Any]) -> _Table:
    """A run's ``config.toml``."""
    version, table = check_version(table["format_version"]), dict(table)
    if version < 2:
        table["provenance"] = {"ours": table.get("agent") in _AGENTS_OF_FORMAT_1}
    if version < 3:
        table = _options_to_3(_settings_to_3(table))
        if isinstance(provenance := table.get("provenance"), dict):
            table["provenance"] = provenance = _origin_to_3(provenance)
            provenance.pop("conventions", None)  # the champion's file has them too
            if provenance.get("spaces"):
                provenance["spaces"] = _interface_to_3(provenance["spaces"])
        # These runs trained under their own options, wherever `training_env_kwargs` named one too.
        for_training, own = table.get("training_env_kwargs"), table.get("env_kwargs")
        if isinstance(for_training, dict) and isinstance(own, dict):
            table["training_env_kwargs"] = {name: value for name, value in for_training.items() if name not in own}
    return table | {"format_version": FORMAT_VERSION}


def upgraded_study(table: _Table, folder: Path) -> _Table:
    """The ``study.json`` in `folder`. Before format 3 it held a title alone, and no record of what the arms were given.

    An arm of format 2 had the defaults that it has now, so its runs can be held against its plan. One of format 1
    had others, so it is marked as unknown, and takes whatever its plan does not say from its runs.
    """
    if "format_version" in table:
        check_version(table["format_version"])
        return table
    paths = (path for pattern in ("*", "*/*") for path in folder.glob(f"{pattern}/seed-*/config.toml"))
    configs = [(path.parent.parent.relative_to(folder).as_posix(), read_toml(path)) for path in paths]
    return {
        "format_version": FORMAT_VERSION,
        "title": table["title"],
        "declaration": None,
        "arms": {arm: None for arm, config in configs if _began_in_format_1(config)},
        "options": {arm: options for arm, config in configs if (options := _options_before_3(config))},
    }


def _began_in_format_1(config: _Table) -> bool:
    return config.get("provenance", {}).get("conventions", config.get("format_version")) == 1


def _checkpoint_to_2(arrays: dict[str, np.ndarray], config: _Table) -> dict[str, np.ndarray]:
    """Format 1 had no state of a population but its search's. Its evolution strategies were those of pyribs."""
    arrays = arrays | {"population": np.array([arrays["counters"][0], 1]), "best_fitness": np.array(-np.inf)}
    if "search.behaviours" in arrays:  # MAP-Elites had two descriptors from 0 to 1
        arrays["search.ranges"] = np.array([[0.0, 1.0]] * 2)
    if not arrays.keys() & {"search.cov.cov", "search.current_gens", "search.adam_opt._theta"}:
        return arrays
    names = {f"search.{old}": f"search.{new}" for old, new in _STRATEGY_OF_FORMAT_1.items()}
    arrays = {names.get(name, name): array for name, array in arrays.items()}
    if "search.covariance" in arrays:  # CMA-ES counted evaluations, and did not divide the covariance's path by sigma
        arrays["search.p_c"] = arrays["search.p_c"] / arrays["search.sigma"]
        for name in arrays.keys() & {"search.updates", "search.decomposed"}:
            arrays[name] = np.asarray(arrays[name] // config["population"])
    return arrays | {
        "search.restarts": np.array(0),
        "search.origin": arrays["search.mean"],
        "search.anchor": np.zeros(0),
    }


def _search_to_3(arrays: dict[str, np.ndarray], settings: _Table) -> dict[str, np.ndarray]:
    """An evolution strategy has a sigma of its own, and labels for a generation that was imposed on it.

    A champion's ancestors have observation statistics of their own. The population's are the nearest that are known.
    """
    scaling = {f"lineage.{name}": array for name, array in arrays.items() if name.startswith("$scaling.")}
    arrays = arrays | (scaling if "lineage.latest" in arrays else {})
    for prefix in (prefix for prefix in ("search.", "search.inner.") if f"{prefix}anchor" in arrays):
        arrays.setdefault(f"{prefix}sigma", np.array(settings.get("sigma", 0.0)))
        if f"{prefix}imposed" in arrays:
            arrays[f"{prefix}imposed_labels"] = np.zeros(len(arrays[f"{prefix}imposed"]), np.int64)
    return arrays


def _origin_to_3(table: _Table) -> _Table:
    table = dict(table)
    table["plugin"], table["given_as_code"] = not table.pop("ours", False), table.pop("handed", [])
    return table


def _options_before_3(table: _Table) -> _Table:
    """What an environment did then, where its default is now another. Atari showed only the last frame of a step."""
    return {"pooled_frames": 1} if table.get("env") == "phenogym/Atari-v0" else {}


def _options_to_3(table: _Table) -> _Table:
    options = _options_before_3(table)
    return table | {"env_kwargs": {**table.get("env_kwargs", {}), **options}} if options else table


def _interface_to_3(interface: _Table) -> _Table:
    interface = dict(interface)
    is_later = interface.pop("conventions") > 1
    reading = {"far_actions": is_later, "frame_stacks": is_later, "action_masks": False, "origins": False}
    return interface | {"reading": reading}


def _settings_to_3(values: _Table) -> _Table:
    """Each is known by a neighbour that it always had, since a plug-in may have a setting of its own by that name."""
    renamed = {
        old for old, beside in (("weight_share", "weight_redraw"), ("rule_share", "rule_power")) if beside in values
    }
    return {SUCCESSORS[name] if name in renamed else name: value for name, value in values.items()}


def _champions_header(folder: Path) -> _Table | None:
    """Before format 3, a checkpoint left it to the champion's file to say what its genomes stand for."""
    with suppress(Exception), np.load(folder / "champion.npz") as champion:
        return upgraded_archive(json.loads(champion["header"].tobytes()) | {"kind": "policy"}, {}, folder)[0]
    return None


def _last_machine(folder: Path) -> _Table | None:
    """Before format 3, only the run's log of its starts said where its scores were made."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        last = json.loads((folder / "provenance.jsonl").read_bytes().splitlines()[-1])
        return {
            "cpu": last["cpu"],
            **{name: version for name, version in last["versions"].items() if name != "phenogym"},
        }
    return None
