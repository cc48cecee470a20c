"""Figures and tables in the forms that a paper takes: SVG and PDF, Markdown and LaTeX."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from phenogym.storage.files import replacing

Lines = Sequence[Sequence[object]]
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_FOR_PRINT: Any = {
    "pdf.fonttype": 42, "svg.hashsalt": "phenogym", "figure.autolayout": False, "figure.constrained_layout.use": False,
}  # fmt: skip
_LATEX = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}", "±": r"$\pm$", "×": r"$\times$", "−": "$-$",
} | {character: "\\" + character for character in "&%$#_{}"}  # fmt: skip


def save_for_print(figure: Figure, stem: Path) -> None:
    """Write ``stem.svg`` and ``stem.pdf`` of a figure that has been drawn, and so laid out.

    Journals refuse Matplotlib's usual Type 3 fonts.
    """
    stem.parent.mkdir(parents=True, exist_ok=True)
    layout = figure.get_layout_engine()
    with matplotlib.rc_context(_FOR_PRINT):
        figure.set_layout_engine(None)
        try:
            for suffix, metadata in _UNDATED.items():
                with replacing(stem.with_name(f"{stem.name}.{suffix}")) as file:
                    figure.savefig(file, format=suffix, metadata=metadata)
        finally:
            figure.set_layout_engine(layout)


def as_markdown(text: object) -> str:
    """Text that shows as it is, on one line of a table."""
    return re.sub(r"[\\`*\[\]|<>&$~]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(str(text).split()))


def markdown_table(headings: Sequence[object], lines: Lines) -> str:
    """Its cells are Markdown already."""
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in (headings, ["---"] * len(headings), *lines))


def latex_table(headings: Sequence[object], lines: Lines, note: str = "") -> str:
    """A ``tabular`` for the package booktabs. Its cells are plain text, and `note` becomes a comment above it."""
    head, *body = (" & ".join(map(_as_latex, line)) + r" \\" for line in (headings, *lines))
    opening = rf"\begin{{tabular}}{{l{'r' * (len(headings) - 1)}}}"
    comment = [f"% {' '.join(note.split())}"] * bool(note)
    return "\n".join([*comment, opening, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""])


def _as_latex(cell: object) -> str:
    text = re.sub(r"(?<![\w.-])-(?=\d)", "−", " ".join(str(cell).split()))
    return "".join(_LATEX.get(character, character) for character in text)
