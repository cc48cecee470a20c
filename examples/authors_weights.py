"""Play AttentionAgent weights in the authors' layout, and save them as a policy file.

    python examples/authors_weights.py WEIGHTS.npz phenogym/CarRacing-v0

The file holds one flat array, ``params``. Those of Tang, Nguyen and Ha are in google/brain-tokyo-workshop.
"""

import argparse

import numpy as np

import phenogym

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("weights")
parser.add_argument("env")
parser.add_argument("--episodes", type=int, default=20)
parser.add_argument("--out", default="authors.npz")
arguments = parser.parse_args()

with np.load(arguments.weights) as file:
    policy = phenogym.policy_from_weights(file["params"], arguments.env, "attention")
policy.save(arguments.out)
result = phenogym.evaluate(policy, arguments.env, episodes=arguments.episodes, workers=2)
print(f"mean {result.mean:.0f} ± {result.std:.0f}, median {np.median(result.returns):.0f}; saved {arguments.out}")
