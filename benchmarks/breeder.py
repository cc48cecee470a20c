"""The breeder, from a click to its pictures on the screen. The server has one core, and the browser another."""

import os
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import row
from phenogym.breeder.offspring import SIZE, Controls
from phenogym.breeder.studio import opened
from tests.breeder.browsing import breeder, chromium, wait_until_shown

ROUNDS, GENERATIONS = 9, 500
# Each acts, and resolves to the milliseconds until a frame has been drawn with what it waits for.
TIMER = """async ({ act, ready }) => {
  const frame = () => new Promise(requestAnimationFrame), before = [...document.images].map((one) => one.src);
  const isNew = (one) => one.complete && one.naturalWidth && !before.includes(one.src);
  const started = performance.now();
  if (act === "slide") {
    const slider = document.querySelector("#sliders input");
    slider.value = -slider.value + 0.2 * Math.random();
    slider.dispatchEvent(new Event("input"));
  } else document.getElementById(act).click();
  while (![...document.querySelectorAll(ready)].map(isNew).reduce((a, b) => a && b, !!document.querySelector(ready))) {
    await new Promise((resolve) => setTimeout(resolve, 2));
  }
  await frame();
  return performance.now() - started;
}"""


def milliseconds(page: Any, act: str, ready: str, rounds: int = ROUNDS, rest: int = 400) -> float:
    times = []
    for _ in range(rounds):
        page.wait_for_timeout(rest)
        times.append(page.evaluate(TIMER, {"act": act, "ready": ready}))
    return statistics.median(times)


def grow(folder: Path, kind: str, generations: int) -> None:
    """As someone would who picked a parent at random each time."""
    with opened(folder, kind, None, 0) as studio:
        for place in np.random.default_rng(0).integers(SIZE, size=generations - 1):
            studio.breed([f"{studio.state.shown}-{place}"], Controls())


def pictures(browser: Any, folder: Path, generations: int) -> tuple[float, float]:
    grow(folder, "pictures", generations)
    with breeder("--out", folder) as (_, address), browser.new_page() as page:
        page.goto(address)
        wait_until_shown(page, generations)
        generation = milliseconds(page, "do-redo", "#grid img")
        page.locator("#grid .look").first.click()
        return generation, milliseconds(page, "slide", "#inside-picture")


def main() -> None:
    cores = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []
    if cores:
        os.sched_setaffinity(0, cores[-1:])  # which the browser inherits
    with tempfile.TemporaryDirectory() as temporary, chromium() as browser:
        if cores:
            os.sched_setaffinity(0, cores[:1])
        early, late = (pictures(browser, Path(temporary, str(count)), count) for count in (2, GENERATIONS))
        for measure, first, last in zip(
            ("A generation of 15 pictures", "A slider's redrawing"), early, late, strict=True
        ):
            row(
                f"{measure}, in generation {GENERATIONS}",
                f"{last:.0f} ms",
                f"in the second: {first:.0f} ms",
                last / first,
            )
        grow(folder := Path(temporary, "robots"), "robots", 2)
        with breeder("--out", folder) as (_, address), browser.new_page() as page:
            page.goto(address)
            wait_until_shown(page, 2)
            for measure, ready in (
                ("15 bodies are shown", "#grid img"),
                ("The first robot moves", "#grid li:first-child img[src*=film]"),
            ):
                row(measure, f"{milliseconds(page, 'do-redo', ready, 5, 1500):,.0f} ms")
