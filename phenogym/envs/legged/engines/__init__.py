"""The physics engines. Each takes joint targets and gives poses; all rules lie outside them."""
