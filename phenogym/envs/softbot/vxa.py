"""VoxCAD's ``.vxa`` files. Tools number their materials differently, so those are known by their properties."""

import base64
import logging
import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike

from phenogym.envs.softbot.bodies import MAX_SIDE, as_body
from phenogym.envs.softbot.physics import COLOURS, COUNTER_MUSCLE, MUSCLE, PHASES, SOFT, STIFF, Materials, World
from phenogym.envs.softbot.trial import Outcome, Trial
from phenogym.envs.softbot.vxa_features import check_features, is_off, number_at
from phenogym.errors import InputError
from phenogym.settings import ASSETS, read_limited
from phenogym.storage.files import write_text

MAX_BYTES = 4_000_000
SWING = 14.0  # degrees, in the files that we write
WORLD = {
    "voxel_size": "VXC/Lattice/Lattice_Dim",
    "step_fraction": "Simulator/Integration/DtFrac",
    "link_damping": "Simulator/Damping/BondDampingZ",
    "floor_damping": "Simulator/Damping/ColDampingZ",
    "drag": "Simulator/Damping/SlowDampingZ",
}
SHARED = {
    "density": "Density",
    "poisson_ratio": "Poissons_Ratio",
    "static_friction": "uStatic",
    "kinetic_friction": "uDynamic",
}


@dataclass(frozen=True, eq=False)
class Scene:
    """A body, with the arguments of `simulate` that its file gives."""

    body: np.ndarray
    cycles: float
    settle: float
    self_collision: bool
    materials: Materials
    world: World
    phases: np.ndarray | None = None
    """By how many cycles each muscle is ahead of the wave, if the file says."""

    def simulate(self) -> Outcome:
        return Trial(**{name: getattr(self, name) for name in Trial.model_fields}).run(self.body, self.phases)


class _Material(NamedTuple):
    modulus: float
    amplitude: float
    """Negative for a muscle in counter-phase."""
    element: ElementTree.Element


def read_vxa(path: str | Path) -> Scene:
    """Read a simulation file of VoxCAD, evosoro or voxcraft.

    A switch that a section leaves out is off, as in VoxCAD. All else that is left out takes our defaults.

    Args:
        path: Of a ``.vxa`` file.

    Raises:
        InputError: The file is damaged or over 4 MB, or needs physics that we lack.
    """
    with _reading(path) as root:
        return _scene(root)


def read_voxels(path: str | Path) -> np.ndarray:
    """The body alone, whatever world the file puts it in."""
    with _reading(path) as root:
        return _body(root, strict=False)[0]


@contextmanager
def _reading(path: str | Path) -> Iterator[ElementTree.Element]:
    data = read_limited(path, MAX_BYTES)
    try:
        root = ElementTree.fromstring(data)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path} is not valid XML: {error}. Correct it there, or save it again in VoxCAD.") from None
    try:
        yield root
    except InputError as error:
        raise InputError(f"Cannot load {path}: {error}") from None


def write_vxa(path: str | Path, body: ArrayLike, **arguments: Any) -> None:
    """Write a body and its physics as a VoxCAD simulation file. The format has no place for the floor's stiffness.

    Args:
        path: It is replaced if it exists.
        body: (x, y, z), as for `simulate`.
        arguments: Those of `simulate`, but for `phases`.
    """
    write_text(Path(path).expanduser(), vxa_text(as_body(body), Trial.parse(arguments, "argument")))


def vxa_text(body: np.ndarray, trial: Trial) -> str:
    import jinja2

    return jinja2.Template((ASSETS / "softbot.vxa").read_text(encoding="utf-8"), keep_trailing_newline=True).render(
        **dict(trial), shape=body.shape, swing=SWING, phases=PHASES, colours=(COLOURS / 255).round(3),
        layers=["".join(map(str, layer.ravel())) for layer in body.T],
    )  # fmt: skip


def _body(root: ElementTree.Element, strict: bool = True) -> tuple[np.ndarray, dict[str, float]]:
    """Unless `strict`, each material is taken for the nearest of ours."""
    structure = root.find("VXC/Structure")
    if root.tag != "VXA" or structure is None:
        raise InputError("it has no VXA/VXC/Structure element. Export it from VoxCAD as a simulation (.vxa).")
    ids = _voxels(structure)
    used = np.unique(ids[ids > 0]).tolist()
    palette = _palette(root, used, strict)
    if strict:
        check_features(root, [palette[number].element for number in used if number in palette])
    kinds, materials = _identify(palette, used, strict, _shared(root))
    return kinds[ids], materials


