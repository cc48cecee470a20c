"""Trained policies under perturbations that they never trained on."""
