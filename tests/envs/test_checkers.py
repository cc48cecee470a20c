import gymnasium as gym
import numpy as np
import pytest

import phenogym
from phenogym.envs.checkers import game, rules, search
from tests.helpers import CHECKERS
from tests.references import checkers as plain


def successors(position, side):
    moves = np.zeros((rules.MOST_MOVES, 3), np.int64)
    return moves[: rules.successors(position, side, moves, np.zeros((rules.MOST_MOVES, 4), np.int64))]


def pieces(board):
    worths = {0.5: 1, 0.75: 2, -0.5: -1, -0.75: -2}
    return {place: worths[worth] for place, worth in np.ndenumerate(board) if worth}


def as_plain(position):
    game.show(position, board := np.zeros((8, 8), np.float32))
    return pieces(board)


def scattered(seed):
    """Any pieces, but no man on the row that would have crowned it."""
    kinds = np.random.default_rng(seed).choice([0, 1, 2, -1, -2], 32, p=[0.6, 0.1, 0.1, 0.1, 0.1])
    kinds[28:][kinds[28:] == 1], kinds[:4][kinds[:4] == -1] = 2, -2
    return np.array([(1 << rules.BITS[chosen]).sum() for chosen in (kinds > 0, kinds < 0, abs(kinds) == 2)])


def test_perft():
    positions, counts = [rules.START], []
    for ply in range(7):
        positions = np.concatenate([successors(position, ply % 2) for position in positions])
        counts.append(len(positions))
    assert counts == [7, 49, 302, 1469, 7361, 36768, 179740]


def test_a_king_jumps_round_a_ring_back_to_its_square():
    def bits(*places):
        return sum(1 << rules.BITS[(row == rules.ROWS) & (column == rules.COLUMNS)][0] for row, column in places)

    position = np.array([bits((6, 3)), bits((5, 2), (5, 4), (3, 2), (3, 4)), bits((6, 3))])
    assert list(map(as_plain, successors(position, 0))) == [{(6, 3): 2}] * 2


def test_moves_are_those_of_the_plain_rules_with_kings_and_long_jumps():
    longest = 0
    for seed in range(400):
        position, side = scattered(seed), seed % 2
        ours, theirs = list(map(as_plain, successors(position, side))), plain.moves(as_plain(position), 1 - 2 * side)
        assert sorted(sorted(board.items()) for board in ours) == sorted(sorted(board.items()) for board in theirs)
        longest = max([longest, *(len(as_plain(position)) - len(board) for board in ours)])
    assert longest >= 3


@pytest.mark.parametrize("depth", [1, 3, 4])
def test_alpha_beta_finds_the_best_and_the_second_best_move_of_minimax(depth):
    def value(board):
        return sum(piece * weights[place] for place, piece in board.items())

    weights, state = np.random.default_rng(0).random((8, 8)).round(1), np.zeros(1, search.SEARCH)[0]
    for position in map(scattered, range(25)):
        values = [plain.minimax(as_plain(after), -1, depth, value, 1) for after in successors(position, 0)]
        barred = -1
        for expected in sorted(values, reverse=True)[:2]:
            search.begin(state, position, 0, depth, barred)
            while search.descend(state):
                search.value_leaf(state, value(as_plain(search.leaf(state))))
            assert state["best"] != barred and values[state["best"]] == pytest.approx(expected)
            barred = state["best"]


def test_a_player_who_follows_the_mask_plays_legal_games():
    env, outcomes = gym.make(CHECKERS, role="player", opponent_depth=1, randomness=0.5), []
    for seed in range(12):
        (board, info), done = env.reset(seed=seed), False
        env.action_space.seed(seed)
        assert env.unwrapped.action_masks().sum() == 7
        while not done:
            before, turn = pieces(board), info["turns"]
            while info["turns"] == turn:
                board, reward, done, _, info = env.step(env.action_space.sample(info["action_mask"]))
                assert not info["illegal"]
            possible = [last for after in plain.moves(before, 1) for last in plain.moves(after, -1) or [after]]
            assert pieces(board) in possible
        outcomes.append(reward)
        assert reward == (1 if info["is_success"] else 0 if plain.moves(pieces(board), 1) else -1)
    assert len(set(outcomes)) > 1


def test_an_illegal_action_loses_the_game():
    env = gym.make(CHECKERS, role="player")
    board, info = env.reset()
    assert not env.step(info["action_mask"].argmax())[4]["illegal"]
    env.reset()
    after, reward, terminated, _, info = env.step(0)
    assert (after == board).all() and (reward, terminated, info["illegal"]) == (-1, True, True)


def test_no_constant_action_wins():
    policies = [lambda _, action=action: action for action in range(128)]
    results = phenogym.evaluate_population(policies, CHECKERS, env_kwargs={"role": "player", "opponent_depth": 1})
    assert {result.mean for result in results} == {-1}


def test_counting_pieces_beats_a_shallow_opponent_and_giving_them_away_loses():
    def play(sign):
        options = {"opponent_depth": 1, "randomness": 0.3}
        return phenogym.evaluate(lambda board: [0.5 + sign * board.sum() / 20], CHECKERS, 4, env_kwargs=options)

    keen, generous = play(1), play(-1)
    assert keen.successes.any() and not generous.successes.any()
    assert (keen.returns > 30_000 + 16_000).tolist() == keen.successes.tolist()
    assert generous.returns.min() > 100 * (160 - 36) and generous.returns.max() < 100 * 160 < keen.returns.min()


def test_kings_that_only_shuffle_draw():
    env = gym.make(CHECKERS, role="player", opponent_depth=1).unwrapped
    env.reset()
    games = env.simulation._games
    games["positions"][0, 0], games["quiet"] = (1, 1 << 34, 1 | 1 << 34), game.QUIET_PLIES - 4
    env.simulation._play(np.arange(1), np.zeros(1), starting=True)
    assert [env.step(env.action_masks().argmax())[1:3] for _ in range(2)] == [(0, False), (0, True)]


def test_only_the_order_of_values_matters_also_outside_the_space_and_as_bare_numbers():
    values = (lambda board: [0.5 + board.sum() / 32], lambda board: board.sum(), lambda board: [10 + board.sum()])
    results = phenogym.evaluate_population(values, CHECKERS, env_kwargs={"depth": 2, "opponent_depth": 2})
    assert len({(result.mean, result.lengths[0]) for result in results}) == 1
