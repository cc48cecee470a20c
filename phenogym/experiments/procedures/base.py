"""What the runner and the page need of any kind of arm."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from phenogym.experiments.declaration import Arm, Budget, Study
from phenogym.experiments.replicates import Replicate, Row


class Procedure(ABC):
    phase: ClassVar[int] = 0
    """Its replicates begin once all those of the phases before have ended."""
    rows_are_episodes: ClassVar[bool] = False
    """Whether an arm's rows are the episodes of one policy, and not independent runs."""

    @abstractmethod
    def takes(self, arm: Arm) -> bool: ...

    def seeds(self, study: Study, arm: Arm, budget: Budget) -> int:
        """How many replicates the arm has."""
        return arm.seeds or budget.seeds

    @abstractmethod
    def check(self, replicate: Replicate) -> None:
        """Raise `InputError` for any mistake that can be seen before work begins."""

    def prepared(self, replicates: list[Replicate], given: dict[str, Any]) -> list[Replicate]:
        """An arm's replicates, ready to travel, and to go on from what their folders hold.

        Args:
            replicates: Those of one arm.
            given: What each arm was given when it was last run. This arm's entry is brought up to date.

        Raises:
            InputError: The folders hold work that must not be mixed with this.
        """
        return replicates

    @abstractmethod
    def run(self, replicate: Replicate) -> list[Row]:
        """Do the work, or take up what its folder holds. This is called in a worker."""

    def unit(self, arm: Arm, budget: Budget) -> str | None:
        """What its curves count progress in, if it has any."""
        return None

    def makes_progress(self, arm: Arm) -> bool:
        """Whether its curves are worth a plot of their own."""
        return False

    def shows(self, arm: Arm, metric: str) -> bool:
        """Whether a measure of it earns a column in the tables."""
        return True
