"""Apache Kafka, from Maven Central, as one broker that is its own controller."""

import select
import socket
import threading
from contextlib import suppress
from typing import Self

from . import downloads
from .neo4j_server import FOR_TESTS_JAVA
from .server import HOST, Server, free_port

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
        self._settings.write_text("".join(f"{key}={value}\n" for key, value in lines.items()))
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


class BrokerProxy:
    """Cuts all connections once the broker has sent `after_bytes`.

    A client keeps several, and finds the broker at the address that the broker gives, so the port
    is fixed. Unless it `recovers`, the proxy also cuts every later connection.
    """

    def __init__(self, server: Kafka, after_bytes: int, recovers: bool = False) -> None:
        self.url = server.address(server.proxy_port)
        self.is_cut = False
        self._port = server.proxied_port
        self._left = after_bytes
        self._recovers = recovers
        self._listener = socket.create_server((HOST, server.proxy_port))
        self._peers: dict[socket.socket, socket.socket] = {}
        self._is_open = True
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_open = False
        self._thread.join()
        self._close(*self._peers)
        self._listener.close()

    def _serve(self) -> None:
        while self._is_open:
            for end in select.select([self._listener, *self._peers], [], [], 0.05)[0]:
                if end is self._listener:
                    self._accept()
                elif end in self._peers:
                    try:
                        self._relay(end)
                    except OSError:
                        self._close(end, self._peers[end])

    def _accept(self) -> None:
        client, _ = self._listener.accept()
        if self.is_cut and not self._recovers:
            client.close()
            return
        broker = socket.create_connection((HOST, self._port))
        self._peers |= {client: broker, broker: client}

    def _relay(self, end: socket.socket) -> None:
        counts = not self.is_cut and end.getpeername()[1] == self._port
        part = end.recv(self._left if counts else 1 << 20)
        if not part:
            raise ConnectionError
        self._peers[end].sendall(part)
        self._left -= len(part) if counts else 0
        if counts and self._left == 0:
            self.is_cut = True
            self._close(*self._peers)

    def _close(self, *ends: socket.socket) -> None:
        for end in ends:
            del self._peers[end]
            end.close()
