"""The experiments on handwritten digits. The manual page is ``docs/gradients.md``."""
