site_name: phenogym
site_dir: build/site
use_directory_urls: false
strict: true
theme: { name: readthedocs, highlightjs: false, navigation_depth: 2 }
extra_css: [site.css]
hooks: [manual/hooks.py]
not_in_nav: source/
validation: { omitted_files: warn, anchors: warn, unrecognized_links: warn }
nav:
  - index.md
  - Start here: [first-steps.md, notebooks.md, breeding.md, from-neat-python.md, from-sb3.md, glossary.md]
  - How to:
      [training.md, evaluating.md, evolving.md, tables.md, models.md, genomes.md,
       gradients.md, robustness.md, comparing.md, benchmark.md, your-study.md,
       gymnasium.md, your-env.md, your-agent.md, baselines.md, clusters.md]
  - Agents: [agents.md, transformers.md, searches.md, zoo.md]
  - Beyond policies: [prescription.md, cells.md, architectures.md, merging.md]
  - Environments:
      [environments/README.md, environments/maze.md, environments/random-maze.md,
       environments/boxes.md, environments/checkers.md,
       environments/picture.md, environments/foraging.md, environments/conditioning.md, environments/quadruped.md,
       environments/legged.md, environments/swingup.md, environments/pandemic.md,
       environments/softbot-design.md, environments/softbot-walk.md, environments/softbot-courses.md,
       voxels.md, environments/racing.md,
       environments/doom.md, environments/atari.md]
  - Results:
      [results/README.md, results/maze.md, results/novelty.md, results/generalisation.md, results/boxes.md, results/checkers.md,
       results/attention.md, results/attention-doom.md,
       results/foraging.md, results/conditioning.md, results/gaits.md, results/regularity.md,
       results/saturation.md,
       results/damage.md, results/damage-hexapod.md, results/encodings.md,
       results/softbots.md, results/codesign.md,
       results/dppn.md, results/digits.md,
       results/swingup.md, results/velocities.md, results/prescription.md, results/cells.md,
       results/architectures.md, results/nasbench.md, results/merging.md,
       results/atari.md, results/baselines.md, results/classics.md, performance.md]
  - Reference:
      [reference/python.md, reference/settings.md, reference/options.md, reference/commands.md, reference/files.md,
       files.md]
  - The project: [architecture.md, contributing.md, CHANGELOG.md]
