"""Variants of the map that ViZDoom ships. Its geometry is text, so they need no map editor."""

import struct

from phenogym.errors import PhenogymError

HEADER, ENTRY = struct.Struct("<4sii"), struct.Struct("<ii8s")
CEILING, EXTRA_HEIGHT = 104, 300
FLOOR, OTHER_FLOOR = "CRATOP1", "CRATOP2"


def vary(wad: bytes, walls: float, floor: bool) -> bytes:
    """The WAD with higher walls or another floor."""
    magic, count, directory = HEADER.unpack_from(wad)
    body, entries = b"", b""
    for start, size, name in ENTRY.iter_unpack(wad[directory : directory + count * ENTRY.size]):
        lump = wad[start : start + size]
        if name.rstrip(b"\0") == b"TEXTMAP":
            lump = _set(lump, "heightceiling", CEILING, round(CEILING + EXTRA_HEIGHT * walls))
            lump = _set(lump, "texturefloor", f'"{FLOOR}"', f'"{OTHER_FLOOR if floor else FLOOR}"')
        entries += ENTRY.pack(HEADER.size + len(body), len(lump), name)
        body += lump
    return HEADER.pack(magic, count, HEADER.size + len(body)) + body + entries


def _set(text: bytes, key: str, old: object, new: object) -> bytes:
    line = f"{key} = {old};".encode()
    if text.count(line) != 1:
        raise PhenogymError(f"This ViZDoom's take_cover.wad has no line {line!r}. Install vizdoom 1.3.")
    return text.replace(line, f"{key} = {new};".encode())
