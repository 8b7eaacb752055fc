"""Python's values as the text that the engine reads, and its messages placed among them."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from reknit._values import is_a, simplify
from reknit.errors import ManifestError, UnknownNameError

Place = tuple[str | int, ...]

_MOST_DEPTH = 128
_POSITION = re.compile(r"^[\w. ]+:(\d+):\d+: (?:error|warning): ", re.MULTILINE)


@contextmanager
def as_value_errors() -> Iterator[None]:
    """Scripts written for GraFlo expect this very type."""
    try:
        yield
    except ManifestError as error:
        raise ValueError(str(error)) from None


class Document:
    """JSON with each value on a line of its own, so that a line number tells which is meant."""

    def __init__(self, name: str, value: object) -> None:
        self.name = name
        self._lines: list[str] = []
        self._places: list[Place] = []
        self._add("", value, ())
        self.text = "\n".join(self._lines).removesuffix(",")

    def _add(self, key: str, value: object, place: Place) -> None:
        def line(text: str) -> None:
            self._lines.append(text)
            self._places.append(place)

        if len(place) > _MOST_DEPTH:
            raise ManifestError(f"{self.name}: it is nested too deeply, or holds itself")
        if hasattr(value, "to_dict"):
            value = value.to_dict()
        elif is_a(value, "pydantic", "BaseModel"):
            value = value.model_dump()  # type: ignore[attr-defined]
        if isinstance(value, Mapping):
            line(key + "{")
            for name, item in value.items():
                self._add(f"{self._scalar(name, place)}: ", item, (*place, str(name)))
            line("},")
        elif isinstance(value, list | tuple | set | frozenset):
            line(key + "[")
            items = value if isinstance(value, list | tuple) else sorted(value, key=repr)
            for index, item in enumerate(items):
                self._add("", item, (*place, index))
            line("],")
        else:
            line(f"{key}{self._scalar(value, place)},")

    def _scalar(self, value: object, place: Place) -> str:
        if value is None or isinstance(value, str | int | float):
            return json.dumps(value, ensure_ascii=False)
        kind, simpler = simplify(value)
        if kind == "digits":
            return str(simpler)
        if kind in ("value", "time"):
            return self._scalar(simpler, place)
        raise ManifestError(f"{self._label(place)}: it cannot be a {type(value).__name__}")

    def _label(self, place: Place) -> str:
        return ".".join(map(str, (self.name, *place)))

    def problems(self, message: str) -> list[tuple[Place, str]]:
        """Splits a message of the engine's about this text."""
        start, *rest = _POSITION.split(message)
        found: list[tuple[Place, str]] = [((), start.strip())] if start.strip() else []
        for line, text in zip(rest[::2], rest[1::2], strict=True):
            found.append((self._place_at(line), text.strip()))
        return found

    def _place_at(self, line: str) -> Place:
        return self._places[min(int(line), len(self._places)) - 1]

    def with_places(self, message: str) -> str:
        """For a message that may be about anything."""

        def replace(found: re.Match[str]) -> str:
            is_own = found[0].startswith(f"{self.name}:")
            return f"{self._label(self._place_at(found[1]))}: " if is_own else found[0]

        return _POSITION.sub(replace, message)

    def placed(self, message: str) -> str:
        return "\n".join(f"{self._label(place)}: {text}" for place, text in self.problems(message))

    @contextmanager
    def placing(self) -> Iterator[None]:
        try:
            yield
        except ManifestError as error:
            raise type(error)(self.placed(str(error))) from None

    @contextmanager
    def validating(self, *, but_for_names: bool = False) -> Iterator[None]:
        """Raises pydantic's ValidationError, which shows no input."""
        from pydantic_core import InitErrorDetails, PydanticCustomError, ValidationError

        try:
            yield
        except ManifestError as error:
            if but_for_names and isinstance(error, UnknownNameError):
                raise ValueError(self.placed(str(error))) from None
            details = [
                InitErrorDetails(
                    type=PydanticCustomError("refused", "{text}", {"text": text}),
                    loc=place,
                    input=None,
                )
                for place, text in self.problems(str(error))
            ]
            raise ValidationError.from_exception_data(self.name, details, hide_input=True) from None
