import numpy as np
import pytest

import phenogym
from phenogym import InputError
from phenogym.plugins import GeneticAgent, Parts, ProtectionSettings, Variation, Weights
from phenogym.search.protection import ProtectedSearch
from phenogym.testing import check_agent


class Level(Variation):
    def random(self, rng):
        return 0

    def mutate(self, genome, rng, strength):
        return genome + int(rng.integers(2))  # half of its mutations change nothing


def search_of(**settings):
    own = ProtectionSettings(population=30, protected="body", **settings)
    return ProtectedSearch(own, Parts({"body": Level(), "brain": Weights(1, 0.2)}), 0, lambda part: part.texts)


def parts_of(search):
    parts = search.ask().parts
    return np.array([parts["body"][one] for one in range(30)]), parts["brain"].weights[:, 0]


@pytest.mark.parametrize("protection", [True, False])
def test_only_protection_crosses_from_a_body_to_a_better_one_that_needs_another_brain(protection):
    search = search_of(protection=protection, survival=0.3)
    for _ in range(120):
        bodies, brains = parts_of(search)
        search.tell(fitness := bodies.clip(max=1) - np.abs(brains - 4 * bodies.clip(max=1)))
    assert (fitness.max() > 0.5) == protection


def test_a_child_changes_one_part_and_is_young_only_if_its_body_is_new():
    search = search_of(protected_rate=0.5)
    bodies, brains = parts_of(search)
    search.tell(brains)
    new_body, new_brain = (
        now != before[search.parents] for now, before in zip(parts_of(search), (bodies, brains), strict=True)
    )
    assert new_body.any() and new_brain.any() and not (new_body & new_brain).any()
    assert (~new_body & ~new_brain).sum() > 6 and (search.state()["ages"] == ~new_body).all()


def test_brains_are_crossed_only_between_genomes_that_have_the_same_body():
    settings = ProtectionSettings(population=30, protected="body", protected_rate=0, crossover=1, survival=0.4)
    search = ProtectedSearch(settings, Parts({"body": Level(), "brain": Weights(20, 1e-9)}), 0, lambda part: part.texts)
    genomes = search.ask()
    genes = [{"body": one % 2, "brain": np.full(20, one + 1.0)} for one in range(30)]
    search.inherit(type(genomes).join([genomes.take([0]).with_genes(own) for own in genes]))
    search.tell(np.arange(30.0))
    parts = search.ask().parts
    donors = [set(np.rint(brain - 1).astype(int)) for brain in parts["brain"].weights]
    assert max(map(len, donors)) == 2
    assert all({donor % 2 for donor in own} == {parts["body"][one]} for one, own in enumerate(donors))


@pytest.mark.parametrize("rate", [0.8, 1])
def test_after_protected_until_no_body_is_new_and_youth_saves_none(rate):
    search = search_of(protected_rate=rate, protected_until=4)
    for generation in range(1, 7):
        bodies, _ = parts_of(search)
        search.tell(-bodies - np.arange(30) / 100)
        assert (parts_of(search)[0] != bodies[search.parents]).any() == (generation < 4)
        assert generation < 4 or set(search.parents) == set(np.argsort(bodies, kind="stable")[:6])


class Layered(GeneticAgent):
    Settings = ProtectionSettings

    def variation(self):
        return Parts({"body": Level(), "brain": Weights(2)})

    def network(self, genome):
        return lambda inputs: [np.tanh(genome["body"] + inputs @ genome["brain"]) ** 2]


def test_a_plug_in_can_protect_any_of_its_parts():
    check_agent(Layered, "Toy-v0", {"population": 8, "protected": "body"})
    with pytest.raises(InputError, match="Did you mean 'body'"):
        phenogym.Population(Layered, "Toy-v0", settings={"protected": "bodie"})
