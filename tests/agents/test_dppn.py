import numpy as np
import pytest
import torch
from gymnasium import spaces

import phenogym
from phenogym import Examples, InputError, Loss, Population
from phenogym.agents.dppn import gradients
from phenogym.genomes.graphs.functions import FUNCTIONS
from phenogym.networks.graphs.programs import Programs, links_of_terms
from tests.helpers import MAZE, PICTURE
from tests.references.gradients import TorchCppn

X = np.random.default_rng(0).uniform(-1, 1, (300, 2)).astype(np.float32)
Y = np.column_stack([np.sin(3 * X[:, 0]) * X[:, 1], X[:, 0] ** 2])
SIGNED = spaces.Box(-1, 1, (2,))
phenogym.register_activation("softsign", lambda x: x / (1 + abs(x)))


def grown(generations=12, **settings):
    population = Population("dppn", inputs=2, outputs=SIGNED, settings={"toggle_link": 0.3, "hidden": 3} | settings)
    for _ in range(generations):
        population.breed(range(len(population.ask())))
    return population.ask()


@pytest.mark.parametrize("functions", [*([name] for name in (*FUNCTIONS, "softsign")), FUNCTIONS], ids=lambda f: f[-1])
def test_the_backward_pass_gives_pytorchs_gradient(functions):
    for policy in grown(functions=functions, population=3, input_spread=0.5):
        agent, reference = policy.agent, TorchCppn(policy)
        programs, links = (
            Programs(policy.genome, agent.shape, agent.functions),
            links_of_terms(policy.genome, agent.shape),
        )
        terms, tape = programs.terms[: len(links)], gradients.Tape.of(programs.slots, len(links))
        found, ours = np.zeros(len(links)), np.zeros(len(policy.genes))
        gradients.backpropagate(programs.operations, terms, tape, gradients.Blocks.of(X, Y), 0, 3, True, found)
        ours[links] = found
        ((reference(torch.tensor(X).double()) - torch.tensor(Y)).square().sum() / 2).backward()
        expected = reference.weights.grad.numpy()
        np.testing.assert_allclose(ours, expected, atol=2e-3 * np.abs(expected).max())


def test_learning_takes_the_steps_of_pytorchs_adam_whichever_kind_of_loss():
    class Same(Loss):
        inputs, __call__ = X, Examples(X, Y).__call__

        def gradient(self, outputs, rng):
            return outputs - Y

    own = {"functions": ["tanh"], "learning_steps": 10, "learning_rate": 0.01, "batch_size": 1000}
    policy = grown(0, output_spread=0.1, **own)[0]
    reference = TorchCppn(policy)
    adam = torch.optim.Adam([reference.weights])
    for step in range(10):
        adam.param_groups[0]["lr"] = 0.01 * (1 - step / 10)
        adam.zero_grad()
        (reference(torch.tensor(X).double()) - torch.tensor(Y)).square().sum().backward()
        adam.step()
    for loss in (Examples(X, Y), Same()):
        np.testing.assert_allclose(policy.fit(loss).genes, reference.weights.detach(), atol=1e-4)
    assert np.abs(policy.fit(loss).genes - policy.genes).max() > 0.04


def test_only_lamarckian_offspring_are_born_with_what_was_learned(tmp_path):
    def scores(inheritance):
        settings = {"inheritance": inheritance, "weight_mutation": 0, "add_node": 0, "add_link": 0}
        run = phenogym.evolve(
            examples, 2, SIGNED, "dppn", generations=3, settings=settings, out=tmp_path / inheritance, report=False
        )
        assert examples(phenogym.load_policy(run.folder)) == pytest.approx(run.test.mean, rel=1e-5)
        return examples(run.champion), max(map(examples, run.population.ask()))

    examples = Examples(X, Y)
    lamarckian, baldwinian, none = map(scores, ("lamarckian", "baldwinian", "none"))
    assert lamarckian[0] == lamarckian[1] > baldwinian[0] > -0.05 > baldwinian[1] and none[0] == none[1] < -0.05


def test_it_paints_a_repeating_picture_that_cppn_neat_cannot(tmp_path):
    arguments = {"generations": 15, "env_kwargs": {"target": "rings"}, "report": False}
    errors = [
        1 - phenogym.train(PICTURE, name, out=tmp_path / name, **arguments).test.mean for name in ("dppn", "cppn")
    ]
    assert errors[0] < errors[1] / 2


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Examples(X, Y[1:]), "300 rows of inputs and 299"),
        (lambda: Examples([[1, 2], [3, np.nan]], [1, 2]), "Row 1 of the inputs"),
        (lambda: Examples([[1, 2], [3]], [1, 2]), "rows of numbers"),
        (lambda: phenogym.evolve(Examples(X, 9 * Y), 2, SIGNED, "dppn"), "beyond Box"),
        (lambda: phenogym.evolve(Examples(X, Y), 3, SIGNED, "dppn"), r"rows of \(3,\)"),
        (lambda: phenogym.evolve(lambda net: 0, 2, 2, "dppn"), "phenogym.Examples"),
        (lambda: Population("neat", MAZE).ask()[0].fit(Examples(X, Y)), "Use the agent dppn"),
    ],
    ids=range(7),
)
def test_bad_examples_are_refused_before_any_run(in_tmp, make, message):
    with pytest.raises(InputError, match=message):
        make()
    assert not list(in_tmp.iterdir())
