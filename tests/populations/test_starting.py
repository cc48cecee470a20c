"""`start_from`, and curricula."""

import shutil

import numpy as np
import pytest

import phenogym
from phenogym import InputError, Population, load_policy, resume, train
from phenogym.genomes.base import genome_bytes
from tests.agents.test_contract import FEW, small_run, toy_for
from tests.helpers import ACTING, BOXES, MAZE, NOISY, QUADRUPED, cli, small
from tests.runs.test_evolve import stored
from tests.runs.test_files import FIXTURES

SHORT = {"generations": 2, "population": 12, "report": False, "early_stop": False}


def distinct(population):
    return {b"".join(genome_bytes(member.genome)) for member in population.ask()}


@pytest.mark.parametrize("agent", ACTING)
def test_every_agent_starts_from_its_champion_and_resumes_without_the_source(tmp_path, agent):
    first = small_run(agent, tmp_path / "first", 3, "Toy-v0", env_kwargs=toy_for(agent))
    arguments = {"env_kwargs": toy_for(agent), "settings": FEW | {"seed": 1}, "report": False}
    whole = train("Toy-v0", start_from=first.folder, generations=3, out=tmp_path / "whole", **arguments)
    train("Toy-v0", start_from=first.folder, generations=1, out=tmp_path / "parts", **arguments)
    shutil.rmtree(first.folder)
    assert whole.champion.name == agent and whole.history[0]["champion"] >= first.history[-1]["champion"]
    resume(tmp_path / "parts", generations=3, report=False)
    assert stored(tmp_path / "parts") == stored(tmp_path / "whole")


@pytest.mark.parametrize("agent", ["ppo", "recurrent-ppo", "sac", "dqn"])
def test_a_baseline_learns_on_from_the_champions_weights(tmp_path, agent):
    champion = load_policy(FIXTURES / "format-1" / agent)
    settings = {"learning_rate": 1e-9, "validation_episodes": 1, "test_episodes": 1}
    seen = []
    train(
        champion.env_id, start_from=champion, env_kwargs=champion.env_kwargs, settings=settings, seed=9, generations=1,
        out=tmp_path, report=False, callback=lambda progress: seen.append(progress.population),
    )  # fmt: skip
    with np.load(tmp_path / "checkpoint.npz") as state:
        learned = np.concatenate([state[name].ravel() for name in state if name.startswith("search.weights")])
    acting = champion.genes[2 * champion.agent.observations.size :]
    assert seen == [None] and np.abs(acting[:, None] - learned).min(axis=1).max() < 1e-6


def test_the_zoos_gait_goes_on_under_other_options_from_the_command(tmp_path):
    arguments = ["--generations", 1, "--population", 4, "--workers", 1, "--env-set", "max_episode_steps=150"]
    arguments += ["--env-set", "start_jitter=0"]
    output = cli(
        "train", QUADRUPED, "--start-from", "zoo:quadruped-v1-hyperneat", "--out", "run", *arguments, cwd=tmp_path
    )
    zoos = phenogym.evaluate(
        load_policy("zoo:quadruped-v1-hyperneat"),
        QUADRUPED,
        1,
        env_kwargs={"max_episode_steps": 150, "start_jitter": 0, "engine": "compiled"},
    )
    assert phenogym.load_run(tmp_path / "run").history[0]["best"] >= zoos.mean > 1
    assert "Preset:   Quadruped-v1 [hyperneat]" in output.stdout


@pytest.mark.parametrize("agent", ["neat", "mlp"])
def test_a_whole_population_carries_over_from_a_run_a_file_or_itself(tmp_path, agent):
    run = train(MAZE, agent, out=tmp_path / "run", **SHORT)
    run.population.save(tmp_path / "population.npz")
    for source in (run, run.folder, run.population, tmp_path / "population.npz", list(run.population.ask())):
        assert len(distinct(Population(env=MAZE, start_from=source, seed=1)) & distinct(run.population)) >= 11
    alone = Population(start_from=run.champion, size=30)
    assert genome_bytes(alone.ask()[0].genome) == genome_bytes(run.champion.genome) and len(distinct(alone)) > 20


def test_an_archive_larger_than_the_population_is_carried_over_whole():
    first, rng = Population("mlp", inputs=1, outputs=1, size=4, settings={"map_elites": True}), np.random.default_rng(0)
    for _ in range(8):
        first.tell(rng.random(len(first.ask())), rng.random((4, 2)))
    second, seen = Population(start_from=first), set()
    for _ in range(10):
        seen |= distinct(second)
        second.tell(rng.random(4), rng.random((4, 2)))
    assert len(first.elites) > 10 and {b"".join(genome_bytes(elite.policy.genome)) for elite in first.elites} <= seen


def test_gene_ids_stay_unique_for_champions_of_different_runs():
    growing, rng, sources = {"add_node": 0.6, "add_link": 0.9}, np.random.default_rng(0), []
    for seed in range(3):
        population = Population("neat-recurrent", inputs=3, outputs=2, size=20, seed=seed, settings=growing)
        for _ in range(10):
            population.tell(rng.random(len(population.ask())))
        sources.append(population.ask()[0])
    population, meaning, table = Population(start_from=sources), {}, rng.random((6, 3))
    assert all(
        (member(table) == source(table)).all() for member, source in zip(population.ask(), sources, strict=False)
    )
    for _ in range(15):
        for member in population.ask():
            member.agent.load(member.genome.arrays())  # which checks the order and the references
            for link in member.links:
                assert meaning.setdefault(link.innovation, link[:2]) == link[:2]
        population.tell(rng.random(20))


