"""The CSV files of the Oxford COVID-19 Government Response Tracker (Hale et al. 2021)."""

import logging
import math
import re
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from phenogym.envs.pandemic.interventions import CODES, HIGHEST, PEOPLE, TITLES, WEEK
from phenogym.errors import InputError
from phenogym.storage.csv_files import CsvFile
from phenogym.storage.files import write_csv

MOST_BYTES, MOST_REGIONS, MOST_DAYS = 300_000_000, 2_000, 5_000
COUNTRY, REGION, DATE, CASES, POPULATION = "CountryName", "RegionName", "Date", "ConfirmedCases", "Population"
SLIP, MOST_FALLS = 2, 0.1  # days for which a count may be wrong; and the share on which it may fall
PEAK = 100.0
UNSCALED = (
    f"%s has no {POPULATION} column, so each region is scaled to {PEAK:.0f} cases a day for each 100,000 people in "
    "its worst week. Add that column for true rates."
)


class History(NamedTuple):
    """One region's days, in order."""

    name: str
    first_day: date
    cases: np.ndarray  # (days,), as a mean of the week up to each
    levels: np.ndarray  # (days, 12)


def read_histories(path: str | Path) -> list[History]:
    """A missing day or an empty cell has the value of the day before. A region with no cases is left out."""
    file = CsvFile(path, MOST_BYTES)
    numeric = [*(_column(file, *names) for names in zip(CODES, TITLES, strict=True)), CASES]
    numeric += [POPULATION] * (POPULATION in file.headings)
    places = [COUNTRY, *[REGION] * (REGION in file.headings)]
    regions: dict[str, dict[int, list[float]]] = {}
    for text, *cells in file.rows(DATE, *places, *numeric):
        name = " / ".join(filter(None, cells[: len(places)]))
        days, day = regions.setdefault(name, {}), _day(file, text)
        if day in days:
            raise file.error(f"has {name!r:.60} on {text} again.")
        if len(regions) > MOST_REGIONS:
            raise InputError(f"{path} has over the limit of {MOST_REGIONS:,} regions. Keep fewer.")
        days[day] = list(map(file.number, cells[len(places) :], numeric))
    for place, column in enumerate(numeric):
        if all(math.isnan(row[place]) for days in regions.values() for row in days.values()):
            raise InputError(f"{path} has nothing in its column {column!r}. Fill it in.")
    histories = (_history(path, name, regions[name], numeric) for name in sorted(regions))
    if POPULATION not in numeric:
        logging.getLogger("phenogym").warning(UNSCALED, path)
    return [history for history in histories if history]


def write_histories(path: Path, histories: Iterable[History]) -> None:
    """For regions of a million people."""
    columns = [f"{code}_{title}" for code, title in zip(CODES, TITLES, strict=True)]
    rows = (
        (one.name, f"{date.fromordinal(one.first_day.toordinal() + day):%Y%m%d}", *levels, round(total), 1_000_000)
        for one in histories
        for day, (levels, total) in enumerate(zip(one.levels.tolist(), 10 * one.cases.cumsum(), strict=True))
    )
    write_csv(path, [COUNTRY, DATE, *columns, CASES, POPULATION], rows)


def _column(file: CsvFile, code: str, title: str) -> str:
    """Since 2022, the tracker marks the rule for the majority with M, and that for travellers with EV."""
    pattern = re.compile(rf"{code}(M|EV)?[_ ]{title.replace(' ', '.')}", re.IGNORECASE)
    if not (found := next(filter(pattern.fullmatch, file.headings), None)):
        raise file.lacks(f"{code}_{title}")
    return found


def _day(file: CsvFile, text: str) -> int:
    try:
        return date.fromisoformat(text).toordinal()
    except ValueError:
        raise file.error(f"has {text!r:.30} as its {DATE}. Write one as 20200131 or 2020-01-31.") from None


def _history(path: str | Path, name: str, days: dict[int, list[float]], columns: list[str]) -> History | None:
    first, count, where = min(days), max(days) - min(days) + 1, f"In {path}, {name!r:.60}"
    if count > MOST_DAYS:
        raise InputError(f"{where} spans {count:,} days; the limit is {MOST_DAYS:,}. Check its dates.")
    table = np.full((count, len(columns)), np.nan)
    table[np.array(list(days)) - first] = list(days.values())
    known = ~np.isnan(table)
    table = np.take_along_axis(np.nan_to_num(table), np.maximum.accumulate(known * np.arange(count)[:, None]), 0)
    counted = np.flatnonzero(known[:, len(CODES)])
    if not len(counted):
        return None
    table, people = table[counted[0] : counted[-1] + 1], table[:, -1].max()  # the tracker's last days have no count yet
    levels, daily = table[:, : len(CODES)], _daily(table[:, len(CODES)], where)
    if len(wrong := np.argwhere(levels != levels.round().clip(0, HIGHEST))):
        day, place = wrong[0]
        when = date.fromordinal(first + counted[0] + day)
        raise InputError(
            f"{where} has {levels[day, place]:g} as its {columns[place]} on {when}. "
            f"Give a whole number from 0 to {HIGHEST[place]}."
        )
    if len(daily) < WEEK or not daily.any():
        return None
    cases = np.convolve(daily, np.full(WEEK, 1 / WEEK), "valid")
    if POPULATION in columns and people < daily.sum():
        raise InputError(
            f"{where} has {daily.sum():,.0f} cases, and a {POPULATION} that is less or empty. Correct that."
        )
    scale = PEOPLE / people if POPULATION in columns else PEAK / cases.max()
    return History(name, date.fromordinal(first + counted[0] + WEEK), scale * cases, levels[WEEK:].astype(np.uint8))


def _daily(totals: np.ndarray, where: str) -> np.ndarray:
    """A median of five days leaves a rising count as it is, and removes a slip of one or two. A lasting fall is 0."""
    if (np.diff(totals) < 0).sum() > max(MOST_FALLS * len(totals), SLIP):
        raise InputError(f"{where} has {CASES} that often fall. Give the total so far, and not each day's cases.")
    days = sliding_window_view(np.pad(totals, SLIP, "edge"), 2 * SLIP + 1)
    return np.diff(np.median(days, axis=1)).clip(min=0)
