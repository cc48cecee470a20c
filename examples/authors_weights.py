"""Play weights in the authors' layout, and save them as a policy file.

    python examples/authors_weights.py WEIGHTS.npz phenogym/CarRacing-v0
    python examples/authors_weights.py WEIGHTS.npz phenogym/SwingUp-v0 --agent sensory-attention --episodes 1000

The file holds one flat array, ``params``. Those of Tang and his colleagues are in google/brain-tokyo-workshop.
"""

import argparse

import numpy as np

import phenogym

PUBLISHED = {"attention": {}, "sensory-attention": {"key_size": 32}}  # where our preset has other sizes

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("weights")
parser.add_argument("env")
parser.add_argument("--agent", default="attention", choices=PUBLISHED)
parser.add_argument("--episodes", type=int, default=20)
parser.add_argument("--out", default="authors.npz")
arguments = parser.parse_args()

with np.load(arguments.weights) as file:
    policy = phenogym.policy_from_weights(
        file["params"], arguments.env, arguments.agent, settings=PUBLISHED[arguments.agent]
    )
policy.save(arguments.out)
result = phenogym.evaluate(policy, arguments.env, episodes=arguments.episodes, workers=2)
print(f"mean {result.mean:.0f} ± {result.std:.0f}, median {np.median(result.returns):.0f}; saved {arguments.out}")
