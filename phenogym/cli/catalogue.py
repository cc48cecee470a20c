"""The command that lists environments, agents and their settings."""

import inspect
from typing import TYPE_CHECKING, Annotated, Any

import gymnasium as gym
import typer
from gymnasium.envs.registration import load_env_creator

from phenogym.agents import agent_names, agent_type
from phenogym.envs import environment_ids
from phenogym.errors import InputError, unknown

if TYPE_CHECKING:
    from phenogym.settings import Settings


def list_names(
    name: Annotated[str | None, typer.Argument(help="An agent or environment, to list its settings.")] = None,
) -> None:
    """List the environments, agents, policies and studies, or the settings of one."""
    if name is None:
        from phenogym.experiments.declaration import load_study, study_names
        from phenogym.policies.loading import zoo

        _print_table("Environments", {env_id: _env_summary(env_id) for env_id in environment_ids()})
        _print_table("Agents", {agent: _agent_summary(agent) for agent in agent_names()})
        _print_table(
            "Pretrained policies", {policy: f"test return {entry['score']}" for policy, entry in zoo().items()}
        )
        _print_table("Studies", {study: load_study(study).title for study in study_names()})
    elif name in agent_names():
        from phenogym.config.training import TrainingSettings

        _print_table(
            "Training settings (--set; an environment's preset may change these defaults)",
            _rows(TrainingSettings),
        )
        _print_table(f"Settings of {name} (--set)", _rows(agent_type(name).Settings))
    elif name in environment_ids():
        _print_table(f"Options of {name} (--env-set)", _rows(_env_type(name).simulation_type.Options))
    else:
        raise unknown("agent or environment", name, [*agent_names(), *environment_ids()])


def _agent_summary(name: str) -> str:
    try:
        return summary_of(agent_type(name))
    except InputError as error:  # one broken plug-in must not hide the rest
        return str(error)


def _env_type(env_id: str) -> Any:
    return load_env_creator(str(gym.spec(env_id).entry_point))


def _env_summary(env_id: str) -> str:
    changed = ", ".join(f"{name} = {value!r}" for name, value in gym.spec(env_id).kwargs.items())
    return f"The same with {changed}." if changed else summary_of(_env_type(env_id))


def summary_of(kind: type) -> str:
    return (inspect.getdoc(kind) or "").partition("\n")[0]


def described(settings: "type[Settings]") -> dict[str, str]:
    """What each setting means."""
    texts = {}
    for name in settings.model_fields:
        # A subclass that only changes a default leaves the description to its base.
        fields = (getattr(base, "model_fields", {}).get(name) for base in settings.__mro__)
        text = next((field.description for field in fields if field and field.description), "")
        texts[name] = " ".join(text.split())
    return texts


def _rows(settings: "type[Settings]") -> dict[str, str]:
    from phenogym.envs.varying import Varying  # pydantic is slow to import

    defaults = {name: field.default for name, field in settings.model_fields.items()}
    defaults |= {name: value.written() for name, value in defaults.items() if isinstance(value, Varying)}
    return {
        f"{name} = {str(defaults[name]).lower()}"
        if isinstance(defaults[name], bool | int | float | str)
        else name: text
        for name, text in described(settings).items()
    }


def _print_table(title: str, rows: dict[str, str]) -> None:
    width = max(map(len, rows), default=0)
    print(title, *(f"  {name:{width}}  {text}" for name, text in rows.items()), "", sep="\n")
