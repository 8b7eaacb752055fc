"""A manifest that the engine has read."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from reknit import _core
from reknit._document import Document
from reknit.errors import ManifestError


class Compiled(NamedTuple):
    native: _core.Manifest
    document: Document | None = None  # None for a file, whose lines the user can see.

    def _placed(self, message: str) -> str:
        return self.document.with_places(message) if self.document else message

    def log_warnings(self) -> None:
        for warning in self.native.warnings():
            logging.getLogger("reknit").warning("%s", self._placed(warning))

    @contextmanager
    def running(self) -> Iterator[_core.Manifest]:
        """Some mistakes of a manifest show only in a run."""
        try:
            yield self.native
        except ManifestError as error:
            raise type(error)(self._placed(str(error))) from None
