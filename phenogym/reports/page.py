"""Facts, tables and pictures, as a self-contained HTML page or as a part of a notebook."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from phenogym.reports import style
from phenogym.reports.templates import rendered

DPI = 130


@dataclass(frozen=True)
class Picture:
    caption: str
    media_type: str
    data: bytes
    wide: bool = False
    drawn: Figure | None = None

    @classmethod
    def of_figure(cls, caption: str, figure: Figure) -> Self:
        file = io.BytesIO()
        figure.savefig(file, format="png", dpi=DPI * (1.7 if figure.get_figwidth() == style.COLUMN else 1))
        return cls(caption, "image/png", file.getvalue(), figure.get_figwidth() > 8, figure)

    @classmethod
    def of_frame(cls, caption: str, frame: np.ndarray) -> Self:
        file = io.BytesIO()
        Image.fromarray(frame).save(file, "PNG")
        return cls(caption, "image/png", file.getvalue())

    def figure(self) -> Figure:
        """The one that it was drawn from. A frame gets one, and a replay that of its middle frame."""
        if self.drawn:
            return self.drawn
        with Image.open(io.BytesIO(self.data)) as image:
            image.seek(getattr(image, "n_frames", 1) // 2)
            figure = style.Figure(figsize=(6, 6 * image.height / image.width))
            figure.add_axes((0, 0, 1, 1), frameon=False, xticks=[], yticks=[]).imshow(image.convert("RGB"))
        return figure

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


class Document(NamedTuple):
    title: str
    facts: Mapping[str, str]
    notes: Sequence[str]
    sections: Sequence[Section]
    settings: str = ""

    def page(self) -> str:
        return rendered("report.html", **self._asdict())

    def fragment(self) -> str:
        return rendered("fragment.html", **self._asdict())

    def figures(self) -> dict[str, Figure]:
        """By caption, after the title of its section if that has one."""
        return {
            f"{section.title}: {picture.caption}" if section.title else picture.caption: picture.figure()
            for section in self.sections
            for picture in section.pictures
        }
