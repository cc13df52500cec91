"""Turns single parameters into the plain values that the core takes. The core checks ranges."""

import sys
from collections.abc import Sequence
from numbers import Integral, Real

import numpy as np

from graftwood import _core

PRECOMPUTED = "precomputed"

_FLAGS = (bool, np.bool_)

# What SciPy, scikit-learn and genieclust call the same metrics.
_METRIC_ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan"}
_METRICS = (*_core.METRICS, PRECOMPUTED)


def integer(name: str, value: object) -> int:
    # Asking an abstract class takes longer than searching ten rows.
    if type(value) is not int and (isinstance(value, bool) or not isinstance(value, Integral)):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    return int(value)


def count(name: str, value: object) -> int:
    number = integer(name, value)
    if abs(number) > sys.maxsize:
        raise ValueError(f"{name} is {number}, but an input has 1 to {_core.MAX_ROWS} rows")
    _core.require_count(name, number)
    return number


def optional_count(name: str, value: object) -> int | None:
    return None if value is None else count(name, value)


def real(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    return float(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, _FLAGS):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def choice(name: str, value: object, choices: Sequence[str]) -> str:
    if isinstance(value, str) and value in choices:
        return str(value)
    error = ValueError if isinstance(value, str) else TypeError
    raise error(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def metric(value: object) -> str:
    known_as = _METRIC_ALIASES.get(value, value) if isinstance(value, str) else value
    return choice("metric", known_as, _METRICS)


def exact(value: object) -> bool | None:
    """None stands for "auto"."""
    if isinstance(value, _FLAGS):
        return bool(value)
    if isinstance(value, str) and value == "auto":
        return None
    raise ValueError(f'exact must be True, False or "auto", not {value!r}')
