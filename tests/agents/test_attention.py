import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from numba import njit
from scipy.special import softmax

import phenogym
from phenogym import InputError, policy_from_weights
from phenogym.agents import agent_type
from phenogym.agents.attention import voting
from phenogym.agents.attention.merging import Groups, merge
from phenogym.genomes.vectors import Vectors
from phenogym.interface import Interface
from phenogym.networks.layers.patches import Patches
from phenogym.reports.highlights import attended
from phenogym.tasks.task import Task
from tests.helpers import DOOM, MAZE, RACING, config_for, make_agent
from tests.references import attention as reference

rng = np.random.default_rng(0)


def frames(env_id=RACING, count=6):
    with gym.make(env_id) as env:
        env.reset(seed=0)
        return [env.step([0.1, 0.3, 0])[0] for _ in range(15 * count)][::15]


def random_policy(name, env_id=RACING, scale=0.2, **settings):
    weights = np.random.default_rng(1).normal(0, scale, make_agent(name, env_id, **settings).size)
    return weights, policy_from_weights(weights, env_id, name, settings=settings)


def test_the_published_parameter_counts():
    assert policy_from_weights(np.zeros(3667), RACING, "attention").act(frames()[0]).tolist() == [0, 0.5, 0.5]
    for bias, action in ((0.36, 2), (-0.36, 1), (0.34, 0)):  # tanh(0.34) is just under a third
        weights = np.zeros(3633)
        weights[-17] = bias
        assert policy_from_weights(weights, DOOM, "attention").act(frames()[0]) == action
    with pytest.raises(InputError, match="must be 3,633 finite weights"):
        policy_from_weights(np.zeros(3667), DOOM, "attention")
    with pytest.raises(InputError, match="not a vector"):
        policy_from_weights(np.zeros(3), MAZE, "neat")


