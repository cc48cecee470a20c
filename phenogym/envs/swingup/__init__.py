"""A cart that swings a pole up, with inputs that may come in any order and number."""
