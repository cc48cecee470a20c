import json
import sys

import imageio_ffmpeg
import pytest
from PIL import Image

import phenogym
from phenogym.agents import AGENTS
from phenogym.cli import main
from phenogym.envs import environment_ids
from phenogym.envs.softbot import read_vxa
from tests.helpers import MAZE, RACING, cli
from tests.runs.test_files import RUN

OWN_CODE = """
import gymnasium as gym
from tests.helpers import Toy

gym.register("Mine-v0", Toy)

class Ahead:
    def reset(self, seed=None): pass
    def act(self, observation): return [0, 1, 0]
"""


@pytest.fixture
def command(in_tmp, monkeypatch, capsys):
    """Runs the command in this process, and returns what it printed."""

    def run(*arguments, code=0):
        monkeypatch.setattr(sys, "argv", ["phenogym", *map(str, arguments)])
        monkeypatch.setattr(sys, "path", list(sys.path))
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        assert stop.value.code == code, printed
        return printed.err if code else printed.out

    return run


def test_export_writes_a_network_or_a_body_at_any_resolution(command, in_tmp):
    command("export", "zoo:maze-neat", "--out", "a/maze.onnx")
    assert b"next_state" in (in_tmp / "a/maze.onnx").read_bytes()
    command("export", "zoo:softbot-cppn", "--out", "body.vxa", "--env-set", "size=5")
    assert max(read_vxa(in_tmp / "body.vxa").body.shape) == 5
    assert "end in .onnx" in command("export", "zoo:maze-neat", "--out", "maze.stl", code=2)


def test_demo_solves_the_maze_and_says_where_its_files_are(tmp_path):
    output = cli("demo", cwd=tmp_path).stdout
    paths = dict(line.split() for line in output.splitlines()[-3:])
    assert "Solved" in output and "\x1b" not in output and "generation 1/" in output
    assert (tmp_path / paths["Report:"]).stat().st_size > 50_000
    with Image.open(tmp_path / paths["Replay:"]) as replay:
        assert replay.n_frames > 100


def test_list_names_everything_and_explains_every_setting(command):
    listing = command("list")
    assert "zoo:maze-neat" in listing and "novelty" in listing
    for name in (*AGENTS, *environment_ids()):
        assert name in listing
        assert all(
            len(line.strip().split("  ", 1)) == 2 for line in command("list", name).splitlines() if line[:1] == " "
        )


def test_train_resume_evaluate_watch_report(command, in_tmp):
    flags = ("--population", 10, "--set", "add_node=0.5", "--env-set", "sensor_noise=0.1", "--workers", 1)
    assert "generation 2/2" in command("train", MAZE, "neat", "--generations", 2, "--out", "run", *flags)
    assert "after 4 generations" in command("resume", "run", "--generations", 4, "--workers", 1)
    scored = json.loads(command("evaluate", "run", "--json", "--workers", 1))
    assert scored["returns"] == json.loads((in_tmp / "run/result.json").read_text())["test"]["returns"]
    assert scored["std"] > 0
    command("watch", "run/champion.npz", "--out", "videos/a.mp4")
    assert imageio_ffmpeg.count_frames_and_secs(in_tmp / "videos/a.mp4")[0] == scored["lengths"][0] + 1
    (in_tmp / "run/report.html").unlink()
    assert (in_tmp / command("report", "run").strip()).exists()


def test_watch_in_a_window_writes_no_file(command, in_tmp):
    assert "in 3 steps" in command("watch", "zoo:maze-neat", "--window", "--env-set", "max_episode_steps=3")
    assert not list(in_tmp.iterdir())


def test_watch_shows_attention_and_robustness_covers_every_variant(command, in_tmp):
    short = ("zoo:racing-attention", "--env-set", "max_episode_steps=60")
    command("watch", *short)
    with Image.open(in_tmp / "replay.gif") as replay:
        assert replay.size == (600 + 4 + 400, 400)
    printed = command("robustness", *short, "--episodes", 2, "--workers", 1, "--out", "robust")
    header, *rows = (in_tmp / "robust/returns.csv").read_text().splitlines()
    assert len(rows) == 2 and len(header.split(",")) == 6
    assert all(variant in printed for variant in header.split(",")[1:])
    results = phenogym.robustness("zoo:racing-attention", episodes=2, env_kwargs={"max_episode_steps": 60})
    assert list(results) == header.split(",")[1:]
    assert [result.returns[1] for result in results.values()] == pytest.approx(list(map(float, rows[1].split(",")[1:])))
    assert imageio_ffmpeg.count_frames_and_secs(in_tmp / "robust/variants.mp4")[0] == 61
    assert "not an empty folder" in command("robustness", *short, "--out", "robust", code=2)


def test_stored_options_carry_over_to_variants_but_do_not_undo_them(command, in_tmp):
    weights = phenogym.load_policy("zoo:racing-attention").genome.weights
    stored = {"max_episode_steps": 150, "noise": 0}
    phenogym.policy_from_weights(weights, RACING, "attention", env_kwargs=stored).save(in_tmp / "short.npz")
    flags = ("--episodes", 1, "--workers", 1, "--json")
    plain, noisy = (
        json.loads(command("evaluate", "short.npz", "--env", f"phenogym/CarRacing{v}", *flags))
        for v in ("-v0", "Noise-v0")
    )
    assert plain["lengths"] == noisy["lengths"] == [150] and plain["mean"] != noisy["mean"]


def test_own_policy_and_environment_by_module(tmp_path):
    (tmp_path / "mine.py").write_text(OWN_CODE)
    scored = cli("evaluate", "mine:Ahead", "--env", MAZE, "--episodes", 2, "--workers", 2, "--json", cwd=tmp_path)
    assert json.loads(scored.stdout)["lengths"] == [455, 455]
    cli("train", "mine:Mine-v0", "neat", "--generations", 1, "--workers", 1, "--out", "run", cwd=tmp_path)
    assert "--env MODULE:Mine-v0" in cli("resume", "run", cwd=tmp_path, code=2).stderr
    cli("resume", "run", "--generations", 2, "--env", "mine:Mine-v0", "--workers", 1, cwd=tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("train", "HardMaze-v0", "neat"), "Did you mean 'phenogym/HardMaze-v0'"),
        (("train", MAZE, "neat", "--set", "population"), "KEY=VALUE"),
        (("train", MAZE, "neat", "--set", "add_nod=[b]"), "Did you mean 'add_node'"),
        (("resume", "nowhere"), "not a run folder"),
        (("evaluate", "absent.npz"), "no policy file at absent.npz"),
        (("evaluate", "json:lods", "--env", MAZE), "Did you mean 'loads'"),
        (("evaluate", "absent:policy", "--env", MAZE), "Cannot import 'absent'"),
        (("watch", RUN, "--out", "a.avi"), ".gif or .mp4"),
        (("evaluate", "zoo:racing-atention"), "Did you mean 'zoo:racing-attention'"),
        (("robustness", RUN), "has no variants"),
        (("study", "mase"), "Did you mean 'maze'"),
        (("study", "maze", "--budget", "laptp"), "Did you mean 'laptop'"),
    ],
)
def test_mistakes_get_one_line(command, in_tmp, arguments, message):
    error = command(*arguments, code=2)
    assert message in error and error.count("\n") == 1
    assert not list(in_tmp.iterdir())
