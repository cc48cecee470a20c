"""When a body is so slow that the rest of its trial need not be simulated."""

GRACE = 2  # cycles. Many a fast body first has to tip over, or to turn


def is_hopeless(earned: float, cycles: int, all_cycles: float, hope: float) -> bool:
    """Whether a body that has `earned` that much in its first whole `cycles` is far behind the pace to `hope`.

    After the grace, one more cycle is allowed for its gait to settle.
    """
    cycles, all_cycles = cycles - GRACE, all_cycles - GRACE
    return hope > 0 and 0 < cycles < all_cycles and earned * all_cycles / cycles < hope * cycles / (cycles + 1)
