"""The experiments that read no digits. `procedures/experimenting.py` lists them all."""
