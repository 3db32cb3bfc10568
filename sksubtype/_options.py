"""Checks of parameters, with messages that say what is allowed."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def check_number(
    name: str,
    value: Any,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    whole: bool = False,
    optional: bool = False,
) -> None:
    """Raise unless ``low <= value <= high``, or `value` is ``None`` and that is allowed."""
    if value is None and optional:
        return
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high):
        span = f"from {low:g} to {high:g}" if high < math.inf else f"of at least {low:g}"
        kind = "a whole number" if whole else "a number"
        wanted = kind if (low, high) == (-math.inf, math.inf) else f"{kind} {span}"
        raise ValueError(f"{name} must be {wanted}{', or None' * optional}; got {value!r}.")
