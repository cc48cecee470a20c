"""A compiled stand-in for Gymnasium's CarRacing-v3, and the perturbations of Tang, Nguyen and Ha (2020)."""
