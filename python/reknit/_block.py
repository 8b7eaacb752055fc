"""A part of a manifest, whose keys also read as attributes."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any


def view_of(value: object) -> Any:
    if isinstance(value, Mapping):
        return Block(value)
    return [view_of(item) for item in value] if isinstance(value, list) else value


class Block(Mapping[str, Any]):
    """It cannot be changed, since the engine has checked it."""

    _fields: dict[str, Any]

    def __init__(self, fields: Mapping[str, Any]) -> None:
        object.__setattr__(self, "_fields", dict(fields))

    def __getitem__(self, key: str) -> Any:
        return view_of(self._fields[key])

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._fields:
            raise AttributeError(f"this {type(self).__name__} was given no '{name}'")
        return self[name]

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed; patch or replace it")

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._fields.items())
        return f"{type(self).__name__}({fields})"

    def to_dict(self) -> dict[str, Any]:
        return deepcopy(self._fields)

    def model_dump(self, **_: object) -> dict[str, Any]:
        return self.to_dict()
