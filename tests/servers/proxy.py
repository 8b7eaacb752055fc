"""A loopback proxy that understands Bolt and Redis well enough to cut a connection at a commit."""

import select
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum
from typing import Self

from .server import HOST, Server

READS_CHECKPOINT = b"RETURN collect(c.position)"


class Cut(Enum):
    BEFORE = "before"  # The server hears nothing of the write.
    INSIDE = "inside"  # It hears all but the end of the request that commits.
    REPLY_LOST = "reply-lost"  # It commits, and the client never hears so.
    AFTER = "after"  # The client hears, and finds the connection closed.
    LATE = "late"  # The commit arrives only when the client has come back and begun to write.


class Bolt:
    RUN, BEGIN, COMMIT = b"\xb3\x10", b"\xb1\x11", b"\xb0\x12"

    @staticmethod
    def request_size(data: bytes) -> int | None:
        """The size of the first request, or None if it is not all there."""
        if data.startswith(b"\x60\x60\xb0\x17"):
            return 20 if len(data) >= 20 else None
        at = 0
        while at + 2 <= len(data):
            size = int.from_bytes(data[at : at + 2])
            at += 2 + size
            if size == 0:
                return at
        return None

    def is_statement(self, request: bytes) -> bool:
        return request[2:4] == self.RUN

    def begins(self, request: bytes) -> bool:
        return request[2:4] == self.BEGIN

    def commits(self, request: bytes) -> bool:
        return request[2:4] == self.COMMIT


class Redis:
    @staticmethod
    def request_size(data: bytes) -> int | None:
        with suppress(ValueError):
            at = data.index(b"\r\n") + 2
            for _ in range(int(data[1:at])):
                start = data.index(b"\r\n", at) + 2
                at = start + int(data[at + 1 : start]) + 2
            return at if at <= len(data) else None
        return None

    def is_statement(self, request: bytes) -> bool:
        return b"GRAPH." in request[:32]

    def begins(self, request: bytes) -> bool:
        """Each step of a bulk load is a transaction, and each write that names the checkpoint."""
        if b"GRAPH.BULK" in request[:32] or b"RENAMENX" in request[:32]:
            return True
        return b"GRAPH.QUERY" in request[:32] and b"_Reknit" in request

    def commits(self, request: bytes) -> bool:
        return self.begins(request)


class Proxy:
    """Serves one client at a time.

    `plan` is called as each write begins, and returns a Cut or None. `on_cut` is called just
    before the client's connection is closed.
    """

    def __init__(self, server: Server) -> None:
        self.server = server
        self.protocol: Bolt | Redis = Bolt() if server.scheme == "bolt" else Redis()
        self.plan: Callable[[], Cut | None] = lambda: None
        self.on_cut: Callable[[], None] = lambda: None
        self.data_statements = 0  # All but those that read the checkpoint.
        self.writes: list[bytes] = []  # The first bytes of each request that began one.
        self.cuts = 0
        self._listener = socket.create_server((HOST, 0))
        self.port: int = self._listener.getsockname()[1]
        self.url = server.url(port=self.port)
        self._late: tuple[socket.socket, bytes] | None = None
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._listener.close()
        if self._late:
            self._late[0].close()
        if self._failure:
            raise self._failure

    def _serve(self) -> None:
        while True:
            try:
                client, _ = self._listener.accept()
            except OSError:
                return
            try:
                with client, socket.create_connection((HOST, self.server.port)) as server:
                    for end in (client, server):
                        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._relay(client, server)
            except ConnectionError:
                pass
            except Exception as failure:
                self._failure = failure

    def _requests(self, client: socket.socket, server: socket.socket) -> Iterator[bytes]:
        """Yields the client's requests, and passes replies on meanwhile."""
        data = b""
        while True:
            for end in select.select([client, server], [], [])[0]:
                part = end.recv(1 << 20)
                if not part:
                    return
                if end is server:
                    client.sendall(part)
                else:
                    data += part
            while size := self.protocol.request_size(data):
                yield data[:size]
                data = data[size:]

    def _relay(self, client: socket.socket, server: socket.socket) -> None:
        cut: Cut | None = None
        for request in self._requests(client, server):
            if self.protocol.is_statement(request) and READS_CHECKPOINT not in request:
                self.data_statements += 1
            if self.protocol.begins(request):
                self._deliver_late_commit()
                self.writes.append(request[:32])
                cut = self.plan()
            if cut and (cut is Cut.BEFORE or self.protocol.commits(request)):
                self._cut(cut, request, client, server)
                return
            server.sendall(request)

    def _cut(self, cut: Cut, request: bytes, client: socket.socket, server: socket.socket) -> None:
        if cut is Cut.INSIDE:
            server.sendall(request[: len(request) // 2])
        elif cut is Cut.LATE:
            self._late = (server.dup(), request)
        elif cut is not Cut.BEFORE:
            server.sendall(request)
            reply = server.recv(1 << 20)
            if cut is Cut.AFTER:
                client.sendall(reply)
        self.cuts += 1
        self.on_cut()

    def _deliver_late_commit(self) -> None:
        if self._late:
            (server, request), self._late = self._late, None
            with server:
                server.sendall(request)
                server.recv(1 << 20)


class ReplyProxy(Proxy):
    """For any protocol: cuts once, when the server has sent `after_bytes` on one connection.

    With `goes_on` it only calls `on_cut` there, while the client waits for the rest.
    """

    def __init__(self, server: Server, after_bytes: int, goes_on: bool = False) -> None:
        super().__init__(server)
        self._after_bytes = after_bytes
        self._goes_on = goes_on

    def _relay(self, client: socket.socket, server: socket.socket) -> None:
        left = self._after_bytes
        while True:
            for end in select.select([client, server], [], [])[0]:
                part = end.recv(left if end is server and left > 0 else 1 << 20)
                if not part:
                    return
                (client if end is server else server).sendall(part)
                left -= len(part) if end is server else 0
            if left == 0 and self.cuts == 0:
                self.cuts += 1
                self.on_cut()
                if not self._goes_on:
                    return
