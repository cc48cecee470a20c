"""Files. `migrations` is the only module that knows of older formats."""