def _shared(root: ElementTree.Element) -> dict[str, str]:
    """The properties that all materials must have in common. Friction is with the floor alone."""
    has_floor = not is_off(root, "FloorEnabled")
    return {name: tag for name, tag in SHARED.items() if has_floor or "friction" not in name}


def _scene(root: ElementTree.Element) -> Scene:
    body, materials = _body(root)
    has_muscle, formula = (body >= MUSCLE).any(), root.find(".//StopConditionFormula")
    materials["swells"] = bool(number_at(root, ".//EnableExpansion", formula is None))  # only voxcraft has formulas
    world = {name: number_at(root, place, getattr(World(), name)) for name, place in WORLD.items()}
    gravity = -number_at(root, "Environment/Gravity/GravAcc", -World().gravity)
    period = number_at(root, "Environment/Thermal/TempPeriod", 1 / World().frequency)
    if period <= 0 and not has_muscle:
        period = 1 / World().frequency
    if period <= 0:
        raise InputError(f"its TempPeriod is {period:g}. Give the seconds that a cycle lasts.")
    world |= {"gravity": gravity if _is_on(root, "Gravity", "GravEnabled") else 0, "frequency": _tidy(1 / period)}
    world |= {} if _is_on(root, "Gravity", "FloorEnabled") else {"floor_stiffness": 0}
    settle = number_at(root, ".//InitCmTime", 0)
    stop = number_at(root, ".//SimStopTime", settle + 10 * period)
    if formula is not None:
        stop = _stop_time(formula)
    elif (kind := number_at(root, ".//StopConditionType", 0)) == 2:
        stop = number_at(root, ".//StopConditionValue", stop)
    elif kind:
        raise InputError(f"its StopConditionType is {kind:g}. Use 2, with the seconds as StopConditionValue.")
    values = {"cycles": _tidy((stop - settle) / period), "settle": settle, "materials": materials, "world": world}
    trial = Trial.parse(values | {"self_collision": _collides(root)}, "value")
    phases = _phases(root, body) if has_muscle else None
    if phases is not None:  # evosoro's wave has run since the start, and ours begins after settling
        phases = (phases + settle / period) % 1
    return Scene(body, **dict(trial), phases=phases)


def _collides(root: ElementTree.Element) -> bool:
    if root.find(".//EnableCollision") is None:  # voxcraft's name for it
        return _is_on(root, "Collisions", "SelfColEnabled")
    return not is_off(root, "EnableCollision")


def _is_on(root: ElementTree.Element, section: str, switch: str) -> bool:
    """A file with no such section at all describes only a body, and gets our world."""
    has_section = root.find(f".//{section}") is not None
    if has_section and root.find(f".//{switch}") is None:
        logging.getLogger("phenogym").warning("The file's %s has no %s, so that is off, as in VoxCAD.", section, switch)
    return bool(number_at(root, f".//{switch}", not has_section))


def _stop_time(formula: ElementTree.Element) -> float:
    """voxcraft stops once its formula is above zero."""
    terms = [(term.tag, (term.text or "").strip() * (term.tag == "mtVAR")) for term in formula.iter()][1:]
    if terms != [("mtSUB", ""), ("mtVAR", "t"), ("mtCONST", "")]:
        raise InputError("its StopConditionFormula is not t minus a constant. Stop it by time alone.")
    return number_at(formula, ".//mtCONST", 0)


def _phases(root: ElementTree.Element, body: np.ndarray) -> np.ndarray | None:
    if not (layers := root.findall("VXC/Structure/PhaseOffset/Layer")):
        return None
    try:
        phases = np.array([(layer.text or "").replace(",", " ").split() for layer in layers], float)
        if np.isfinite(phases).all():
            return phases.reshape(body.shape[::-1]).T
    except ValueError:
        pass
    raise InputError(f"its PhaseOffset needs {body.shape[2]} layers of {body[..., 0].size} numbers. Correct it there.")


def _voxels(structure: ElementTree.Element) -> np.ndarray:
    """Material ids, as [x, y, z]."""
    x, y, z = sides = [number_at(structure, f"{axis}_Voxels", 1) for axis in "XYZ"]
    if not all(side in range(1, MAX_SIDE + 1) for side in sides):
        raise InputError(f"its grid is {x:g} × {y:g} × {z:g}. Use whole numbers from 1 to the limit of {MAX_SIDE}.")
    texts = ["".join((layer.text or "").split()) for layer in structure.findall("Data/Layer")]
    if len(texts) != z:
        raise InputError(f"it has {len(texts)} layers, but Z_Voxels is {z:g}. Make the two agree.")
    layers = [_decode(text, structure.get("Compression", "BASE64"), number) for number, text in enumerate(texts, 1)]
    for number, layer in enumerate(layers, 1):
        if len(layer) != x * y:
            raise InputError(f"its layer {number} has {len(layer)} voxels, not {x:g} × {y:g}. Make the two agree.")
    ids = np.frombuffer(b"".join(layers), np.uint8).reshape(int(z), int(y), int(x)).T
    if not ids.any():
        raise InputError("its body is empty. Give it at least one voxel.")
    return ids


