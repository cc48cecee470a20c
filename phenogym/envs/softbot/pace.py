"""When a body is so slow that the rest of its trial need not be simulated."""


def is_hopeless(earned: float, cycles: int, all_cycles: float, hope: float) -> bool:
    """Whether a body that has `earned` that much in its first whole `cycles` is far behind the pace to `hope`.

    A gait takes a while to settle, so one cycle is allowed for that.
    """
    return hope > 0 and 0 < cycles < all_cycles and earned * all_cycles / cycles < hope * cycles / (cycles + 1)
