"""Perturbations for environments that are not ours: of any task's images and inputs, and of a MuJoCo robot's joints."""

from phenogym.wrappers.images import Blob, SideBars, TextBox
from phenogym.wrappers.inputs import HideInputs
from phenogym.wrappers.joints import JointFaults

__all__ = ["Blob", "HideInputs", "JointFaults", "SideBars", "TextBox"]