def _decode(text: str, compression: str, number: int) -> bytes:
    if compression not in ("ASCII_READABLE", "BASE64", "ZLIB"):
        raise InputError(f"its Compression is {compression!r:.30}. Save it as ASCII_READABLE, BASE64 or ZLIB.")
    try:
        if compression == "ASCII_READABLE":
            return bytes(ord(character) - ord("0") for character in text)
        data = base64.b64decode(text, validate=True)
        return zlib.decompressobj().decompress(data, MAX_SIDE**2 + 1) if compression == "ZLIB" else data
    except (ValueError, zlib.error):
        raise InputError(f"its layer {number} is not {compression}: {text!r:.40}. Correct it there.") from None


def _palette(root: ElementTree.Element, used: list[int], strict: bool) -> dict[int, _Material]:
    swing = number_at(root, ".//TempAmplitude", number_at(root, ".//TempAmp", 39) - number_at(root, ".//TempBase", 25))
    swing *= not strict or _is_on(root, "Thermal", "TempEnabled")
    is_steady = strict and swing and not _is_on(root, "Thermal", "VaryTempEnabled")
    palette: dict[int, _Material] = {}
    for order, element in enumerate(root.findall("VXC/Palette/Material"), 1):
        name = element.get("ID", str(order)).strip()
        if not (name.isdecimal() and len(name) <= 3) or int(name) in palette:
            raise InputError(f"a material has the ID {name!r:.20}. Give each a number of its own.")
        phase = number_at(element, ".//MaterialTempPhase", 0)
        amplitude = _tidy(number_at(element, ".//CTE", 0) * swing * math.copysign(1, math.cos(phase)))
        if amplitude and int(name) in used and strict:
            if is_steady:
                raise InputError("its heat is on but does not vary. Set VaryTempEnabled to 1, or TempEnabled to 0.")
            if abs(math.sin(phase)) > 0.01:
                raise InputError(f"its material {name} has the phase {phase:g}. Our muscles' phases are 0 and π.")
        palette[int(name)] = _Material(number_at(element, ".//Elastic_Mod", math.nan), amplitude, element)
    return palette


def _identify(
    palette: dict[int, _Material], used: list[int], strict: bool, shared: dict[str, str]
) -> tuple[np.ndarray, dict[str, float]]:
    """Our material for each id, and the values of `Materials`."""
    for number in used:
        if number not in palette or math.isnan(palette[number].modulus):
            raise InputError(f"it uses material {number}, whose Elastic_Mod is not in its Palette. Add it.")
    # A lone tissue is stiff if the palette has a softer one; with no other there, if it has a softer muscle.
    known = [material for material in palette.values() if not math.isnan(material.modulus)]
    offered = {material.modulus for material in known if not material.amplitude}
    tissues = {palette[number].modulus for number in used if not palette[number].amplitude}
    soft = min(tissues if len(tissues) > 1 else offered if len(offered) > 1 else (other.modulus for other in known))
    kinds, values = np.zeros(256, np.uint8), dict[str, float]()
    for number in [*used, *sorted(palette.keys() - set(used))]:
        modulus, amplitude, element = palette[number]
        if amplitude:
            kind, own = MUSCLE if amplitude > 0 else COUNTER_MUSCLE, {"muscle_modulus": modulus}
            own["amplitude"] = abs(amplitude)
        else:
            kind, own = (SOFT, {"soft_modulus": modulus}) if modulus == soft else (STIFF, {"stiff_modulus": modulus})
        own |= {name: number_at(element, f".//{tag}", getattr(Materials(), name)) for name, tag in shared.items()}
        for name, value in own.items():
            if number in used and values.setdefault(name, value) != value and strict:
                raise InputError(
                    f"its materials differ in {name.replace('_', ' ')}: {values[name]:g} and {value:g}. Use two "
                    "tissues and two opposite muscles, all of one density, friction and Poisson's ratio."
                )
            if value > 0:
                values.setdefault(name, value)
        if number in used:
            kinds[number] = kind
    return kinds, values


def _tidy(value: float) -> float:
    """Without the rounding error of the arithmetic that made it."""
    return float(f"{value:.12g}")
