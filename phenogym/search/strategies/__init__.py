"""Evolution strategies: each samples a generation around a mean, and moves the mean toward the best samples."""
