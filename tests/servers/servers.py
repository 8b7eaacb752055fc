"""Real Neo4j and FalkorDB servers on loopback ports, for tests and benchmarks.

As a module:

    with FalkorDB(password="secret", tls=True) as server:
        server.url(), server.url("+ssc"), server.certificate
        server.kill()
        server.start()  # The same ports and the same files.

Making a server raises Unavailable if the machine lacks what it needs.

As a command, it starts the servers, runs another command, and stops them:

    servers.py [--only neo4j|falkordb] COMMAND...

COMMAND finds each server's URL in REKNIT_TEST_NEO4J and REKNIT_TEST_FALKORDB, its `+s` URL in
the same name with _TLS, and the file to trust in the same name with _CERTIFICATE. A server that
is unavailable is left out with a line that says what to install; where CI is set, that fails.
"""

import argparse
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self
from urllib.parse import quote

import downloads
from downloads import Unavailable

__all__ = ["FalkorDB", "Neo4j", "Server", "Unavailable", "free_port"]

HOST = "127.0.0.1"
START_SECONDS = 240
# It holds what a URL must escape.
PASSWORD = "p@ss:w/rd%1"


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


class Server(ABC):
    """One server process and its scratch folder. With `tls`, it takes plain connections too."""

    scheme: str
    default_path: str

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


class Neo4j(Server):
    """Neo4j Community, which has one database. `settings` go into neo4j.conf."""

    scheme = "bolt"
    default_path = "neo4j"

    def __init__(
        self,
        password: str | None = None,
        tls: bool = False,
        heap: str = "768m",
        page_cache: str = "256m",
        settings: Mapping[str, str] | None = None,
    ) -> None:
        self._java = [downloads.java(), f"-Xmx{heap}", "-cp", f"{downloads.neo4j_jars()}/*"]
        super().__init__("neo4j", password, tls)
        lines = {
            "server.default_listen_address": HOST,
            "server.bolt.enabled": "true",
            "server.bolt.listen_address": f"{HOST}:{self.port}",
            "server.bolt.advertised_address": f"{HOST}:{self.port}",
            "server.http.enabled": "false",
            "server.memory.pagecache.size": page_cache,
            "db.tx_log.preallocate": "false",
            "dbms.usage_report.enabled": "false",
            "dbms.security.auth_enabled": "true" if password else "false",
        }
        if tls:
            lines["server.bolt.tls_level"] = "OPTIONAL"
            lines["dbms.ssl.policy.bolt.enabled"] = "true"
            lines["dbms.ssl.policy.bolt.base_directory"] = "tls"
        lines.update(settings or {})
        conf = self.folder / "conf"
        conf.mkdir()
        (conf / "neo4j.conf").write_text("".join(f"{k}={v}\n" for k, v in lines.items()))
        if password:
            downloads.run(
                [*self._java, "org.neo4j.cli.AdminTool", "dbms", "set-initial-password", password],
                self.folder,
                {"NEO4J_HOME": str(self.folder), "NEO4J_CONF": str(conf)},
            )

    def _command(self) -> list[str]:
        folders = [f"--home-dir={self.folder}", f"--config-dir={self.folder}/conf"]
        return [*self._java, "org.neo4j.server.CommunityEntryPoint", *folders]

    def start(self) -> None:
        (self.folder / "logs/neo4j.log").unlink(missing_ok=True)
        super().start()

    def _is_ready(self, output: str) -> bool:
        log = self.folder / "logs/neo4j.log"
        return log.exists() and "Started." in log.read_text(errors="replace")


class FalkorDB(Server):
    """Redis with the FalkorDB module.

    With a password, `user` is the one ACL user that can log in. Unless it is `durable`, a restart
    loses all that came after the last SAVE. `options` go to redis-server, and `module_options`,
    such as ["RESULTSET_SIZE", "10"], to the module.
    """

    scheme = "falkordb"
    default_path = "test"

    def __init__(
        self,
        password: str | None = None,
        tls: bool = False,
        user: str = "default",
        durable: bool = False,
        options: Sequence[str] = (),
        module_options: Sequence[str] = (),
    ) -> None:
        module = downloads.falkordb_module()
        self._arguments = [downloads.redis_server()]
        super().__init__(user, password, tls)
        self._arguments += ["--bind", HOST, "--port", str(self.port), "--save", ""]
        if password:
            if user != "default":
                self._arguments += ["--user", "default", "off"]
            self._arguments += ["--user", user, "on", f">{password}", "~*", "&*", "+@all"]
        if tls:
            while self.tls_port == self.port:
                self.tls_port = free_port()
            self._arguments += ["--tls-port", str(self.tls_port), "--tls-auth-clients", "no"]
            self._arguments += ["--tls-cert-file", str(self.certificate)]
            self._arguments += ["--tls-key-file", str(self._private_key)]
        if durable:
            self._arguments += ["--appendonly", "yes", "--appendfsync", "always"]
        self._arguments += [*options, "--loadmodule", str(module), *module_options]

    def _command(self) -> list[str]:
        return self._arguments

    def _is_ready(self, output: str) -> bool:
        return "Ready to accept connections" in output


def main() -> int:
    parser = argparse.ArgumentParser(description="Runs a command beside real graph servers.")
    parser.add_argument("--only", choices=["neo4j", "falkordb"])
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    if not arguments.command:
        parser.error("name a command to run")
    # Unwinding is what stops the servers.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))

    environment = dict(os.environ)
    with ExitStack() as running:
        for name in [arguments.only] if arguments.only else ["neo4j", "falkordb"]:
            try:
                server = running.enter_context(
                    Neo4j(PASSWORD, tls=True)
                    if name == "neo4j"
                    else FalkorDB(PASSWORD, tls=True, user="loader")
                )
            except Unavailable as reason:
                print(reason, file=sys.stderr)
                if os.environ.get("CI"):
                    return 1
                continue
            variable = f"REKNIT_TEST_{name.upper()}"
            environment[variable] = server.url()
            environment[f"{variable}_TLS"] = server.url("+s")
            environment[f"{variable}_CERTIFICATE"] = str(server.certificate)
        return subprocess.run(arguments.command, env=environment, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
