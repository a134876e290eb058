"""Validation of the numeric arguments of the public array functions."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from facetlift.errors import InputError
from facetlift.stats.arrays import Floats


def checked(name: str, value: ArrayLike, is_valid: Callable[[Floats], ArrayLike], requirement: str) -> Floats:
    """Return `value` as floats, or raise InputError that names `name` and its first invalid element."""
    try:
        numbers = np.asarray(value, dtype=float)
    except TypeError, ValueError:
        raise InputError(f"{name} must be {requirement}, not {value!r}.") from None
    is_invalid = ~np.asarray(is_valid(numbers))
    if is_invalid.any():
        location = f" (at position {np.argmax(is_invalid)})" if numbers.ndim else ""
        raise InputError(f"{name} must be {requirement}, not {numbers[is_invalid].flat[0]:g}{location}.")
    return numbers


def finite(name: str, value: ArrayLike) -> Floats:
    return checked(name, value, np.isfinite, "a finite number")


def positive(name: str, value: ArrayLike) -> Floats:
    return checked(name, value, lambda x: np.isfinite(x) & (x > 0), "a finite number above 0")


def fraction(name: str, value: ArrayLike) -> Floats:
    return checked(name, value, lambda x: (x > 0) & (x < 1), "a fraction between 0 and 1 (0.05 for 5%)")


def broadcast(**arrays: Floats) -> tuple[Floats, ...]:
    """Return `arrays` broadcast to one shape, or raise InputError with their names and shapes."""
    try:
        return tuple(np.broadcast_arrays(*arrays.values()))
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise InputError(f"These shapes do not broadcast together: {shapes}.") from None
