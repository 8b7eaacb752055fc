"""FalkorDB's module, from its makers' npm package, in a Redis."""

import platform
from collections.abc import Sequence
from pathlib import Path

from . import downloads
from .downloads import Unavailable
from .server import HOST, Server, free_port

VERSION = "8.2.3-falkordb.4.16.3"
OLDEST_REDIS = (7, 2)


def fetch_module() -> Path:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise Unavailable("The FalkorDB module that the tests fetch runs on x86-64 Linux only")
    module = "package/bin/falkordb.so"

    def fill(folder: Path) -> None:
        npm = downloads.require("npm", "Fetching FalkorDB", "npm")
        downloads.run([npm, "pack", f"@falkordblite/linux-x64@{VERSION}"], folder)
        (archive,) = folder.glob("*.tgz")
        downloads.run(["tar", "xzf", archive.name, module], folder)
        archive.unlink()
        (folder / module).chmod(0o755)

    return downloads.cached(f"falkordb-{VERSION}", fill) / module


def redis_server() -> str:
    try:
        return downloads.require("redis-server", "FalkorDB", "Redis", OLDEST_REDIS)
    except Unavailable:
        return str(downloads.conda_programs("redis-server", "8") / "redis-server")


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
        module = fetch_module()
        self._arguments = [redis_server()]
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