def test_a_champion_keeps_acting_alike_under_other_settings_or_a_kindred_agent():
    source = load_policy("zoo:maze-es-hyperneat")
    reordered = {"functions": ["relu", *reversed(source.agent.settings.functions)]}
    coarse = load_policy("zoo:doom-attention")
    for start, arguments in ((source, {"settings": reordered}), (coarse, {})):
        member = Population(start_from=start, size=4, **arguments).ask()[0]
        table = np.random.default_rng(0).random((5, *start.agent.interface.observation_space.shape))
        assert (member(table) == start(table)).all()
    assert Population("neat-recurrent", start_from=FIXTURES / "format-1/neat/champion.npz").ask()[0].links
    assert Population("hybrid", start_from=FIXTURES / "format-1/hyperneat").ask()[0].links


def test_a_cppn_starts_a_run_at_another_resolution(tmp_path):
    small_field = train(BOXES, "hyperneat", env_kwargs={"size": 5}, out=tmp_path / "a", **SHORT)
    run = train(BOXES, start_from=small_field.champion, env_kwargs={"size": 7}, out=tmp_path / "b", **SHORT)
    assert run.history[0]["best"] >= phenogym.evaluate(small_field.champion, BOXES, 1, env_kwargs={"size": 7}).mean


@pytest.mark.parametrize(
    ("source", "arguments", "message"),
    [
        ("zoo:quadruped-v1-hyperneat", {}, "Start from one with the same spaces"),
        ("zoo:maze-neat", {"agent": "mlp"}, "another kind of genome"),
        ("zoo:maze-neat", {"agent": "hyperneat"}, "other inputs or outputs"),
        ("zoo:maze-neat", {"agent": "neat"}, "has a cycle"),
        ("zoo:maze-es-hyperneat", {"settings": {"functions": ["step"]}}, "not in functions"),
        (FIXTURES / "format-1/mlp", {"settings": {"hidden": 3}}, "Keep the agent and settings"),
        (FIXTURES / "format-1/mlp", {"agent": "dct", "settings": {"coefficients": 99}}, "another network"),
        ("absent.npz", {}, "no policy file"),
        (lambda observation: 0, {}, "Give a policy of ours"),
        ([], {}, "Give a policy of ours"),
    ],
)
def test_what_does_not_fit_is_refused_before_any_work(tmp_path, source, arguments, message):
    with pytest.raises(InputError, match=message):
        train(MAZE, start_from=source, out=tmp_path / "run", **arguments)
    assert not (tmp_path / "run").exists()


STAGES = [
    {"generations": 2, "env_kwargs": {"reward": "inaction"}},
    {"score": -100, "steps": 10**9, "env_kwargs": {"reward": "constant"}},
]


@pytest.mark.parametrize(
    ("agent", "settings"),
    [("neat", {}), ("mlp", {}), ("ppo", {}), ("sac", {}), ("neat", {"objectives": "size"}), ("hybrid", {"switch": 3})],
)
def test_a_curriculum_changes_the_task_and_resumes_exactly(tmp_path, agent, settings):
    settings = settings | {"curriculum": STAGES}
    whole = small_run(agent, tmp_path / "whole", 5, "Toy-v0", settings=settings)
    assert [line["stage"] for line in whole.history] == [1, 1, 2, 3, 3]
    assert [np.sign(line["champion"]) for line in whole.history[1:3]] == [1, -1] and whole.test.mean == 3
    assert whole.champion.env_kwargs == {"reward": "constant"}
    small_run(agent, tmp_path / "parts", 1, "Toy-v0", settings=settings)
    for generations in range(2, 6):
        resume(tmp_path / "parts", generations=generations, report=False)
    assert stored(tmp_path / "parts") == stored(tmp_path / "whole")


def test_only_the_last_stage_counts_as_solved_and_old_elites_are_scored_again(tmp_path):
    settings = small("mlp") | FEW | {"map_elites": True, "target": 0}
    settings["curriculum"] = [{"generations": 2, "env_kwargs": {"max_episode_steps": 1} | NOISY}]
    run = train(MAZE, "mlp", generations=2, settings=settings, out=tmp_path)
    assert not run.solved and "stage 1 of 2" in (tmp_path / "report.html").read_text()
    later = resume(tmp_path, generations=9, report=False)
    assert later.solved and len(later.history) == 3 and later.elites[0].fitness == later.history[-1]["best"]


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        ({"env_kwargs": {"size": 5}}, "say when this stage begins"),
        ({"generations": 2}, "say what this stage changes"),
        ({"generations": 2, "env_kwargs": {"sise": 5}}, "Stage 2 .*Did you mean 'size'"),
        ({"generations": 2, "env_kwargs": {"size": 5}}, "Keep the spaces the same"),
    ],
)
def test_a_bad_stage_is_refused_before_any_work(tmp_path, stage, message):
    with pytest.raises(InputError, match=message):
        train(BOXES, settings={"curriculum": [stage]}, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
