"""A self-contained HTML page of facts, tables and pictures."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import jinja2
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from phenogym.settings import ASSETS

DPI = 130


@dataclass(frozen=True)
class Picture:
    caption: str
    media_type: str
    data: bytes
    wide: bool = False

    @classmethod
    def of_figure(cls, caption: str, figure: Figure) -> Self:
        file = io.BytesIO()
        figure.savefig(file, format="png", dpi=DPI)
        return cls(caption, "image/png", file.getvalue(), wide=figure.get_figwidth() > 8)

    @classmethod
    def of_frame(cls, caption: str, frame: np.ndarray) -> Self:
        file = io.BytesIO()
        Image.fromarray(frame).save(file, "PNG")
        return cls(caption, "image/png", file.getvalue())

    @property
    def uri(self) -> str:
        return f"data:{self.media_type};base64,{base64.b64encode(self.data).decode()}"


class Table(NamedTuple):
    caption: str
    headings: Sequence[str]
    lines: Sequence[Sequence[object]]


class Section(NamedTuple):
    title: str
    tables: Sequence[Table]
    pictures: Sequence[Picture]


def render_page(
    title: str, facts: Mapping[str, str], notes: Sequence[str], sections: Sequence[Section], settings: str
) -> str:
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(ASSETS), autoescape=True)
    return templates.get_template("report.html").render(
        title=title, facts=facts, notes=notes, sections=sections, settings=settings
    )
