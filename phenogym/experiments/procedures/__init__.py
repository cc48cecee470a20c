"""What an arm of a study may do. Each kind has a file here, and a line in `procedure_of`."""

from phenogym.experiments.declaration import Arm
from phenogym.experiments.procedures.base import Procedure
from phenogym.experiments.procedures.controls import Control
from phenogym.experiments.procedures.experimenting import Experimenting
from phenogym.experiments.procedures.pretrained import Pretrained
from phenogym.experiments.procedures.recovery import Recovering
from phenogym.experiments.procedures.training import Training


def procedure_of(arm: Arm) -> Procedure:
    kinds = (Training(), Pretrained(), Control(), Recovering(), Experimenting())
    return next(kind for kind in kinds if kind.takes(arm))
