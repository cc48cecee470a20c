"""The pictures to paint: our patterns, or a user's file."""

import base64
import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from phenogym.errors import InputError, unknown
from phenogym.settings import read_limited

MAX_BYTES, MAX_PIXELS = 50_000_000, 50_000_000
STORED_SIDE = 256
INLINE = "data:image/png;base64,"
FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP")
NIGHT, CREAM, CORAL, TEAL = np.array([(30, 40, 80), (250, 240, 215), (235, 95, 70), (40, 160, 160)]) / 255


def _paint(*layers: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """The first mask that holds at a pixel gives its colour."""
    return np.select([mask[..., None] for mask, _ in layers], [colour for _, colour in layers], NIGHT)


PATTERNS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "butterfly": lambda x, y: _paint(
        (np.hypot(x / 0.09, y / 0.6) < 1, CREAM),
        (np.hypot(abs(x) - 0.47, y + 0.28) < 0.4, CORAL),
        (np.hypot(abs(x) - 0.35, y - 0.36) < 0.28, TEAL),
    ),
    "rings": lambda x, y: _paint((np.hypot(x, y) < 0.2, CORAL), (np.cos(12 * np.hypot(x, y)) > 0, CREAM)),
    "tiles": lambda x, y: _paint((np.cos(9 * x) + np.cos(9 * y) > 0.7, CREAM), (y > 0, TEAL)),
}


def as_stored(target: str | Path) -> str:
    """A pattern's name, or a file's picture as text, so that a run does not depend on the file."""
    text = str(target)
    if text in PATTERNS or text.startswith(INLINE):
        return text
    if not Path(text).suffix:
        raise unknown("target", text, PATTERNS)
    file = io.BytesIO()
    _square(read_limited(text, MAX_BYTES), text, STORED_SIDE).save(file, "PNG")
    return INLINE + base64.b64encode(file.getvalue()).decode()


def pixels_of(target: str, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """RGB from 0 to 1, on a square grid of coordinates."""
    if target in PATTERNS:
        return PATTERNS[target](x, y)
    return np.array(_square(base64.b64decode(target.removeprefix(INLINE)), "The stored target", len(x))) / 255


def _square(data: bytes, name: str, side: int) -> Image.Image:
    """The middle of the picture, upright, on white."""
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        upright = ImageOps.exif_transpose(image)
        if upright.mode == "I;16":  # converting it would clip, not scale
            upright = Image.fromarray((np.array(upright) >> 8).astype(np.uint8))
        square = ImageOps.fit(upright.convert("RGBA"), (side, side))
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise InputError(f"{name} is over the limit of {MAX_PIXELS:,} pixels. Scale it down.") from None
    except (OSError, ValueError, SyntaxError):
        raise InputError(f"{name} is not a whole picture in one of {', '.join(FORMATS)}. Save it as one.") from None
    return Image.alpha_composite(Image.new("RGBA", square.size, "white"), square).convert("RGB")
