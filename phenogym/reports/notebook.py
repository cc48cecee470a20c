"""Small results as a notebook shows them. It imports nothing of Jupyter's: each is a piece of HTML."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from phenogym.networks.diagrams import Diagram
from phenogym.reports import networks
from phenogym.reports.comparison import returns_by_group
from phenogym.reports.page import Document, Picture, Section, Table


def card(
    title: str, facts: Mapping[str, str], diagrams: Sequence[Diagram], tables: Sequence[Any] = (), prefix: str = ""
) -> str:
    """`tables` has the caption, the headings and the lines of each. `prefix` goes before each diagram's title."""
    pictures = [Picture.of_figure(prefix + one.title, networks.draw(one)) for one in diagrams]
    return Document(title, facts, [], [Section("", [Table(*table) for table in tables], pictures)]).fragment()


def episodes(facts: Mapping[str, str], returns: np.ndarray) -> str:
    finite = returns[np.isfinite(returns)]
    pictures = [Picture.of_figure("Episodes", returns_by_group({"": finite}))] if len(set(finite)) > 1 else []
    return Document("", facts, [], [Section("", [], pictures)]).fragment()


def film(caption: str, media_type: str, data: bytes) -> str:
    return Document("", {}, [], [Section("", [], [Picture(caption, media_type, data)])]).fragment()
