"""Reading the genomes that Picbreeder stored: one XML file, usually zipped. ``docs/breeding.md`` has the format."""

import io
import math
import zipfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, TypeVar
from xml.etree import ElementTree

from phenogym.agents.picbreeder.agent import FUNCTIONS
from phenogym.agents.picbreeder.variation import BIAS, BRIGHTNESS, HUE, SATURATION, D, X, Y
from phenogym.errors import InputError
from phenogym.genomes.graphs.editing import has_cycle
from phenogym.genomes.graphs.graphs import Graphs
from phenogym.settings import read_limited

T = TypeVar("T")
SUFFIXES = (".zip", ".xml")
MAX_BYTES, MAX_NODES, MAX_WEIGHT = 5_000_000, 2_000, 1e6
INPUTS = {"x": X, "y": Y, "d": D, "bias": BIAS}
OUTPUTS = {"hue": HUE, "saturation": SATURATION, "brightness": BRIGHTNESS, "ink": BRIGHTNESS}
NAMES = {"identity": "linear", "sin": "sine", "cos": "cosine", "sigmoid": "sigmoid", "gaussian": "gaussian"}


class Picture(NamedTuple):
    genome: Graphs
    colour: bool


def is_picbreeder(path: Path) -> bool:
    """By its name. A zipped genome unpacks to a file that has no suffix."""
    return path.is_file() and (path.suffix.lower() in SUFFIXES or not (path.suffix or zipfile.is_zipfile(path)))


def read_picbreeder(path: Path) -> Picture:
    """Raises `InputError` unless the file holds one feed-forward genome."""
    data = read_limited(path, MAX_BYTES)
    try:
        genomes = list(ElementTree.fromstring(_unzipped(data)).iter("genome"))
        if len(genomes) != 1:
            raise ValueError(f"it holds {len(genomes)} genomes")
        return _picture(genomes[0])
    except Exception as error:  # zipfile and the XML parser raise many kinds
        raise InputError(
            f"Cannot read {path} as a Picbreeder genome: {error!s:.120}. Give the XML file of one genome, or its ZIP."
        ) from error


def _unzipped(data: bytes) -> bytes:
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return data.lstrip()
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # macOS adds hidden files to an archive.
        files = [one for one in archive.infolist() if not (one.is_dir() or PurePosixPath(one.filename).name[0] == ".")]
        if len(files) != 1:
            raise ValueError(f"it holds {len(files)} files")
        if files[0].file_size > MAX_BYTES:
            raise ValueError(f"it unpacks to more than the limit of {MAX_BYTES:,} bytes")
        return archive.read(files[0]).lstrip()


def _picture(genome: ElementTree.Element) -> Picture:
    """Each of Picbreeder's outputs has a function of its own, so it becomes a hidden node that feeds one of ours."""
    ids: dict[tuple[str, str], int] = {}
    nodes, painted = [(output, 0) for output in (HUE, SATURATION, BRIGHTNESS)], {}
    weights: dict[tuple[int, int], float] = defaultdict(float)
    if len(elements := genome.findall("nodes/node")) > MAX_NODES:
        raise ValueError(f"it has more than the limit of {MAX_NODES:,} nodes")
    for node in elements:
        if (key := _key(node, "marking")) in ids:
            raise ValueError(f"two nodes are marked {key}")
        if node.get("type") == "in":
            ids[key] = _known("input", node.get("label"), INPUTS)
            continue
        function = _known("function", node.findtext("activation", "").strip().removesuffix("(x)"), NAMES)
        ids[key] = HUE + len(nodes)
        nodes.append((ids[key], FUNCTIONS.index(function)))
        if node.get("type") == "out":
            painted[_known("output", node.get("label"), OUTPUTS)] = ids[key]
    if BRIGHTNESS not in painted:
        raise ValueError("it has no output called ink or brightness")
    for link in genome.findall("links/link"):
        source, target = (_known("node", _key(link, end), ids) for end in ("source", "target"))
        if not math.isfinite(weight := float(link.findtext("weight", "nan"))) or abs(weight) > MAX_WEIGHT:
            raise ValueError("a link's weight is missing or out of range")
        if target <= BIAS:
            raise ValueError("a link leads into an input")
        weights[source, target] += weight
    weights |= {(node, output): 1.0 for output, node in painted.items()}
    graph = Graphs.single(nodes, [(number, *ends, 1, weight) for number, (ends, weight) in enumerate(weights.items())])
    if has_cycle(graph):
        raise ValueError("its links form a cycle")
    return Picture(graph, colour=SATURATION in painted)


def _key(element: ElementTree.Element, child: str) -> tuple[str, str]:
    if (found := element.find(child)) is None:
        raise ValueError(f"a {element.tag} has no {child}")
    return found.get("branch", "").strip(), found.get("id", "").strip()


def _known(what: str, name: object, known: Mapping[Any, T]) -> T:
    if name not in known:
        raise ValueError(f"it names the unknown {what} {name!r:.40}")
    return known[name]
