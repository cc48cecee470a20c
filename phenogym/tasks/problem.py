"""What networks are evolved for, as far as their settings and their files need to know."""

from typing import Any, NamedTuple, Self

from phenogym.interface import Interface
from phenogym.tasks.task import Task


class Problem(NamedTuple):
    name: str
    """The id of the environment, or the name of the fitness function."""
    options: dict[str, Any]
    given_as_code: tuple[str, ...]
    """Which of ``env``, ``wrappers`` and ``fitness`` were given as code, which no file can hold."""
    interface: Interface
    task: Task | None = None

    @classmethod
    def of_task(cls, task: Task) -> Self:
        return cls(task.spec.id, task.options, task.given_as_code, task.interface, task)

    @classmethod
    def of_function(cls, name: str, interface: Interface) -> Self:
        return cls(name, {}, ("fitness",), interface)
