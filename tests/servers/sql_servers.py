"""Source databases: PostgreSQL and MariaDB from the system's packages, MySQL from conda-forge."""

import os
import shutil
import signal
from pathlib import Path

from . import downloads
from .server import HOST, Server

UNPRIVILEGED = "nobody"


def postgres_program(name: str) -> str:
    """Debian keeps the server's programs off the PATH, in a folder for each release."""
    installed = Path("/usr/lib/postgresql").glob(f"*/bin/{name}")
    newest = max(installed, key=lambda path: float(path.parents[1].name), default=None)
    return str(newest) if newest else downloads.require(name, "A PostgreSQL source", "postgresql")


class PostgreSQL(Server):
    """`settings` are the server's, as in {"wal_level": "logical"}."""

    scheme = "postgresql"
    default_path = "postgres"

    def __init__(self, password: str, settings: dict[str, str] | None = None) -> None:
        self._initdb = postgres_program("initdb")
        # PostgreSQL refuses to run as root.
        self._as_user = []
        if os.geteuid() == 0:
            setpriv = downloads.require("setpriv", "PostgreSQL under root", "util-linux")
            self._as_user = [setpriv, f"--reuid={UNPRIVILEGED}", "--regid=65534", "--clear-groups"]
        super().__init__("loader", password, tls=False)
        self._settings = {
            "listen_addresses": HOST,
            "port": str(self.port),
            "unix_socket_directories": "",
            "fsync": "off",
        } | (settings or {})

    def _command(self) -> list[str]:
        if not (self.folder / "data").exists():
            (self.folder / "password").write_text(self.password or "")
            if self._as_user:
                shutil.chown(self.folder, UNPRIVILEGED)
                shutil.chown(self.folder / "password", UNPRIVILEGED)
            flags = "-D data -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync"
            downloads.run(
                [*self._as_user, self._initdb, "-U", self.user, *flags.split()], self.folder
            )
        settings = [f"--{name}={value}" for name, value in self._settings.items()]
        return [*self._as_user, postgres_program("postgres"), "-D", "data", *settings]

    def _is_ready(self, output: str) -> bool:
        return "database system is ready to accept connections" in output

    def kill(self) -> None:
        """SIGQUIT is as abrupt as SIGKILL, and leaves no child and no shared memory behind."""
        if self._process is not None:
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait()
        super().kill()


class MariaDB(Server):
    """`settings` are the server's, as in {"default-time-zone": "+02:00"}."""

    scheme = "mysql"
    default_path = "mysql"

    def __init__(
        self, password: str, tls: bool = False, settings: dict[str, str] | None = None
    ) -> None:
        purpose, package = "A MariaDB source", "mariadb-server-core"
        self._install = downloads.require("mariadb-install-db", purpose, package)
        in_sbin = shutil.which("mariadbd", path="/usr/sbin")
        self._program = in_sbin or downloads.require("mariadbd", purpose, package)
        super().__init__("loader", password, tls)
        self._settings = settings or {}

    def _command(self) -> list[str]:
        shared = [
            "--no-defaults",
            f"--datadir={self.folder}/data",
            "--innodb-log-file-size=8M",
            "--innodb-flush-log-at-trx-commit=0",
            "--skip-name-resolve",
            *(["--user=root"] if os.geteuid() == 0 else []),
        ]
        if not (self.folder / "data").exists():
            downloads.run([self._install, *shared, "--skip-test-db"], self.folder)
        account = f"'{self.user}'@'{HOST}'"
        (self.folder / "start.sql").write_text(
            f"CREATE OR REPLACE USER {account} IDENTIFIED BY '{self.password}';\n"
            f"GRANT ALL ON *.* TO {account};\n"
        )
        settings = {
            "bind-address": HOST,
            "port": str(self.port),
            "socket": f"{self.folder}/socket",
            "init-file": f"{self.folder}/start.sql",
            "character-set-server": "utf8mb4",
        } | self._settings
        if self.certificate.exists():
            settings |= {"ssl-cert": str(self.certificate), "ssl-key": str(self._private_key)}
        return [self._program, *shared, *(f"--{name}={value}" for name, value in settings.items())]

    def _is_ready(self, output: str) -> bool:
        return "ready for connections" in output


class MySQL(Server):
    """It writes a binary log with GTIDs, which Debezium gives as the ids of transactions."""

    scheme = "mysql"
    default_path = "mysql"

    def __init__(self, password: str) -> None:
        self._program = str(downloads.conda_programs("mysql-server", "9.6") / "mysqld")
        super().__init__("loader", password, tls=False)

    def _command(self) -> list[str]:
        shared = [self._program, "--no-defaults", f"--datadir={self.folder}/data"]
        shared += ["--user=root"] if os.geteuid() == 0 else []
        if not (self.folder / "data").exists():
            downloads.run([*shared, "--initialize-insecure"], self.folder)
        account = f"'{self.user}'@'{HOST}'"
        (self.folder / "start.sql").write_text(
            f"CREATE USER IF NOT EXISTS {account} IDENTIFIED BY '{self.password}';\n"
            f"GRANT ALL ON *.* TO {account};\n"
        )
        flags = f"""--bind-address={HOST} --port={self.port} --mysqlx=OFF --skip-name-resolve
            --gtid-mode=ON --enforce-gtid-consistency=ON --default-time-zone=+00:00
            --sync-binlog=0 --innodb-flush-log-at-trx-commit=0"""
        files = [f"--socket={self.folder}/socket", f"--init-file={self.folder}/start.sql"]
        return [*shared, *flags.split(), *files]

    def _is_ready(self, output: str) -> bool:
        return "ready for connections" in output
