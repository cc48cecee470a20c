"""Plain, slow implementations that the compiled kernels are checked and timed against."""
