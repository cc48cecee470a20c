"""Against a real scheduler and workers, on this machine."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager

import distributed
import numpy as np
import psutil
import pytest

import phenogym
from phenogym.workers import pool
from tests.helpers import MAZE, NOISY, cli, wait_until

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
RUN = {"generations": 4, "population": 40, "env_kwargs": NOISY, "early_stop": False, "report": False}


@contextmanager
def dask(*arguments, cwd):
    command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
    command += ["--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen(command, cwd=cwd, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def cluster_of(count, folder):
    with ExitStack() as stack:
        file = folder / "scheduler.json"
        processes = [stack.enter_context(dask("scheduler", "--port", "0", "--scheduler-file", file, cwd=folder))]
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        for _ in range(count):
            processes.append(stack.enter_context(dask("worker", address, "--nthreads", "1", "--no-nanny", cwd=folder)))
        with distributed.Client(address, set_as_default=False) as client:
            wait_until(lambda: len(client.nthreads()) == count)
        yield address, processes


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with cluster_of(2, tmp_path_factory.mktemp("dask")) as started:
        yield started


def test_evaluation_runs_in_the_workers(cluster):
    address, (_, *workers) = cluster
    pids = {worker.pid for worker in workers}
    arguments = {"env_id": MAZE, "episodes": 6, "env_kwargs": NOISY}
    there = phenogym.evaluate(lambda _: [0, os.getpid() in pids, 0], scheduler=address, **arguments)
    assert there.returns.tolist() == phenogym.evaluate(lambda _: [0, 1, 0], **arguments).returns.tolist()
    with pytest.raises(phenogym.EvaluationError, match=r"(?s)seed \d.*ZeroDivisionError"):
        phenogym.evaluate(lambda _: 1 / 0, scheduler=address, **arguments)


def test_a_fitness_function_runs_there_as_here(cluster, tmp_path):
    address, (_, *workers) = cluster
    pids = {worker.pid for worker in workers}

    def evolved(name, bonus, **where):
        def fitness(net):
            return net([[0, 1], [1, 0]]).std() + bonus()

        return phenogym.evolve(fitness, 2, 1, generations=3, out=tmp_path / name, report=False, **where).history

    assert evolved("there", lambda: os.getpid() in pids, scheduler=address) == evolved("here", lambda: 1)


def test_a_comparison_runs_there_as_here(cluster, tmp_path):
    arguments = [
        "--env",
        "tests.helpers:Toy-v0",
        "--agent",
        "neat",
        "--seeds",
        2,
        "--steps",
        1000,
        "--set",
        "population=10",
    ]
    there = cli("compare", *arguments, "--scheduler", cluster[0], cwd=tmp_path).stdout
    here = phenogym.compare("neat", "Toy-v0", seeds=2, steps=1000, settings={"population": 10}, out=tmp_path / "here")
    assert f"neat: {here.results['envs']['Toy-v0']['agents']['neat']['mean']['value']:.5g} over 2 runs" in there


def test_another_version_is_named(cluster, monkeypatch):
    monkeypatch.setattr(phenogym, "__version__", "99")
    pool.versions.cache_clear()
    try:
        with pytest.raises(phenogym.InputError, match=r"scheduler has phenogym .*, but this process has 99"):
            phenogym.evaluate(lambda _: 0, "CartPole-v1", scheduler=cluster[0])
        with (
            distributed.Client(cluster[0], set_as_default=False) as client,
            pytest.raises(phenogym.InputError, match="worker has phenogym"),
        ):
            phenogym.evaluate(lambda _: 0, "CartPole-v1", executor=client.get_executor())
    finally:
        pool.versions.cache_clear()


def test_the_history_is_the_local_one_even_if_a_worker_is_killed_at_work(cluster, tmp_path):
    address, (_, victim, _) = cluster

    def arm(progress):
        """From now on, the victim dies inside its next job."""
        if progress.record["generation"] == 2:
            with distributed.Client(address, set_as_default=False) as client:
                client.run(die_at_work, victim.pid)

    local = phenogym.train(MAZE, "hyperneat", out=tmp_path / "local", **RUN)
    remote = phenogym.train(MAZE, "hyperneat", out=tmp_path / "remote", scheduler=address, callback=arm, **RUN)
    assert remote.history == local.history and remote.test.returns.tolist() == local.test.returns.tolist()
    assert victim.wait(5) == -9


def die_at_work(pid):
    from phenogym.evaluation import rollout

    if os.getpid() == pid:
        rollout._play = lambda *_: psutil.Process().kill()


def test_a_lost_scheduler_is_an_error_and_the_run_resumes(cluster, tmp_path):
    address, (scheduler, *_) = cluster
    with pytest.raises(phenogym.EvaluationError, match="resume"):
        phenogym.train(MAZE, out=tmp_path, scheduler=address, callback=lambda _: scheduler.kill(), **RUN)
    assert len(phenogym.resume(tmp_path, report=False).history) == 4


def test_an_unreachable_or_empty_cluster_is_refused_soon(tmp_path, monkeypatch):
    monkeypatch.setattr("phenogym.workers.cluster.PATIENCE", 0.5)
    with cluster_of(0, tmp_path) as (address, _), socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for target, message in ((address, "no workers"), (f"127.0.0.1:{closed.getsockname()[1]}", "Cannot reach")):
            with pytest.raises(phenogym.InputError, match=message):
                phenogym.evaluate(lambda _: 0, "CartPole-v1", scheduler=target)


def test_a_client_with_threads_and_no_workers_yet_gives_the_local_scores(monkeypatch, caplog):
    class Seeding:
        def reset(self, seed=None):
            np.random.seed(seed)  # noqa: NPY002

        def act(self, observation):
            time.sleep(0.001)
            return np.random.randint(2)  # noqa: NPY002

    def add_a_worker():
        wait_until(lambda: "is waiting" in caplog.text)
        local.scale(1)

    monkeypatch.setattr("phenogym.workers.cluster.PATIENCE", 0.2)
    place = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=0, threads_per_worker=4, processes=False, **place) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        threading.Thread(target=add_a_worker, daemon=True).start()
        by_address = phenogym.evaluate(Seeding(), "CartPole-v1", 8, scheduler=local.scheduler_address)
        by_client = phenogym.evaluate(Seeding(), "CartPole-v1", 8, executor=client)
    here = phenogym.evaluate(Seeding(), "CartPole-v1", 8)
    assert by_address.returns.tolist() == by_client.returns.tolist() == here.returns.tolist()
