"""Reduces a caller's values to the few plain kinds that `native/values.cpp` takes, without changing any."""

from __future__ import annotations

import math
from collections.abc import Mapping
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Any

# A value of any other kind is a pair of one of these marks and a number. A time and a duration count microseconds.
_INSTANT, _LOCAL_TIME, _DURATION, _ROUNDED = 1, 2, 3, 4
Plain = None | bool | int | float | str | tuple[int, int | float]

_INT64_LIMIT = 2**63
_LOCAL_EPOCH = datetime(1970, 1, 1)
_EPOCH = _LOCAL_EPOCH.replace(tzinfo=timezone.utc)
_MICROSECOND = timedelta(microseconds=1)


class RecordDict(dict[str, Any]):
    """A binding or a verdict. Its handle is for `Checker.drop`, and a pickled copy is a plain dict."""

    __slots__ = ("handle",)
    handle: object

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def plain_values(values: Mapping[str, object]) -> dict[str, Plain]:
    return {str(name): plain_value(name, value) for name, value in dict(values).items()}


def plain_value(name: str, value: object) -> Plain:
    """Raises TypeError, with the name, for a value that no field could hold."""
    if value is None or isinstance(value, (float, str)):
        return value
    if isinstance(value, int):
        return value if -_INT64_LIMIT <= value < _INT64_LIMIT else _from_wide_number(Decimal(value))
    if type(value).__name__ in ("NaTType", "NAType"):
        return None
    if isinstance(value, datetime):
        if value.utcoffset() is None:
            return _LOCAL_TIME, (value - _LOCAL_EPOCH) // _MICROSECOND
        return _INSTANT, (value - _EPOCH) // _MICROSECOND
    if isinstance(value, date):
        return _LOCAL_TIME, (value - _LOCAL_EPOCH.date()) // _MICROSECOND
    if isinstance(value, timedelta):
        return _DURATION, min(max(value // _MICROSECOND, 1 - _INT64_LIMIT), _INT64_LIMIT - 1)
    if isinstance(value, Decimal):
        return None if value.is_nan() else _from_wide_number(value)
    if _is_like_an_array(value):
        return _from_array(name, value)
    raise _wrong_type(name, value)


def _wrong_type(name: str, value: object) -> TypeError:
    return TypeError(f"{name!r} is of the type {type(value).__name__}, and must be a bool, a number, a str, a datetime or None")


def _is_like_an_array(value: object) -> bool:
    return hasattr(value, "dtype") and hasattr(value, "item")


def _from_wide_number(number: Any) -> Plain:
    """The nearest float of such a number may be a 64-bit int though the number is not, so it is marked."""
    nearest = float(number)
    if math.isnan(nearest):
        return None
    if math.isfinite(nearest) and (whole := int(number)) == number and -_INT64_LIMIT <= whole < _INT64_LIMIT:
        return whole
    return _ROUNDED, nearest


def _from_array(name: str, value: Any) -> Plain:
    """For a scalar of NumPy, or an array of one element."""
    item = value.item()
    if type(value).__module__.startswith("numpy.ma") and value.mask.any():
        return None
    if getattr(value.dtype, "kind", None) in ("M", "m") and item is not None:
        return _from_numpy_time(name, value)
    if type(item).__name__ in ("longdouble", "float128"):
        return _from_wide_number(item)
    if _is_like_an_array(item):
        raise _wrong_type(name, item)
    return plain_value(name, item)


def _from_numpy_time(name: str, value: Any) -> Plain:
    """NumPy gives nanoseconds as a bare int, and lets a conversion overflow without an error."""
    unit = "datetime64" if value.dtype.kind == "M" else "timedelta64"
    in_days = value.astype(f"{unit}[D]").item()
    if not isinstance(in_days, (date, timedelta)) or (isinstance(in_days, timedelta) and abs(in_days) > _INT64_LIMIT * _MICROSECOND):
        raise ValueError(f"{name!r} is {value}, which is outside the range of times")
    return plain_value(name, value.astype(f"{unit}[us]").item())
