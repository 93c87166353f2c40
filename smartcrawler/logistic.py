"""The logistic function."""

import math


def logistic(logit: float) -> float:
    """The probability for these log odds. It cannot overflow."""
    return 0.5 + 0.5 * math.tanh(logit / 2)
