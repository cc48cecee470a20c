"""Score against each swept value."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from phenogym.experiments.comparing import sweeps
from phenogym.experiments.comparing.entries import Entry
from phenogym.reports.comparison import scores_by_value
from phenogym.reports.page import Picture, Section


def sweep_sections(entries: Sequence[Entry], keys: Sequence[str]) -> list[Section]:
    """For each environment and key, a line for each agent and combination of the other keys."""
    sections = []
    for env in dict.fromkeys(entry.base[0] for entry in entries):
        pictures = []
        for key in keys:
            lines: dict[str, dict[str, list[float]]] = {}
            values: dict[str, Any] = {}
            for entry in entries:
                point = dict(entry.point)
                if entry.base[0] == env and key in point:
                    shown = sweeps.shown(point[key])
                    values[shown] = point.pop(key)
                    lines.setdefault(sweeps.labelled(entry.base[1], point), {}).setdefault(shown, []).append(
                        entry.record.score
                    )
            if lines:
                scores = {name: {value: np.array(own) for value, own in line.items()} for name, line in lines.items()}
                pictures.append(Picture.of_figure(f"Against {key}", scores_by_value(sweeps.bare(key), values, scores)))
        sections += [Section(f"Sweep on {env}", [], pictures)] * bool(pictures)
    return sections
