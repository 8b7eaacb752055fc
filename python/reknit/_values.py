"""The values that the native module leaves to Python: all but those of JSON."""

import sys
from collections.abc import Mapping, Set
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from os import PathLike, fspath
from typing import Any, Literal

Kind = Literal["value", "time", "digits", "bytes", "unreadable"]

# Writing out more would cost time and memory, and no type holds them.
_MOST_DIGITS = 4096


def is_a(value: object, module: str, name: str) -> bool:
    """Imports nothing, since a module that is not loaded has made no values."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def simplify(value: Any) -> tuple[Kind, object]:
    """Gives what the same value in an Arrow column would."""
    pandas = sys.modules.get("pandas")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return "value", None
    if isinstance(value, date):
        return "time", value.isoformat()
    if isinstance(value, Decimal | int):
        exact = Decimal(value)
        if not exact.is_finite():
            return "value", float("nan")
        if abs(exact.adjusted()) > _MOST_DIGITS:
            return "unreadable", f"the number has more than {_MOST_DIGITS} digits"
        return "digits", f"{exact:f}"
    if isinstance(value, bytes | bytearray | memoryview):
        return "bytes", bytes(value)
    if isinstance(value, time):
        return "value", value.isoformat()
    if isinstance(value, timedelta):
        return "value", value.total_seconds()
    if isinstance(value, Mapping):
        return "value", dict(value)
    if isinstance(value, Set):
        return "value", sorted(value, key=repr)  # The same in every process.
    if isinstance(value, Enum):
        return "value", value.value
    if isinstance(value, PathLike):
        return "value", fspath(value)
    if is_a(value, "uuid", "UUID"):
        return "value", str(value)
    if is_a(value, "numpy.ma.core", "MaskedConstant"):
        return "value", None
    if is_a(value, "numpy", "ndarray"):
        return "value", list(value) if value.ndim else value[()]
    if is_a(value, "numpy", "generic"):
        return _simplify_numpy(value)
    return "unreadable", f"a value of the type {type(value).__name__} is not read"


def _simplify_numpy(value: Any) -> tuple[Kind, object]:
    match value.dtype.kind:
        case "M":
            return ("value", None) if value != value else ("time", str(value))
        case "m":
            return "value", value.astype("timedelta64[us]").item()
        case "f":
            return "value", float(str(value))  # So that a float32's 0.1 stays 0.1.
        case "b" | "i" | "u":
            return "value", value.item()
    return "unreadable", f"a value of the type {value.dtype.name} is not read"


def number(digits: str) -> int | float:
    return int(Decimal(digits)) if digits.lstrip("-").isdigit() else float(digits)
