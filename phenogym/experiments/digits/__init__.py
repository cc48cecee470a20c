"""Indirect encodings that learn handwritten digits by gradient descent. The manual page is ``docs/gradients.md``."""

EXPERIMENTS = {
    "hypernetwork-convnet": "convnets:with_hypernetwork",
    "direct-convnet": "convnets:directly",
    "dppn-autoencoder": "autoencoders:with_dppn",
    "direct-autoencoder": "autoencoders:directly",
    "mean-digit": "autoencoders:mean_digit",
}
"""What a study's arm may name. Each takes the digits, settings, a seed and a folder, and returns its measures."""
