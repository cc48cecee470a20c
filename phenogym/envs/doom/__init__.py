"""ViZDoom's take_cover, set up and perturbed as in Tang, Nguyen and Ha (2020)."""
