"""The reference pages, which are made from the code: every public name, setting, option and command."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from typing import Any

import gymnasium as gym
import typer
from gymnasium.envs.registration import load_env_creator
from markdown.extensions.toc import slugify

from phenogym.agents import AGENTS, agent_type
from phenogym.cli import app
from phenogym.cli.catalogue import described, summary_of
from phenogym.config.training import Stage, TrainingSettings
from phenogym.envs import environment_ids, variants_of
from phenogym.experiments.comparing.plan import Plan
from phenogym.experiments.declaration import Arm, Budget, Claim, Probe, Study
from phenogym.reports.publishing import as_markdown, markdown_table
from phenogym.settings import Settings

MODULES = (
    "",
    ".wrappers",
    ".plugins",
    ".testing",
    ".estimators",
    ".baselines",
    ".envs.softbot",
    ".prescription",
    ".cells",
    ".architectures",
    ".merging",
)


def pages() -> dict[str, str]:
    """Markdown, by the name of its file."""
    parts = {"python": _python(), "settings": _settings(), "options": _options(), "commands": _commands()}
    return {f"{name}.md": "\n\n".join(blocks) + "\n" for name, blocks in (parts | {"files": _files()}).items()}


def definitions() -> Iterator[tuple[str, str, str]]:
    """Each name, its address in the manual, and its meaning. A setting that several agents share comes once."""
    seen = set()
    for page, text in pages().items():
        for title, body in re.findall(r"(?ms)^## (.+?)\n(.*?)(?=^## |\Z)", text):
            address = f"reference/{page.removesuffix('.md')}.html"
            found = re.findall(r"(?m)^\| `(\w+)` \|.*\| (.+) \|$", body)
            if own := re.fullmatch(r"phenogym[ .](?:\w+\.)*(\w+)", title):
                summary = re.sub(r"(?s)```.*?```", "", body).strip().partition("\n")[0]
                found.insert(0, (own[1], summary))
            for name, meaning in (pair for pair in found if pair not in seen):
                seen.add((name, meaning))
                # The search tells its entries apart by their addresses.
                yield name, f"{address}?{name}#{slugify(title, '-')}", f"{title}: {meaning}"


def public_names() -> Iterator[tuple[str, Any]]:
    for module in (import_module(f"phenogym{suffix}") for suffix in MODULES):
        yield from ((f"{module.__name__}.{name}", getattr(module, name)) for name in module.__all__ if name[0] != "_")


def _python() -> Iterator[str]:
    from phenogym.policies.evolved import EvolvedPolicy

    yield "# Python reference"
    for name, value in [*public_names(), ("A policy of ours", EvolvedPolicy)]:
        yield f"## {name}"
        if inspect.isclass(value) and issubclass(value, Settings):
            yield from (_docstring(value), _fields(value))
            continue
        yield _signature(name.rpartition(".")[2], value) if value is not EvolvedPolicy else ""
        yield _docstring(value) if callable(value) else ""  # a constant has only that of its class
        for member, part in _members(value) if inspect.isclass(value) else ():
            yield f"### {member}"
            yield from (_signature(member, part) if callable(part) else "", _docstring(part))


def _members(kind: type) -> Iterator[tuple[str, Any]]:
    """Those that have a docstring, and that we wrote."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("phenogym")]
    for name in sorted({name for base in ours for name in vars(base) if not name.startswith("_")}):
        part = getattr(kind, name, None)
        if (inspect.isroutine(part) or isinstance(part, property | cached_property)) and part.__doc__:
            yield name, part


def _signature(name: str, value: Any) -> str:
    if not callable(value):
        return f"```python\n{name} = {value!r}\n```"
    if inspect.isclass(value) and (issubclass(value, Exception) or getattr(value, "_is_protocol", False)):
        return ""
    parameters = inspect.signature(value).parameters.values()
    bare = [one.replace(annotation=one.empty) for one in parameters if one.name != "self"]
    text = textwrap.fill(f"{name}{inspect.Signature(bare)}", 90, subsequent_indent="    ")
    return f"```python\n{text}\n```"


def _docstring(value: Any) -> str:
    """With its sections, such as Args, as lists."""
    text = inspect.cleandoc(value.__doc__ or "").replace("``", "`")
    text = re.sub(r"(?m)^(Args|Returns|Raises):$", r"**\1**\n", text)
    return re.sub(r"(?m)^ {4}(?=\S)", "", re.sub(r"(?m)^ {4}(\w+): ", r"- `\1`: ", text))


def _fields(model: type[Settings]) -> str:
    lines = []
    for name, text in described(model).items():
        field = model.model_fields[name]
        default = "required" if field.is_required() else f"`{field.default!r}`"
        shown = "see its page" if isinstance(field.default, Settings) else default
        lines.append([f"`{name}`", shown, as_markdown(text).replace(r"\`", "`")])
    return markdown_table(["Name", "Default", "Meaning"], lines)


def _settings() -> Iterator[str]:
    yield "# Settings"
    yield "Give these with `--set`, in a file, or as `settings=`. A [preset](../training.md#settings) may change them."
    yield from ("## Every run", _fields(TrainingSettings), "## A stage of a curriculum", _fields(Stage))
    for name in AGENTS:
        yield from (f"## {name}", summary_of(agent_type(name)), _fields(agent_type(name).Settings))


def _options() -> Iterator[str]:
    yield "# Options of the environments"
    yield "Give these to `gymnasium.make`, with `--env-set`, or as `env_kwargs=`."
    for env_id in (env_id for env_id in environment_ids() if variants_of(env_id)[0] == env_id):
        kind: Any = load_env_creator(str(gym.spec(env_id).entry_point))
        yield from (f"## {env_id}", summary_of(kind), _fields(kind.simulation_type.Options))
        yield from (f"`{variant}` has `{gym.spec(variant).kwargs}`." for variant in variants_of(env_id)[1:])


def _commands() -> Iterator[str]:
    yield "# Commands"
    group: Any = typer.main.get_command(app)
    for name, command in group.commands.items():
        lines = [[f"`{one.opts[0]}`", as_markdown(one.help or "").replace(r"\`", "`")] for one in command.params]
        yield from (f"## phenogym {name}", command.help, markdown_table(["Argument", "Meaning"], lines))


def _files() -> Iterator[str]:
    yield "# Keys of plans and studies"
    models = {"A comparison's plan": Plan, "A study": Study, "An arm": Arm, "A budget": Budget}
    for title, model in (models | {"A probe": Probe, "A claim": Claim}).items():
        yield from (f"## {title}", _fields(model))
