"""Apache Kafka, from Maven Central, as one broker that is its own controller."""

import socket
from contextlib import suppress

from . import downloads
from .neo4j_server import FOR_TESTS_JAVA
from .relay import Relay
from .server import HOST, Server, free_port, write_properties

VERSION = "4.4.0"
SECURITY = "org.apache.kafka.common.security"


class Kafka(Server):
    """It listens in four ways at once.

    `port` is plain. `sasl_port` takes PLAIN and SCRAM-SHA-512 over TLS. `tls_port` wants a client
    certificate, for which the server's own serves. The last is for a BrokerProxy.
    """

    scheme = "kafka"
    default_path = ""

    def __init__(self, password: str) -> None:
        java = downloads.java("Kafka")
        jars = downloads.maven_jars("org.apache.kafka", "kafka_2.13", VERSION)
        self._java = [java, "-Xmx384m", *FOR_TESTS_JAVA, "-cp", f"{jars}/*"]
        super().__init__("loader", password, tls=True)
        self.private_key = self._private_key
        ports = {self.port}
        while len(ports) < 6:
            ports.add(free_port())
        self.tls_port, self.sasl_port, self.proxy_port, self.proxied_port, controller = ports - {
            self.port
        }
        keys = self.folder / "tls/keys.pem"
        keys.write_text(self.private_key.read_text() + self.certificate.read_text())

        def listeners(**numbers: int) -> str:
            numbers |= {"PLAINTEXT": self.port, "SSL": self.tls_port, "SASL_SSL": self.sasl_port}
            return ",".join(f"{name}://{HOST}:{port}" for name, port in numbers.items())

        lines = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{HOST}:{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": listeners(PROXIED=self.proxied_port, CONTROLLER=controller),
            "advertised.listeners": listeners(PROXIED=self.proxy_port),
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL,"
            "PROXIED:PLAINTEXT,CONTROLLER:PLAINTEXT",
            "log.dirs": self.folder / "data",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "log.cleaner.dedupe.buffer.size": 2 << 20,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": keys,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.certificate,
            "listener.name.ssl.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": (
                f'{SECURITY}.plain.PlainLoginModule required user_{self.user}="{password}";'
            ),
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
                f"{SECURITY}.scram.ScramLoginModule required;"
            ),
        }
        self._settings = self.folder / "server.properties"
        write_properties(self._settings, lines)
        storage = [*self._java, "kafka.tools.StorageTool", "format", "-t", "A" * 21 + "Q"]
        login = f"SCRAM-SHA-512=[name={self.user},password={password}]"
        downloads.run([*storage, "-c", str(self._settings), "--add-scram", login], self.folder)

    def address(self, port: int | None = None) -> str:
        return f"kafka://{HOST}:{port or self.port}"

    def _command(self) -> list[str]:
        return [*self._java, "kafka.Kafka", str(self._settings)]

    def _is_ready(self, output: str) -> bool:
        """The port takes connections early, but is served only when the broker is ready."""
        versions_request = bytes.fromhex("0000000a 0012 0000 00000001 ffff")
        with suppress(OSError), socket.create_connection((HOST, self.port), timeout=1) as probe:
            probe.sendall(versions_request)
            return bool(probe.recv(1))
        return False


class BrokerProxy(Relay):
    """A client finds the broker at the address that the broker gives, so the port is fixed."""

    def __init__(self, server: Kafka, after_bytes: int, recovers: bool = False) -> None:
        super().__init__(server.proxied_port, server.proxy_port, recovers)
        self.url = server.address(server.proxy_port)
        self.cut(after_bytes)
