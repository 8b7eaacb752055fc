"""Folders on any file system that Spark can reach, through its own Hadoop clients."""

import os
import re
from typing import Any

from pyspark.sql import SparkSession

from reknit.spark._listing import File, local_files

LOCAL = "file://"


def as_url(path: str) -> str:
    """A plain path is one of the driver's, whatever Spark's default file system is."""
    return path if "://" in path else LOCAL + os.path.abspath(path)


def without_wildcards(url: str) -> str:
    """Spark's readers take each path for a pattern."""
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", url)


class Folder:
    def __init__(self, spark: SparkSession, path: str) -> None:
        self.url = as_url(path).rstrip("/")
        session: Any = spark
        self._hadoop = session._jvm.org.apache.hadoop.fs
        self._path_of = self._hadoop.Path
        settings = session._jsparkSession.sessionState().newHadoopConf()
        self._system = self._path_of(self.url).getFileSystem(settings)

    def url_of(self, name: str) -> str:
        return f"{self.url}/{name}"

    def _path(self, name: str) -> Any:
        return self._path_of(self.url_of(name))

    def exists(self, name: str = "") -> bool:
        return bool(self._system.exists(self._path(name)))

    def names(self) -> list[str]:
        return [entry.getPath().getName() for entry in self._system.listStatus(self._path(""))]

    def sizes(self, folder: str = "") -> dict[str, int]:
        """Of the files in it, by name."""
        entries = self._system.listStatus(self._path(folder))
        return {e.getPath().getName(): e.getLen() for e in entries if not e.isDirectory()}

    def files(self) -> dict[str, File]:
        if self.url.startswith(LOCAL):
            return local_files(self.url.removeprefix(LOCAL))
        files = {}
        for entry in self._system.listStatus(self._path("")):
            if not entry.isDirectory():
                size = entry.getLen()
                stamp = f"{size} {entry.getModificationTime()}"
                files[entry.getPath().getName()] = File(size, stamp)
        return files

    def make_private(self, name: str) -> None:
        self._system.mkdirs(self._path(name), self._hadoop.permission.FsPermission("700"))

    def upload(self, local: str, name: str) -> None:
        self._system.copyFromLocalFile(False, True, self._path_of(as_url(local)), self._path(name))

    def download(self, name: str, local: str) -> None:
        self._system.copyToLocalFile(False, self._path(name), self._path_of(as_url(local)), True)

    def remove(self, name: str) -> None:
        self._system.delete(self._path(name), True)
