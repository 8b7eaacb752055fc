"""A running `follow`, with its time and its peak memory."""

import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Self

from bench.running import PROGRAM, Failed


class Follower:
    def __init__(self, arguments: list[str]) -> None:
        self.seconds = 0.0
        self.peak_mib = 0
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self._started = time.perf_counter()
        self._process = subprocess.Popen(
            [PROGRAM, "follow", *arguments], stdout=self._log, stderr=self._log
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.kill()
        self._process.wait()
        self._log.close()

    def pause(self) -> None:
        """Lets it work for a moment. It must not end."""
        if not self._is_running():
            self._fail()

    def finish(self) -> None:
        self._process.terminate()
        self.wait()

    def wait(self) -> None:
        while self._is_running():
            pass
        self.seconds = time.perf_counter() - self._started
        if self._process.returncode != 0:
            self._fail()

    def _is_running(self) -> bool:
        """The peak that `wait4` gives would count this process's own memory, so it is sampled."""
        time.sleep(0.02)
        if self._process.poll() is not None:
            return False
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        if found := re.search(r"VmHWM:\s*(\d+) kB", status):
            self.peak_mib = int(found[1]) >> 10
        return True

    def _fail(self) -> None:
        self._log.seek(0)
        raise Failed(
            f"reknit follow exited with {self._process.returncode}:\n{self._log.read()[-4000:]}"
        )