@pytest.mark.parametrize("scale", [0.1, 1.0])
@pytest.mark.parametrize(
    ("image", "side", "stride", "top"),
    [
        (frames()[4], 7, 4, 10),
        (frames("phenogym/CarRacingNoise-v0")[4], 7, 4, 20),
        (rng.integers(0, 256, (41, 30, 4), np.uint8), 5, 3, 1),
        (rng.random((17, 50), np.float32), 2, 5, 40),
    ],
    ids=["flat", "noisy", "odd", "grey"],
)
def test_the_kept_patches_have_the_most_votes_of_the_reference(image, side, stride, top, scale):
    space = spaces.Box(0, 255, image.shape, image.dtype)
    kind = agent_type("attention")
    agent = kind(kind.Settings(patch_size=side, patch_stride=stride, top_k=top), Interface(space, spaces.Discrete(2)))
    for weights in np.random.default_rng(2).normal(0, scale, (4, agent.size)).astype(np.float32):
        votes = reference.votes(reference.Reader(weights), np.atleast_3d(image) * agent.pixel_scale, side, stride)
        row, column = (agent.highlights(Vectors(weights[None]), image)[:, :2] // stride).T
        kept = row * agent.selection.patches.grid[1] + column
        assert len(set(kept)) == top
        np.testing.assert_allclose(votes[kept], np.sort(votes)[::-1][:top], rtol=1e-3, atol=1e-6)


def test_channels_may_come_first():
    kind, image = agent_type("attention"), frames()[4]
    boxes = []
    for pixels in (image, image.transpose(2, 0, 1)):
        agent = kind(kind.Settings(), Interface(spaces.Box(0, 255, pixels.shape, np.uint8), spaces.Discrete(2)))
        boxes.append(agent.highlights(Vectors(np.sin(np.arange(agent.size, dtype=np.float32))[None]), pixels))
    np.testing.assert_array_equal(*boxes)


def test_ties_go_to_the_first_patches():
    _, policy = random_policy("attention")
    boxes = policy.agent.highlights(policy.genome, np.full((96, 96, 3), 77, np.uint8))
    assert boxes.tolist() == [[0, 4 * n, 7, 4 * n + 7] for n in range(10)]


@pytest.mark.parametrize("controller", ["lstm", "rnn", "mlp"])
def test_the_whole_agent_matches_the_reference(controller):
    weights, policy = random_policy("attention", controller=controller)
    state = (np.zeros(16), np.zeros(16))
    for image in frames("phenogym/CarRacingNoise-v0"):
        take = reference.Reader(weights)
        kept = np.argsort(-reference.votes(take, image / 255), kind="stable")[:10]
        y, state = reference.control(take, controller, (4 * np.stack(divmod(kept, 23), 1) + 3).ravel() / 96, state, 3)
        np.testing.assert_allclose(policy.act(image), [y[0], (y[1] + 1) / 2, (y[2] + 1) / 2], atol=1e-5)


@pytest.mark.parametrize("name", ["mlp", "rnn", "lstm"])
def test_fixed_networks_match_the_reference(name):
    weights, policy = random_policy(name, MAZE, 0.5, hidden=21)
    state = (np.zeros(21), np.zeros(21))
    for observation in np.random.default_rng(3).random((5, 9)):
        y, state = reference.control(reference.Reader(weights), name, observation, state, 3)
        np.testing.assert_allclose(policy.act(observation), (y + 1) / 2, atol=1e-5)


def test_the_cnn_matches_the_reference():
    weights, policy = random_policy("cnn", scale=0.08)
    take, image = reference.Reader(weights), frames()[4]
    features = reference.convolve(take, reference.convolve(take, image / 255, 7, 4), 5, 3)
    y, _ = reference.control(take, "mlp", features.ravel(), (np.zeros(16), None), 3)
    np.testing.assert_allclose(policy.act(image), [y[0], (y[1] + 1) / 2, (y[2] + 1) / 2], atol=1e-5)


@pytest.mark.parametrize("controller", ["lstm", "mlp"])
def test_coarse_genomes_rank_by_one_filter_and_see_only_the_mean_position(controller):
    agent = make_agent("attention", RACING, coarse=True, controller=controller)
    genome, image = agent.search(0).ask().take([0]), frames("phenogym/CarRacingNoise-v0")[3]
    assert genome.weights.shape == (1, agent.size)
    responses = reference.patches_of(image / 255, 7, 4).reshape(529, -1) @ genome.weights[0, 596 : 596 + 147]
    assert (agent.highlights(genome, image)[:, :2] // 4 @ (23, 1)).tolist() == np.argsort(-responses)[:10].tolist()
    hidden = agent.networks(genome).stages[1]
    hidden.reset(np.zeros(3, np.int64))
    positions = np.array([[0.5, 0.5] * 10, [0.2, 0.9, 0.8, 0.1] * 5, [0.5, 0.9] * 10], np.float32)
    same, mirrored, moved = hidden.activate(np.arange(3), positions)
    assert np.abs(same - mirrored).max() < 1e-5 < np.abs(same - moved).max()


@pytest.mark.parametrize("name", ["attention", "cnn"])
def test_a_held_action_is_that_of_a_network_which_sees_only_every_third_frame(name):
    (_, held), (_, plain), images = random_policy(name, repeat=3), random_policy(name), frames(count=8)
    expected = np.repeat([plain.act(image) for image in images[::3]], 3, axis=0)[:8]
    for _ in range(2):
        held.reset()
        np.testing.assert_array_equal([held.act(image) for image in images], expected)
    assert len(np.unique(expected, axis=0)) == 3


@pytest.mark.parametrize("search", ["openai-es", "ars", "sep-cma"])
def test_sigma_decays_and_is_saved(search):
    plain, decaying, again = (
        make_agent("mlp", search=search, sigma_decay=decay, population=8).search(0) for decay in (1, 0.5, 0.5)
    )
    assert decaying.tell(np.arange(8.0))["sigma"] == plain.tell(np.arange(8.0))["sigma"] / 2
    again.restore(decaying.state())
    np.testing.assert_array_equal(again.ask().weights, decaying.ask().weights)


@pytest.mark.parametrize("search", ["cma", "openai-es"])
def test_the_strategy_goes_on_from_the_best_of_its_starts_across_a_checkpoint(search):
    agent = make_agent("mlp", search=search, starts=3, start_generations=2, population=8, hidden=2)
    several, first = agent.search(0), agent.search(0).centre().weights
    for generation, level in enumerate((50, 0, 0, 9, 50, 3)):  # only a start's second half counts
        if generation == 3:
            alone = agent.with_settings({"starts": 1}).search(0)
            alone.restore(several.state())
            alone.tell(level + np.arange(8.0))
        assert (several.centre().weights == first).all() == (generation % 2 == 0)
        several.tell(level + np.arange(8.0))
        state, several = several.state(), agent.search(0)
        several.restore(state)
    np.testing.assert_array_equal(several.centre().weights, alone.centre().weights)


@pytest.mark.parametrize("controller", [{"controller": "lstm"}, {"controller": "rnn"}, {"hidden": 0}])
def test_a_mirrored_policy_turns_its_output_with_the_image(controller):
    agent = make_agent("attention", RACING, coarse=True, coarse_units=3, mirror="policy", sigma=1, **controller)
    genome = agent.search(0).ask().take([0])
    key = genome.weights[0, 596 : 596 + 147].reshape(7, 7, 3)
    np.testing.assert_allclose(key, key[:, ::-1], atol=1e-7)
    stages = agent.networks(genome).stages[1:]
    for stage in stages:
        stage.reset(np.zeros(2, np.int64))
    for positions in np.random.default_rng(0).random((4, 10, 2), np.float32):
        values = np.array([positions, positions * (1, -1) + (0, 1)], np.float32).reshape(2, 20)
        for stage in stages:
            values = stage.activate(np.arange(2), values)
            assert np.count_nonzero(np.abs(values[0]) > 1e-6) == 3
        np.testing.assert_allclose(values[0], 1 - values[1], atol=1e-5)
        assert np.abs(values - 0.5).max() > 1e-3


def test_a_settled_mean_takes_a_quarter_of_the_step():
    steps = []
    for settle_after in (0, 2):
        search = make_agent("mlp", settle_after=settle_after, population=8).search(0)
        centres = []
        for _ in range(3):
            search.tell(np.arange(8.0))
            centres.append(search.centre().weights)
        steps.append(np.diff(centres, axis=0))
    np.testing.assert_array_equal(steps[1][0], steps[0][0])
    np.testing.assert_allclose(steps[1][1], steps[0][1] / 4, atol=1e-6)


def test_scouting_starts_the_strategy_from_the_best_fresh_network():
    search = make_agent("mlp", scouting=1, population=8).search(0)
    first = search.ask()
    search.tell(np.array([0, 1, np.nan, 5, 2, 0, 0, 0]))
    np.testing.assert_array_equal(search.centre().weights, first.take([3]).weights)
    assert np.std(search.ask().weights - first.weights[3]) == pytest.approx(0.1, rel=0.1)


@pytest.mark.parametrize(
    ("agent", "settings", "message"),
    [
        ("cnn", {"search": "cma"}, r'needs 1\.3 GB.*"sep-cma"'),
        ("attention", {"search": "lm-ma", "population": 2000}, "smaller population"),
        ("attention", {"search": "openai-es", "population": 7}, "must be even"),
        ("mlp", {"population": 1000}, "population would hold"),
        ("attention", {"patch_size": 97}, "does not fit"),
        ("attention", {"top_k": 600}, "529 patches"),
        ("attention", {"signed_choice": True}, "Discrete"),
    ],
)
def test_what_cannot_work_is_refused_at_once(tmp_path, agent, settings, message):
    with pytest.raises(InputError, match=message):
        phenogym.train(RACING, agent, settings=settings, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_the_picture_of_attention_marks_the_kept_patches_alone():
    policy = phenogym.load_policy("zoo:racing-attention")
    image = np.random.default_rng(0).integers(0, 200, (96, 96, 3), np.uint8)
    marked = np.zeros((96, 96), bool)
    for top, left, bottom, right in policy.agent.highlights(policy.genome, image):
        marked[top:bottom, left:right] = True
    assert ((attended(policy, image, 96) != image).any(axis=2) == marked).all()


@pytest.mark.parametrize("spread", [0.1, 3, 30, 1e4])
@pytest.mark.parametrize("unanimous", [False, True])
def test_moderate_and_extreme_scores_give_the_votes_of_a_softmax(spread, unanimous):
    queries, keys = np.random.default_rng(0).normal(0, spread**0.5, (2, 4, 37)).astype(np.float32)
    queries = np.repeat(queries[:, :1], 37, axis=1) if unanimous else queries
    work, counts = np.zeros((voting.ROWS, 48), np.float32), np.arange(1, 38)
    work[: voting.COUNT] = np.vstack([queries, keys])[:, np.arange(48) % 37]
    work[voting.COUNT, :37] = counts
    voting.vote(work, 37, 0.5)
    votes, shares = work[voting.VOTES, :37], softmax(0.5 * queries.T.astype(float) @ keys + np.log(counts), axis=1)
    np.testing.assert_allclose(votes * counts.sum() / (votes @ counts), counts @ shares / counts, rtol=1e-4, atol=1e-12)


@pytest.mark.parametrize(
    ("image", "side", "stride"),
    [(frames()[4], 7, 4), (frames()[4].astype(np.float32), 4, 4), (np.eye(30, dtype=np.uint8)[..., None], 9, 1)],
)
def test_patches_share_a_group_just_when_they_are_equal(image, side, stride):
    patches = Patches(image.shape, side, stride)
    groups = Groups.room_for(patches, image.itemsize)
    count = njit(lambda *arguments: merge(*arguments))(image.ravel().view(np.uint8), groups)
    flat = reference.patches_of(image, side, stride).reshape(patches.count, -1)
    _, firsts, sizes = np.unique(flat, axis=0, return_index=True, return_counts=True)
    assert groups.firsts[:count].tolist() == sorted(firsts) and count < patches.count
    assert groups.sizes[:count].tolist() == sizes[firsts.argsort()].tolist()
    assert (flat[groups.firsts[groups.group_of]] == flat).all()


def test_the_presets_step_sizes_give_way_to_a_search_over_every_weight():
    task = Task.resolve("phenogym/CarRacing-v0")
    coarse, fine = (config_for(task, "attention", own).settings for own in ({"coarse": True}, {"coarse": False}))
    assert (coarse.sigma, fine.sigma, fine.starts) == (0.5, 0.05, 1)
