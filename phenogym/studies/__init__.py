"""The published comparisons. Each is a file in ``assets/studies``; one runner and one analysis serve them all."""
