"""The files of the copy of the ledger, and of what a job hands to the driver."""

import json
import os
import re
import uuid
from collections.abc import Callable, Iterator
from itertools import chain, count, islice
from pathlib import Path

import pyarrow.parquet
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException

from reknit.spark._rows import ARROW_SCHEMA, Buffers, drain, from_arrow, to_arrow
from reknit.spark._storage import Folder

_NOTE = "copy.json"
_BATCHES_PER_FILE = 32
# Nothing else in the folder is ever removed.
_LAYER = re.compile(r"epoch-\d+-[0-9a-f]{32}")
_HANDOVER = re.compile(r"handover-[0-9a-f]{32}")


class CopyFiles:
    """Each file passes through the driver's scratch folder, one at a time."""

    def __init__(self, folder: Folder, scratch: str) -> None:
        self.folder = folder
        os.makedirs(scratch, mode=0o700, exist_ok=True)
        self._local = os.path.join(scratch, "in-transit")

    def read_note(self) -> bytes:
        """Nothing, unless its layers have the files that they had when it was written."""
        if not self.folder.exists(_NOTE):
            return b""
        try:
            self.folder.download(_NOTE, self._local)
            saved = json.loads(Path(self._local).read_bytes())
            is_whole = saved["layers"] == self._sizes(list(saved["layers"]))
            return bytes.fromhex(saved["note"]) if is_whole else b""
        except (Py4JError, PySparkException, ValueError, KeyError, TypeError):
            return b""

    def _sizes(self, layers: list[str]) -> dict[str, dict[str, int]]:
        return {layer: self.folder.sizes(layer) for layer in layers}

    def add_layer(self, name: str, take: Callable[[], Buffers | None]) -> None:
        batches, numbers = map(to_arrow, drain(take)), count()
        for first in batches:
            with pyarrow.parquet.ParquetWriter(
                self._local, ARROW_SCHEMA, use_dictionary=["place"], write_statistics=False
            ) as writer:
                for batch in chain([first], islice(batches, _BATCHES_PER_FILE - 1)):
                    writer.write_batch(batch)
            self.folder.upload(self._local, f"{name}/part-{next(numbers):05}.parquet")

    def keep(self, note: bytes, layers: list[str]) -> None:
        Path(self._local).write_text(
            json.dumps({"note": note.hex(), "layers": self._sizes(layers)})
        )
        self.folder.upload(self._local, _NOTE)
        for name in self.folder.names():
            if _LAYER.fullmatch(name) and name not in layers:
                self.folder.remove(name)

    @staticmethod
    def new_handover() -> str:
        return f"handover-{uuid.uuid4().hex}"

    def read_handover(self, name: str) -> Iterator[Buffers]:
        for part in self.folder.sizes(name):
            if not part.startswith("part-"):
                continue
            self.folder.download(f"{name}/{part}", self._local)
            with pyarrow.parquet.ParquetFile(
                self._local, buffer_size=1 << 20, pre_buffer=False
            ) as file:
                yield from map(from_arrow, filter(len, file.iter_batches(4096, use_threads=False)))

    def remove_handovers(self) -> None:
        """Those that killed runs left. They hold records' values."""
        for name in self.folder.names() if self.folder.exists() else ():
            if _HANDOVER.fullmatch(name):
                self.folder.remove(name)
