import numpy as np
import pytest
import torch

from phenogym.experiments.digits import autoencoders, convnets
from phenogym.experiments.digits.autoencoders import Autoencoder, Denoising
from phenogym.experiments.digits.data import load_digits


@pytest.fixture(scope="module")
def digits():
    return load_digits()


def test_no_digit_is_in_two_parts(digits):
    assert [len(part.labels) for part in digits[:3]] == [3_500, 500, 1_000]
    assert len({image.tobytes() for part in digits[:3] for image in part.images}) == 5_000


def test_the_autoencoders_gradient_is_pytorchs(digits):
    loss = Denoising(digits)
    outputs = np.random.default_rng(0).normal(0, 0.3, (len(loss.inputs), 2)).astype(np.float32)
    assert sum(part.size for part in Autoencoder.of_outputs(outputs)) == 157_684
    noisy, clean = map(torch.tensor, autoencoders._minibatch(digits, np.random.default_rng(1)))
    assert (noisy[clean > 0] == 0).float().mean() == pytest.approx(0.1, abs=0.02)

    leaf, gains = torch.tensor(outputs, requires_grad=True), autoencoders.GAINS
    encoder, decoder = (gains[side] * leaf[:78_400, side].reshape(784, 100) for side in (0, 1))
    hidden = torch.sigmoid(noisy @ encoder + gains[2] * leaf[78_400:78_500, 0])
    logits = hidden @ decoder.T + gains[3] * leaf[78_500:, 1]
    (torch.nn.functional.binary_cross_entropy_with_logits(logits, clean, reduction="sum") / len(clean)).backward()
    np.testing.assert_allclose(loss.gradient(outputs, np.random.default_rng(1)), leaf.grad, atol=1e-4)


def test_both_autoencoders_soon_beat_the_mean_digit(digits, tmp_path):
    bar = autoencoders.mean_digit(digits, {}, 0, tmp_path)["error"]
    direct = autoencoders.directly(digits, {"steps": 200}, 0, tmp_path)
    encoded = autoencoders.with_dppn(digits, {"generations": 1, "population": 2}, 0, tmp_path)
    assert max(direct["error"], encoded["error"]) < 0.85 * bar and encoded["learned parameters"] < 400


def test_the_hypernetwork_has_the_published_size_and_learns(digits, tmp_path):
    state = torch.random.get_rng_state()
    result = convnets.with_hypernetwork(digits, {"epochs": 1}, 0, tmp_path)
    assert result["kernel parameters"] == 4_240 + 4 and result["accuracy"] > 0.8
    assert torch.equal(state, torch.random.get_rng_state())
