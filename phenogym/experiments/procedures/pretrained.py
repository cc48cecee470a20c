"""An arm that plays a policy of the zoo. Each of its seeds is one episode."""

import json
from typing import Any

import numpy as np

from phenogym.experiments.declaration import Arm, Budget, Probe, Study
from phenogym.experiments.probes import check_probes, measure, probes_of, shares
from phenogym.experiments.procedures.base import Procedure
from phenogym.experiments.replicates import Replicate, Row
from phenogym.policies.loading import load_policy
from phenogym.policies.starts import Start
from phenogym.storage.files import write_text
from phenogym.tasks.task import Task
from phenogym.version import __version__


class Pretrained(Procedure):
    rows_are_episodes = True

    def takes(self, arm: Arm) -> bool:
        return arm.pretrained

    def seeds(self, study: Study, arm: Arm, budget: Budget) -> int:
        return 1

    def check(self, replicate: Replicate) -> None:
        policy = load_policy(replicate.arm.agent)
        options = policy.env_kwargs | replicate.arm.env_kwargs
        Task.resolve(policy.env_id, options)
        check_probes(replicate.study, replicate.name, policy.env_id, options)

    def run(self, replicate: Replicate) -> list[Row]:
        """Episodes are kept for the same policy and release, and only where no code of the user's plays a part."""
        policy, episodes = load_policy(replicate.arm.agent), replicate.budget.episodes or replicate.budget.seeds
        options, digest = policy.env_kwargs | replicate.arm.env_kwargs, Start.of_policies([policy]).digest
        saved = replicate.out / replicate.name / f"{episodes}-episodes-{digest}-{__version__}.json"
        known, columns = json.loads(saved.read_bytes()) if saved.exists() else {}, dict[str, Any]()
        for name, probe in ({"return": Probe()} | probes_of(replicate.study, replicate.name)).items():
            task = Task.resolve(probe.env or policy.env_id, options | probe.env_kwargs)
            key = json.dumps([task.spec.id, task.options, probe.info], default=str)
            if key not in known or not task.is_ours:
                known[key] = measure(probe, policy, policy.env_id, options, episodes).tolist()
                write_text(saved, json.dumps(known))
            values = {name: known[key]}
            columns |= shares(values, float(np.mean(columns["return"]))) if probe.kept else values
        return [
            replicate.row({"seed": seed} | {name: own[seed] for name, own in columns.items()})
            for seed in range(episodes)
        ]
