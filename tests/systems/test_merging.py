import copy
import json
import shutil
import sys

import numpy as np
import pytest
import torch
from torch import nn

import phenogym
from phenogym import InputError
from phenogym.merging import merge_by_recipe, ties_merge
from phenogym.merging.weights import TaskVectors
from tests.runs.test_files import FIXTURES


def row(*weights):
    layer = nn.Linear(len(weights), 1, bias=False)
    layer.weight.data = torch.tensor([weights], dtype=torch.float32)
    return layer


def chain(*gains):
    return nn.Sequential(nn.Sequential(*(row(gain) for gain in gains)))


def gain(module):
    return module(torch.ones(1)).item()


STORED_MERGE = chain(1, 1), [chain(2, 3)], gain


def merged(base, models, method, weights, densities):
    vectors = TaskVectors(base, models, method, 0)
    return vectors.merged(vectors.groups(0), np.array([weights]), np.array([densities]))


def test_ties_trims_elects_a_sign_and_averages_those_that_agree():
    base, models = row(1, 1, 1, 1), [row(5, 4, 1.1, 1), row(3, -4, 1, 1.2), row(-2, 1, 1, 1.5)]
    assert ties_merge(base, models, density=0.5).weight.tolist() == [[4, -4, 1, 1.5]]
    assert ties_merge(base, models, 2, 0.5).weight.tolist() == [[7, -9, 1, 2]]
    assert merged(base, models, "ties", [0, 1, 0], [1, 1, 1]).weight.equal(models[1].weight)
    assert base.weight.tolist() == [[1, 1, 1, 1]]


def test_dare_drops_at_random_and_keeps_the_mean():
    weights = merged(row(*[0] * 1000), [row(*[1] * 1000)], "dare", [1], [0.25]).weight[0]
    assert weights.unique().tolist() == [0, 4] and weights.mean() == 1 and 0.7 < weights[:500].mean() < 1.3


def test_a_variance_stays_within_those_of_the_models():
    base, tuned = nn.BatchNorm1d(1), nn.BatchNorm1d(1)
    tuned.running_var[:], tuned.weight.data[:] = 0.01, 2
    assert merged(base, [tuned, tuned], "linear", [1.5, 1.5], [1, 1]).running_var.item() == pytest.approx(0.01)


@pytest.mark.parametrize("method", ["ties", "dare-ties", "dare", "linear"])
def test_evolution_takes_each_layer_from_the_model_that_has_it_right(tmp_path, method):
    def score(module):
        return -sum((layer.weight - wanted).abs().sum() for layer, wanted in zip(module[0], (3, 5), strict=True))

    base, models = chain(1, 1), [chain(3, -2), chain(-4, 5)]
    before = copy.deepcopy([one.state_dict() for one in (base, *models)])
    module = phenogym.merge_models(base, models, score, method=method, evaluations=600, out=tmp_path, report=False)
    assert score(module) > -0.1 and not module.training
    assert gain(merge_by_recipe(base, models, tmp_path / "recipe.json")) == gain(module)
    torch.testing.assert_close([one.state_dict() for one in (base, *models)], before)


def test_a_path_does_what_no_weights_can_and_is_kept_only_if_it_helps(tmp_path):
    base, models = chain(1, 1), [chain(2, 2)]  # a merge of weights multiplies by at most 6.25
    arguments = {"layers": "0", "evaluations": 300, "report": False}
    module = phenogym.merge_models(base, models, lambda one: -abs(gain(one) - 30), **arguments, out=tmp_path / "a")
    assert gain(module) == pytest.approx(30, rel=0.03) and len(module[0]) > 2
    assert gain(merge_by_recipe(base, models, tmp_path / "a/recipe.json")) == gain(module)
    with pytest.raises(InputError, match="for other models"):
        merge_by_recipe(models[0], [base], tmp_path / "a/recipe.json")
    phenogym.merge_models(base, models, lambda one: -abs(gain(one) - 1), **arguments, out=tmp_path / "b")
    assert json.loads((tmp_path / "b/recipe.json").read_text())["layers"] is None


def test_a_search_goes_on_with_a_larger_budget_and_with_no_other_change(tmp_path):
    def merge(out, score=gain, models=(2, 3), **changes):
        arguments = {"layers": "0", "evaluations": 32, "report": False} | changes
        return phenogym.merge_models(chain(1, 1), [chain(*models)], score, out=tmp_path / out, **arguments)

    merge("parts", evaluations=16)
    assert gain(merge("parts")) == gain(merge("whole"))
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    changes = {"repeats": 1, "depth": 0, "layers": None, "evaluations": 16, "settings": {"sigma": 1}, "models": (3, 2)}
    for name, value in changes.items():
        with pytest.raises(InputError, match=f"has {name} = .*another folder as out"):
            merge("whole", **{name: value})
    with pytest.raises(InputError, match=r"another objective.*another folder as out"):
        merge("whole", lambda module: -gain(module))
    with pytest.raises(InputError, match="not an empty folder"):
        merge("")
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*.*")}


def test_a_call_that_was_refused_leaves_its_folder_free(tmp_path):
    with pytest.raises(InputError, match="sigma"):
        phenogym.merge_models(chain(1), [chain(2)], gain, settings={"sigma": -1}, out=tmp_path)
    assert gain(phenogym.merge_models(chain(1), [chain(2)], gain, evaluations=32, out=tmp_path, report=False)) > 2


@pytest.mark.parametrize(
    ("models", "arguments", "message"),
    [
        ([chain(2, 2), chain(2)], {}, r"Model 1 does not match the base in '0.1.weight': it has none"),
        (
            [nn.Sequential(nn.Sequential(row(1, 2), row(1)))],
            {},
            r"'0.0.weight': it has \(1, 2\), and the base \(1, 1\)",
        ),
        ([chain(2, 2).state_dict()], {}, "Model 0 is a OrderedDict"),
        ([chain(1, 1)], {}, "weights of the base"),
        ([chain(np.nan, 1)], {}, "NaN"),
        ([chain(2, 2)], {"layers": "blocks"}, "Unknown Sequential"),
        ([chain(2, 2)], {"method": "tie"}, "Did you mean 'ties'"),
    ],
)
def test_what_does_not_fit_is_named_before_any_work(tmp_path, models, arguments, message):
    with pytest.raises(InputError, match=message):
        phenogym.merge_models(chain(1, 1), models, gain, **arguments, out=tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_missing_pytorch_gets_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"pip install .phenogym\[torch\]"):
        phenogym.merge_models(None, [], gain)


def test_a_stored_search_and_its_recipe_still_open(tmp_path):
    folder = shutil.copytree(FIXTURES / "searches-3/merge", tmp_path / "merge")
    stored = gain(merge_by_recipe(*STORED_MERGE[:2], folder / "recipe.json"))
    assert stored == pytest.approx(phenogym.load_run(folder / "path-16").test.mean, rel=1e-4)
    assert gain(
        phenogym.merge_models(*STORED_MERGE, layers="0", evaluations=16, out=folder, report=False)
    ) == pytest.approx(stored)
