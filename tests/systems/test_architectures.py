import sys
from itertools import product

import numpy as np
import pytest
import torch

import phenogym
from phenogym import InputError
from phenogym.architectures import CellTable, ConvolutionCell, Images, ImageTraining
from phenogym.architectures.networks import CellBlock

BEST = "031420"


def made_up_table(folder, change=str):
    """A cell scores 1 for each edge that it shares with the best, and 10 less in the test."""
    cells = map("".join, product("01234", repeat=6))
    lines = [f"{cell},{(score := sum(map(str.__eq__, cell, BEST)))},{score - 10}" for cell in cells]
    (folder / "cells.csv").write_bytes(change("\n".join(["cell,valid_200,test_200", *lines])).encode())
    return folder / "cells.csv"


def stripes():
    """Colour images, in raw units, with stripes that run across or down."""
    rng = np.random.default_rng(0)
    is_across, pattern = rng.random(120) < 0.5, np.resize([0, 90], (8, 8))
    images = np.where(is_across[:, None, None], pattern.T, pattern)[..., None] + rng.integers(150, size=(120, 8, 8, 3))
    return images.astype(np.uint8), np.where(is_across, "across", "down")


def test_aging_climbs_a_table_that_random_search_cannot_and_spends_its_budget(tmp_path):
    table = CellTable(made_up_table(tmp_path))
    found = [
        [
            phenogym.search_architectures(
                table, population=size, seed=seed, out=tmp_path / f"{size}-{seed}", report=False
            )
            for seed in range(5)
        ]
        for size in (10, 200)
    ]
    aging, random = ([one.validation for one in runs] for runs in found)
    assert np.median(aging) == 6 > np.median(random)
    for one in (*found[0], *found[1]):
        assert one.run.history[-1]["steps"] == 200 and one.test == one.validation - 10
        assert (str(one.cell) == BEST) == (one.validation == 6)


def test_a_table_from_a_spreadsheet_reads_the_same(tmp_path):
    clean = CellTable(made_up_table(tmp_path)).scores
    saved = made_up_table(
        tmp_path, lambda text: "\ufeff" + text.replace("\n00", "\n").replace("\n", "\r\n") + "\r\n,,\r\n"
    )
    assert CellTable(saved).scores == clean


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("test_200", "test", "lacks the column 'test_200'"),
        (",", ";", "commas between"),
        ("\n000001,", "\n000000,", "Line 3 .* again"),
        ("\n000001,", "\n000007,", "Line 3 .* no cell"),
        ("\n000001,1", "\n000001,n/a", "Line 3 .* 'n/a' as its valid_200"),
        ("\n000001,1", "\n000001,", "Line 3 .* no valid_200"),
        ("\n000001,1", "\n000001,1,5", "Line 3 .* 4 cells"),
        ("\n000001,1,-9", "", "15,624 cells"),
    ],
)
def test_a_bad_table_is_explained(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        CellTable(made_up_table(tmp_path, lambda text: text.replace(old, new)))


def test_the_benchmarks_own_text_is_read():
    text = "|nor_conv_3x3~0|+|none~0|avg_pool_3x3~1|+|skip_connect~0|nor_conv_1x1~1|nor_conv_3x3~2|"
    assert str(ConvolutionCell.parse(text)) == "304123"


@pytest.mark.parametrize(("cell", "paths"), [("000000", 0), ("110000", 0), ("000100", 1), ("101001", 1), ("111111", 4)])
def test_a_cell_of_skips_counts_the_paths_through_it(cell, paths):
    assert (CellBlock(ConvolutionCell.parse(cell), 2)(torch.ones(1, 2, 3, 3)) == paths).all()


def test_a_search_on_images_gives_a_network_for_them_and_leaves_pytorchs_generator(tmp_path):
    (images, labels), before = stripes(), torch.get_rng_state()
    arguments = {"evaluations": 4, "population": 3, "training": {"updates": 25, "channels": 4, "stages": 1}}
    found = phenogym.search_architectures(Images(images, labels), **arguments, out=tmp_path)
    answers = np.array(found.network.classes)[found.network(torch.tensor(images)).argmax(1)]
    assert found.test > 0.9 and (answers == labels).mean() > 0.9 and (tmp_path / "cell.png").exists()
    assert before.equal(torch.get_rng_state())
    first = Images(np.moveaxis(images, 3, 1), labels)
    again = ImageTraining(**arguments["training"]).train(found.cell, first, 1)
    torch.testing.assert_close(again(torch.tensor(images).movedim(3, 1)), found.network(torch.tensor(images)))


def test_bad_images_and_a_missing_pytorch_are_explained(tmp_path, monkeypatch):
    images, labels = stripes()
    for arguments, message in [
        ((images.reshape(120, -1), labels), "height, width"),
        ((images, labels[1:]), "one label"),
    ]:
        with pytest.raises(InputError, match=message):
            Images(*arguments)
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"phenogym\[torch\]"):
        phenogym.search_architectures(Images(images, labels), out=tmp_path)
