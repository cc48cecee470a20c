import codecs
import colorsys
import contextlib
import io
import math
import zipfile

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import phenogym
from phenogym import InputError
from phenogym.agents.picbreeder.variation import aimed
from tests.helpers import PICTURE

FUNCTIONS = {
    "identity": lambda x: x,
    "sin": math.sin,
    "cos": math.cos,
    "sigmoid": lambda x: 2 / (1 + math.exp(-x)) - 1,
    "gaussian": lambda x: 2 * math.exp(-x * x) - 1,
}
INPUTS = ["bias", "d", "x", "y"]
COLOURED = ["brightness", "hue", "saturation"]


def genome(outputs, seed=0):
    """Nodes in an order in which links go forward. The brightness feeds the other outputs."""
    rng = np.random.default_rng(seed)
    nodes = [("in", name, "identity") for name in INPUTS] + [("hidden", None, name) for name in FUNCTIONS]
    nodes += [("out", name, function) for name, function in zip(outputs, ("gaussian", "sin", "cos"), strict=False)]
    links = [(a, b, rng.uniform(-1.5, 1.5)) for b in range(4, len(nodes)) for a in range(b) if rng.random() < 0.6]
    return nodes, links


def xml(nodes, links):
    """Branch and id together are a node's key, and the order of the file means nothing."""
    key = [f'branch="{place % 2}" id="{place // 2}"' for place in range(len(nodes))]
    text = '<?xml version="1.0" encoding="UTF-8"?>\n<data version="1.0"><genome age="3"><nodes>\n'
    for place, (kind, label, function) in reversed(list(enumerate(nodes))):
        named = f' label="{label}"' if label else ""
        text += f'<node type="{kind}"{named}><marking {key[place]}/><activation>{function}(x)</activation></node>\n'
    text += "</nodes><links>\n"
    text += "".join(f"<link><source {key[a]}/><target {key[b]}/><weight>{w}</weight></link>\n" for a, b, w in links)
    return text + "</links></genome></data>\n"


def reference(nodes, links, size):
    picture = np.zeros((size, size, 3))
    for row, column in np.ndindex(size, size):
        x, y = np.linspace(-1, 1, size)[[column, row]]
        values = [1, 1.4 * math.hypot(x, y), x, y]
        for place, (_, _, function) in list(enumerate(nodes))[4:]:
            values.append(FUNCTIONS[function](sum(w * values[a] for a, b, w in links if b == place)))
        out = {label: value for (_, label, _), value in zip(nodes, values, strict=True)}
        brightness = min(abs(out.get("brightness", out.get("ink"))), 1)
        picture[row, column] = colorsys.hsv_to_rgb(
            out.get("hue", 0) % 1, np.clip(out.get("saturation", 0), 0, 1), brightness
        )
    return picture


def painted(policy, size=12):
    return phenogym.requery(policy, {"size": size}).act(gym.make(PICTURE, size=size).reset()[0])


def zipped(**files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


TEXT = xml(*genome(COLOURED))


@pytest.mark.parametrize("outputs", [["ink"], COLOURED])
@pytest.mark.parametrize("seed", range(3))
def test_a_genome_paints_as_the_plain_rules_say_and_survives_saving(tmp_path, outputs, seed):
    (tmp_path / "mine.xml").write_text(xml(*genome(outputs, seed)))
    phenogym.load_policy(tmp_path / "mine.xml").save(tmp_path / "mine.npz")
    expected = reference(*genome(outputs, seed), 12)
    np.testing.assert_allclose(painted(phenogym.load_policy(tmp_path / "mine.npz")), expected, atol=1e-3)
    assert expected.std() > 0.02


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a", TEXT.encode()),
        ("saved.XML", codecs.BOM_UTF8 + TEXT.replace("\n", "\r\n").encode()),
        ("pasted.xml", b"\n  " + TEXT.encode()),
        ("wide.xml", TEXT.replace("UTF-8", "UTF-16").encode("utf-16")),
        ("plain.zip", zipped(a=TEXT)),
        ("mac.zip", zipped(**{"skull/": "", "skull/a": TEXT, "__MACOSX/skull/._a": "\0", ".DS_Store": "\0"})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_as_people_save_them_give_the_same_genome(tmp_path, name, data):
    (tmp_path / "clean.xml").write_text(TEXT)
    (tmp_path / name).write_bytes(data)
    assert phenogym.load_policy(tmp_path / name).links == phenogym.load_policy(tmp_path / "clean.xml").links


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (TEXT[:-40], "unclosed token|no element"),
        (TEXT.replace("cos(x)", "tan(x)"), "unknown function 'tan'"),
        (TEXT.replace('"brightness"', '"light"'), "unknown output"),
        (xml(genome(COLOURED)[0], [(4, 5, 1), (5, 4, 1)]), "cycle"),
        (xml(genome(COLOURED)[0], [(4, 0, 1)]), "into an input"),
        (xml(genome(COLOURED)[0], [(0, 4, "inf")]), "out of range"),
        (xml([("hidden", None, "sin")] * 2001, []), "limit of 2,000 nodes"),
        ("<html/>", "0 genomes"),
        (zipped(a=TEXT, b=TEXT), "2 files"),
        (zipped(a=" " * 5_000_001), "limit of 5,000,000"),
    ],
    ids=lambda value: str(value)[-20:] if isinstance(value, str) else "zip",
)
def test_bad_files_are_refused_with_the_cause(tmp_path, data, message):
    (path := tmp_path / "bad.zip").write_bytes(data if isinstance(data, bytes) else data.encode())
    with pytest.raises(InputError, match=message):
        phenogym.load_policy(path)


@given(st.integers(0, len(TEXT)), st.integers(0, 60), st.text('<>/"= 019e-.xnode', max_size=4))
def test_any_damage_gives_a_picture_or_a_clear_error(tmp_path_factory, start, length, inserted):
    (path := tmp_path_factory.getbasetemp() / "damaged.xml").write_text(
        TEXT[:start] + inserted + TEXT[start + length :]
    )
    with contextlib.suppress(InputError):
        assert np.isfinite(painted(phenogym.load_policy(path), 3)).all()


@pytest.mark.parametrize("aim", ["shape", "colour"])
def test_aimed_mutation_leaves_the_other_part_alone_for_generations(aim):
    policy = first = phenogym.Population("picbreeder", PICTURE, size=2, env_kwargs={"size": 12}).ask()[0]

    def colour_links(one):
        return [link[:4] for link in one.links if link.target in (4, 5)]

    for seed in range(40):
        child = aimed(policy.mutate(seed, 3).genome, policy.genome, aim)
        policy = type(policy).of(policy.blueprint, policy.agent.load(child.arrays()))
    brightness = [painted(one).max(axis=2) for one in (first, policy)]
    assert len(policy.nodes) > len(first.nodes) and np.abs(painted(first) - painted(policy)).mean() > 0.02
    assert np.allclose(*brightness, atol=1e-6) == (aim == "colour")
    assert (colour_links(first) == colour_links(policy)) == (aim == "shape")
