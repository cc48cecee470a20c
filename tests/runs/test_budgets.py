import json
import time
from functools import cache

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

import phenogym
from tests.experiments.test_comparing import Constant
from tests.helpers import MAZE


def test_a_budget_replaces_the_one_before_whatever_its_unit(tmp_path):
    settings = {"population": 2, "episodes": 1, "validation_episodes": 1, "test_episodes": 1}
    settings |= {"scale_observations": False}
    (tmp_path / "config.toml").write_text("generations = 2")
    arguments = {"config": tmp_path / "config.toml", "settings": settings, "out": tmp_path / "run", "report": False}
    history = phenogym.train("Toy-v0", steps=50, **arguments).history
    assert history[-2]["steps"] < 50 <= history[-1]["steps"] and len(history) > 2
    assert len(phenogym.resume(tmp_path / "run", report=False).history) == len(history)
    assert len(phenogym.resume(tmp_path / "run", generations=20, report=False).history) == 20
    assert len(phenogym.resume(tmp_path / "run", generations=22, steps=1e6, report=False).history) == 22
    with pytest.raises(phenogym.InputError, match="new total"):
        phenogym.resume(tmp_path / "run", steps=50)


def test_cpu_time_counts_the_workers_and_carries_over(tmp_path):
    def seconds():
        return [json.loads(line)["cpu"] for line in (tmp_path / "timings.jsonl").read_text().splitlines()]

    def busy(_):
        raise AssertionError("the budget was spent")

    phenogym.train(MAZE, seconds=0.3, workers=2, early_stop=False, out=tmp_path, report=False)
    assert sum(seconds()[:-1]) < 0.301 and sum(seconds()) > 0.299
    phenogym.resume(tmp_path, seconds=0.29, callback=busy, report=False)
    with pytest.raises(phenogym.InputError, match="cannot be counted"):
        phenogym.resume(tmp_path, scheduler="tcp://127.0.0.1:1")


def test_the_first_call_of_a_network_is_not_charged(tmp_path):
    class Compiled(Constant):
        @staticmethod
        @cache
        def compile():
            end = time.process_time() + 0.5
            while time.process_time() < end:
                pass

        def network(self, genes):
            self.compile()
            return super().network(genes)

    assert len(phenogym.train("Toy-v0", Compiled, seconds=0.25, out=tmp_path, report=False).history) > 1


def test_tensorboard_has_each_generation_once(tmp_path):
    phenogym.train(MAZE, generations=2, population=8, settings={"tensorboard": True}, out=tmp_path, report=False)
    history = phenogym.resume(tmp_path, generations=4, report=False).history
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Tensors("best")
    assert [event.step for event in events] == [record["steps"] for record in history]
    assert [make_ndarray(event.tensor_proto) for event in events] == pytest.approx([line["best"] for line in history])
