"""Neo4j Community, from Maven Central."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from . import downloads
from .server import HOST, Server

VERSION = "5.26.30"

# The optimising compiler would spend more time than a run of the tests gives back.
FOR_TESTS_JAVA = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
# Planning is most of a small statement's cost, and emptying the graph would make each plan stale.
FOR_TESTS = {
    "dbms.cypher.min_replan_interval": "24h",
    "db.index_sampling.background_enabled": "false",
    "dbms.security.auth_max_failed_attempts": "0",
}


class Neo4j(Server):
    """Neo4j Community, which has one database. `settings` go into neo4j.conf.

    It is `tuned` for many small tests, at the cost of its speed on a large load.
    """

    scheme = "bolt"
    default_path = "neo4j"

    def __init__(
        self,
        password: str | None = None,
        tls: bool = False,
        heap: str = "768m",
        page_cache: str = "256m",
        settings: Mapping[str, str] | None = None,
        tuned: bool = True,
    ) -> None:
        java = downloads.java("Neo4j")
        jars = downloads.maven_jars("org.neo4j", "neo4j", VERSION)
        self._java = [java, f"-Xmx{heap}", *(FOR_TESTS_JAVA if tuned else []), "-cp", f"{jars}/*"]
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
        lines.update(FOR_TESTS if tuned else {})
        lines.update(settings or {})
        conf = self.folder / "conf"
        conf.mkdir()
        (conf / "neo4j.conf").write_text("".join(f"{k}={v}\n" for k, v in lines.items()))
        self.admin_command = [*self._java, "org.neo4j.cli.AdminTool"]
        self.admin_variables = {"NEO4J_HOME": str(self.folder), "NEO4J_CONF": str(conf)}
        if password:
            self.admin(["dbms", "set-initial-password", password], self.folder)

    def admin(self, arguments: Sequence[str], folder: Path) -> None:
        """Runs `neo4j-admin` in that folder, on this server's files."""
        downloads.run([*self.admin_command, *arguments], folder, self.admin_variables)

    def _command(self) -> list[str]:
        folders = [f"--home-dir={self.folder}", f"--config-dir={self.folder}/conf"]
        return [*self._java, "org.neo4j.server.CommunityEntryPoint", *folders]

    def start(self) -> None:
        (self.folder / "logs/neo4j.log").unlink(missing_ok=True)
        super().start()

    def _is_ready(self, output: str) -> bool:
        log = self.folder / "logs/neo4j.log"
        return log.exists() and "Started." in log.read_text(errors="replace")
