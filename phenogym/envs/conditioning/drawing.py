"""A picture of the box: lights above, levers below, and a faint line from each light to its right lever."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from phenogym.envs.conditioning.box import ACTIONS, PUNISHMENT, REWARD, STIMULI

WIDTH, HEIGHT, LIGHTS, LEVERS = 320, 240, 70, 190  # pixels; the last two from the top
WALL, DIM, LIT, GOOD, BAD, INK = "#f4f2ec", "#cfccc4", "#f2b632", "#2e9a5b", "#d8452f", "#33363d"


def frame(state: np.void, observation: np.ndarray, rounds: int) -> np.ndarray:
    image = Image.new("RGB", (WIDTH, HEIGHT), WALL)
    pen, columns = ImageDraw.Draw(image), ((np.arange(STIMULI) + 0.5) * WIDTH / STIMULI).tolist()
    verdict, word = (
        (GOOD, "reward") if observation[REWARD] else (BAD, "punishment") if observation[PUNISHMENT] else (DIM, "")
    )
    for stimulus, x in enumerate(columns):
        lever = columns[state["mapping"] // ACTIONS**stimulus % ACTIONS]
        pen.line((x, LIGHTS, lever, LEVERS), LIT if observation[stimulus] else DIM, 2)
    for number, x in enumerate(columns):
        pen.ellipse((x - 20, LIGHTS - 20, x + 20, LIGHTS + 20), LIT if observation[number] else DIM)
        pen.rounded_rectangle((x - 26, LEVERS, x + 26, LEVERS + 22), 5, verdict if state["pressed"] == number else DIM)
    now = min(state["steps"] // (2 * STIMULI) + 1, rounds)
    pen.text((12, 10), f"round {now} of {rounds}   {word}", INK, ImageFont.load_default(16))
    return np.array(image)
