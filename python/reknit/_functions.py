"""The Python functions that transforms name."""

import logging
import sys
import threading
import traceback
from collections.abc import Callable
from copy import deepcopy
from importlib import import_module
from typing import Any

from reknit._values import simplify

# The engine reads no such value, which makes the call a failure.
_FAILED = object()
# Functions need not be safe for threads.
_one_batch_at_a_time = threading.RLock()
_OF_JSON = (str, int, float, type(None), list, tuple, dict)
_logged: set[tuple[str, str, type]] = set()


def _find(module: str, name: str) -> Callable[..., object]:
    # Importing would wait for ever if the run was started by that module, as it was imported.
    function: Callable[..., object] = getattr(
        sys.modules.get(module) or import_module(module), name
    )
    return function


def check(module: str, name: str) -> str:
    """Why the function cannot be called, or else nothing."""
    try:
        found = getattr(import_module(module), name, None)
    except Exception as error:
        return f"the module '{module}' cannot be imported: {type(error).__name__}: {error}"
    _logged.difference_update([entry for entry in list(_logged) if entry[:2] == (module, name)])
    return "" if callable(found) else f"the module '{module}' has no function '{name}'"


def _is_first(module: str, name: str, kind: type) -> bool:
    is_new = (module, name, kind) not in _logged
    _logged.add((module, name, kind))
    return is_new


def _log_if_unreadable(module: str, name: str, result: object) -> None:
    if _is_first(module, name, type(result)) and simplify(result)[0] == "unreadable":
        logging.getLogger("reknit").warning(
            "%s.%s returned a %s, which is not read", module, name, type(result).__name__
        )


def _log_failure(module: str, name: str, error: Exception) -> None:
    """Once for each type, and without the message, which may quote a record."""
    if not _is_first(module, name, type(error)):
        return
    frames = traceback.extract_tb(error.__traceback__)[1:]
    place = f" at {frames[-1].filename}:{frames[-1].lineno}" if frames else ""
    logging.getLogger("reknit").warning(
        "%s.%s raised %s%s", module, name, type(error).__name__, place
    )


def call(module: str, name: str, request: list[Any]) -> list[object]:
    """The request is the transform's `params`, and then the arguments of each call."""
    function = _find(module, name)
    params = request[0] or {}
    # A function that changes its params must not make results depend on where batches end.
    are_mutable = any(isinstance(value, list | dict) for value in params.values())
    results = []
    with _one_batch_at_a_time:
        for arguments in request[1:]:
            try:
                result = function(*arguments, **(deepcopy(params) if are_mutable else params))
            except Exception as error:
                _log_failure(module, name, error)
                result = _FAILED
            else:
                if not isinstance(result, _OF_JSON):
                    _log_if_unreadable(module, name, result)
            results.append(result)
    return results
