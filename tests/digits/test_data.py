import gzip
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phenogym import InputError
from phenogym.experiments.digits.data import load_digits, read_idx

LABELS = np.arange(80, dtype=np.uint8) % 10
IMAGES = np.random.default_rng(0).integers(256, size=(80, 28, 28), dtype=np.uint8)


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()


def few_digits(folder):
    np.savez(folder / "few.npz", x_train=IMAGES, y_train=LABELS, x_test=IMAGES[:50], y_test=LABELS[:50])
    return folder / "few.npz"


def test_every_way_of_saving_digits_gives_the_same(tmp_path):
    (raw := tmp_path / "torchvision/MNIST/raw").mkdir(parents=True)
    (dotted := tmp_path / "dotted").mkdir()
    for part, count in (("train", 80), ("t10k", 50)):
        for name, array in (("images-idx3", IMAGES[:count]), ("labels-idx1", LABELS[:count])):
            (raw / f"{part}-{name}-ubyte.gz").write_bytes(gzip.compress(idx(array)))
            (dotted / f"{part}-{name.replace('-', '.')}-ubyte").write_bytes(idx(array))
    flat = {"X_train": IMAGES.reshape(80, -1) / 255, "X_test": IMAGES[:50, ..., None].astype(float)}
    np.savez_compressed(tmp_path / "flat.npz", Y_train=LABELS[:, None].astype(float), Y_test=LABELS[:50], **flat)
    expected = load_digits(str(few_digits(tmp_path)))
    assert str(expected) == "The digits in few.npz: 70 for training, 10 for validation and 50 for the test"
    for source in ("torchvision", "dotted", "flat.npz"):
        for found, part in zip(load_digits(str(tmp_path / source))[:3], expected[:3], strict=True):
            np.testing.assert_allclose(found.images, part.images, atol=1e-6)
            assert (found.labels == part.labels).all()


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"a": IMAGES}, "x_train and y_train"),
        ({"x": IMAGES, "y": LABELS[1:]}, "80 images"),
        ({"x": IMAGES[:, 1:], "y": LABELS}, "28, 28"),
        ({"x": IMAGES - 0.5, "y": LABELS}, "before any standardising"),
        ({"x": IMAGES, "y": LABELS + 1}, "from 0 to 9"),
        ({"x": np.array([None]), "y": LABELS}, "Cannot read"),
    ],
    ids=range(6),
)
def test_a_bad_archive_says_why(tmp_path, arrays, message):
    np.savez(tmp_path / "bad.npz", **arrays)
    with pytest.raises(InputError, match=message):
        load_digits(str(tmp_path / "bad.npz"))


def test_a_missing_or_huge_idx_file_is_refused(tmp_path):
    (tmp_path / "train-images-idx3-ubyte").write_bytes(bytes([0, 0, 8, 3]) + b"\xff" * 12)
    with pytest.raises(InputError, match="lacks train-labels"):
        load_digits(str(tmp_path))
    with pytest.raises(InputError, match="the limit is"):
        read_idx(tmp_path / "train-images-idx3-ubyte")


@given(st.booleans(), st.integers(0, 40), st.integers(0, 4), st.binary(max_size=4))
def test_any_idx_file_gives_an_array_or_a_clear_error(tmp_path_factory, zipped, at, cut, new):
    clean = (gzip.compress if zipped else bytes)(idx(IMAGES[:2, :3, :3]))
    (path := tmp_path_factory.getbasetemp() / f"any{'.gz' * zipped}").write_bytes(clean[:at] + new + clean[at + cut :])
    with suppress(InputError):
        assert read_idx(path).size < len(clean)


def test_two_data_sets_or_half_a_test_set_are_refused(tmp_path):
    for name, images in (("MNIST", IMAGES), ("FashionMNIST", 255 - IMAGES)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "train-images-idx3-ubyte").write_bytes(idx(images))
        (tmp_path / name / "train-labels-idx1-ubyte").write_bytes(idx(LABELS))
    with pytest.raises(InputError, match="several data sets"):
        load_digits(str(tmp_path))
    np.savez(tmp_path / "mixed.npz", x_train=IMAGES, y_train=LABELS, x_test=IMAGES, test_labels=LABELS)
    with pytest.raises(InputError, match="x_test and y_test"):
        load_digits(str(tmp_path / "mixed.npz"))
