"""What every test server has: a process, a port, a scratch folder and perhaps a certificate."""

import shutil
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Self
from urllib.parse import quote

from . import downloads

HOST = "127.0.0.1"
START_SECONDS = 240


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


def write_properties(path: Path, settings: Mapping[str, object]) -> None:
    path.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))


class Server(ABC):
    """One server process and its scratch folder. With `tls`, it takes plain connections too."""

    scheme: str
    default_path: str
    hears_terminal = True  # Whether Ctrl-C reaches it.

    def __init__(self, user: str, password: str | None, tls: bool) -> None:
        if tls:
            downloads.require("openssl", "A test certificate", "openssl")
        self.user = user
        self.password = password
        self.port = free_port()
        self.tls_port = self.port
        self.folder = Path(tempfile.mkdtemp(prefix="reknit-server-"))
        self.certificate = self.folder / "tls/public.crt"
        self._private_key = self.folder / "tls/private.key"
        self._process: subprocess.Popen[bytes] | None = None
        if tls:
            self._make_certificate()

    def url(self, tls: str = "", path: str | None = None, port: int | None = None) -> str:
        """`tls` is "", "+s" or "+ssc"; `path` names a graph or database; `port` suits a proxy."""
        login = f"{self.user}:{quote(self.password, safe='')}@" if self.password else ""
        port = port or (self.tls_port if tls else self.port)
        name = quote(path or self.default_path, safe="")
        return f"{self.scheme}{tls}://{login}{HOST}:{port}/{name}"

    def start(self) -> None:
        """Returns when the server takes queries."""
        log = self.folder / "output.log"
        with open(log, "wb") as output:
            self._process = subprocess.Popen(
                self._command(),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=not self.hears_terminal,
            )
        deadline = time.monotonic() + START_SECONDS
        while not self._is_ready(log.read_text(errors="replace")):
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"the server did not start:\n{log.read_text()[-4000:]}")
            time.sleep(0.05)

    def kill(self) -> None:
        """Ends the process as a crash would, and keeps its files."""
        if self._process is not None:
            self._process.kill()
            self._process.wait()
            self._process = None

    def restart(self) -> None:
        self.kill()
        self.start()

    def stop(self) -> None:
        """Ends the process and removes its files."""
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @abstractmethod
    def _command(self) -> list[str]: ...

    @abstractmethod
    def _is_ready(self, output: str) -> bool: ...

    def _make_certificate(self) -> None:
        """It is self-signed and names 127.0.0.1 only, so `localhost` is a wrong name for it."""
        self.certificate.parent.mkdir()
        request = "openssl req -x509 -newkey rsa:2048 -nodes -days 30 -subj /CN=reknit-test"
        files = ["-keyout", str(self._private_key), "-out", str(self.certificate)]
        downloads.run(
            [*request.split(), "-addext", f"subjectAltName=IP:{HOST}", *files], self.folder
        )
