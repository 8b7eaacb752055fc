"""A loopback proxy for any protocol and any number of connections, which it cuts all at once."""

import select
import socket
import threading
from typing import Self

from .server import HOST


class Relay:
    """Until `mend`, a cut also ends each later connection, unless the relay `recovers`."""

    def __init__(self, server_port: int, port: int = 0, recovers: bool = False) -> None:
        self.is_cut = False
        self.refusals = 0
        self._server_port = server_port
        self._left: int | None = None
        self._recovers = recovers
        self._listener = socket.create_server((HOST, port))
        self.port: int = self._listener.getsockname()[1]
        self._peers: dict[socket.socket, socket.socket] = {}
        self._is_open = True
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def cut(self, after_bytes: int = 0) -> None:
        """Cuts once the server has sent this much more."""
        self._left = after_bytes

    def mend(self) -> None:
        self.is_cut = False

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
            if self._left == 0:
                self._left = None
                self.is_cut = True  # First, since whoever sees the cut may mend it at once.
                self._close(*self._peers)

    def _accept(self) -> None:
        client, _ = self._listener.accept()
        if self.is_cut and not self._recovers:
            self.refusals += 1
            client.close()
            return
        server = socket.create_connection((HOST, self._server_port))
        self._peers |= {client: server, server: client}

    def _relay(self, end: socket.socket) -> None:
        left = self._left if end.getpeername()[1] == self._server_port else None
        if left == 0:
            return
        part = end.recv(left or 1 << 20)
        if not part:
            raise ConnectionError
        self._peers[end].sendall(part)
        if left:
            self._left = left - len(part)

    def _close(self, *ends: socket.socket) -> None:
        for end in ends:
            del self._peers[end]
            end.close()
