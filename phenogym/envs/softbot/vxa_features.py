"""What a ``.vxa`` file can ask for that we do not simulate, and whether a file does."""

import math
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from phenogym.errors import InputError


class Feature(NamedTuple):
    meaning: str
    idle: float = 0
    """The value at which it does nothing."""
    switch: str = ""
    """A tag whose 0 turns it off, whatever its value."""


OF_THE_WORLD = {
    "StickyFloor": Feature("a sticky floor", switch="FloorEnabled"),
    "FloorSlope": Feature("a sloping floor", switch="FloorEnabled"),
    "FluidEnvironment": Feature("a fluid"),
    "FluidDampEnabled": Feature("a fluid"),
    "NumFixed": Feature("fixed regions"),
    "NumForced": Feature("loaded regions"),
    "NumBCs": Feature("fixed or loaded regions"),
    "EnforceLatticeEnabled": Feature("a rigid lattice"),
    "PoissonKickBackEnabled": Feature("voxels that keep their volume"),
    "VolumeEffectsEnabled": Feature("voxels that keep their volume"),
    "MaxVelLimitEnabled": Feature("a limit on speed"),
    "EquilibriumModeEnabled": Feature("a search for equilibrium"),
    "BlendingEnabled": Feature("blended materials"),
    "GrowthAmplitude": Feature("growth"),
    **{f"{axis}_Dim_Adj": Feature("a lattice that is not cubic", idle=1) for axis in "XYZ"},
    **{f"{axis}_{part}_Offset": Feature("a lattice that is not cubic") for axis in "XY" for part in ("Line", "Layer")},
}
OF_A_MATERIAL = {
    "Fixed": Feature("voxels that cannot move"),
    "Cilia": Feature("cilia", switch="EnableCilia"),
    "sticky": Feature("voxels that stick together", switch="EnableAttach"),
    "isPaceMaker": Feature("signals", switch="EnableSignals"),
    "MatModel": Feature("a material that yields or breaks"),
    "MatType": Feature("a material made of others"),
}
SWITCHES_OF_LAYERS = {"BaseCiliaForce": "EnableCilia", "ShiftCiliaForce": "EnableCilia"}


def check_features(root: Element, materials: list[Element]) -> None:
    """Raises `InputError` if the world, or one of the materials in use, has something on that we lack."""
    for name, meaning, remedy in _switched_on(root, materials):
        raise InputError(f"its {name} asks for {meaning}, which we cannot simulate. {remedy}")


def is_off(root: Element, switch: str) -> bool:
    """Only if the file says so, since tools differ in their defaults."""
    return bool(switch) and not number_at(root, f".//{switch}", 1)


def _switched_on(root: Element, materials: list[Element]) -> Iterator[tuple[str, str, str]]:
    for parent, features in ((root, OF_THE_WORLD), *((material, OF_A_MATERIAL) for material in materials)):
        for tag, (meaning, idle, switch) in features.items():
            if not is_off(root, switch) and number_at(parent, f".//{tag}", idle) != idle:
                yield tag, meaning, f"Set it to {idle:g}."
    for term in root.iterfind(".//ForceField/*/*"):
        if term.tag != "mtCONST" or number_at(term, ".", 0):
            yield "ForceField", "a force of its own", "Remove it."
    for part in root.iterfind("VXC/Structure/*[Layer]"):
        if part.tag not in ("Data", "PhaseOffset") and not is_off(root, SWITCHES_OF_LAYERS.get(part.tag, "")):
            yield part.tag, "a property of each voxel", "Remove it."


def number_at(parent: Element, place: str, default: float) -> float:
    text = parent.findtext(place)
    if text is None:
        return default
    try:
        if math.isfinite(value := float({"true": "1", "false": "0"}.get(text.strip(), text))):
            return value
    except ValueError:
        pass
    raise InputError(f"its {place.rpartition('/')[2]} is {text!r:.30}. Write a number there, such as 0.5.")
