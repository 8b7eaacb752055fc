"""An HTTP server and Kafka topics to read from, and a manifest that reads them."""

import json
import ssl
import threading
import uuid
from contextlib import closing, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic

from harness.databases import Tables
from servers import HOST

WAIT_S = 60


class Stream(Tables):
    """A project that reads an Api or a Topic into a SQLite graph."""

    def map_rows(self, *properties, owned=True, others=(), **connector):
        """Each record becomes a Row, keyed by `id`."""
        resource = {"name": "rows", "pipeline": [{"vertex": "Row"}]}
        self.describe(
            [{"name": "Row", "identity": ["id"], "properties": properties}],
            [resource | ({"sync": {"key": ["id"]}} if owned else {})],
            [*others, {"name": "c", "resource_name": "rows"} | connector],
        )

    def holds(self, text, *results):
        """Whether any of these runs' output, or any file that a run wrote, has the text."""
        files = [path for path in self.folder.rglob("*") if path.is_file()]
        return any(text in result.stdout + result.stderr for result in results) or any(
            text.encode() in path.read_bytes() for path in files if path.suffix != ".yaml"
        )


@dataclass
class Request:
    method: str
    path: str  # As it was sent.
    pairs: list
    headers: Message

    def __getitem__(self, name):
        return dict(self.pairs).get(name)


@dataclass
class Reply:
    """The body is JSON, or bytes, or an iterator of bytes that is sent with no length."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


class Api:
    """Answers each request with what `answer` returns: a Reply, or the body of one."""

    def __init__(self, certificate=None, key=None):
        self.answer = lambda request: []
        self.requests = []
        api = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                with suppress(OSError):
                    api._serve(self)

            def do_POST(self):
                self.do_GET()

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer((HOST, 0), Handler)
        self._server.handle_error = lambda *arguments: None
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, key)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"{'https' if certificate else 'http'}://{HOST}:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    def plays(self, *replies):
        """Gives these replies in turn, whatever is asked."""
        self.requests.clear()
        self.answer = lambda request: replies[len(self.requests) - 1]

    def sent(self, name):
        return [request[name] for request in self.requests]

    def _serve(self, handler):
        path, _, query = handler.path.partition("?")
        pairs = parse_qsl(query, keep_blank_values=True)
        self.requests.append(Request(handler.command, path, pairs, handler.headers))
        reply = self.answer(self.requests[-1])
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        body, headers = reply.body, reply.headers
        if hasattr(body, "__next__"):
            handler.close_connection = True
        else:
            body = [body if isinstance(body, bytes) else json.dumps(body).encode()]
            headers = {"Content-Length": len(body[0])} | headers
        handler.send_response(reply.status)
        for name, values in headers.items():
            for value in values if isinstance(values, list) else [values]:
                handler.send_header(name, value)
        handler.end_headers()
        for part in body:
            handler.wfile.write(part)


class Broker:
    """A Kafka server, behind clients that are not Reknit's."""

    def __init__(self, server):
        self.server = server
        self.settings = {"bootstrap.servers": f"{HOST}:{server.port}", "log_level": 0}
        self.admin = AdminClient(self.settings)
        self.producer = self.make_producer()

    def make_producer(self, settings=None):
        """It keeps the order of messages when a new partition makes it send them again."""
        own = {"linger.ms": 1, "enable.idempotence": True}
        return Producer(self.settings | own | (settings or {}))


def finish(futures):
    return [future.result(WAIT_S) for future in futures.values()]


class Topic:
    """A new topic, with a group of the same name."""

    def __init__(self, broker, partitions=1):
        self.broker = broker
        self.name = f"t-{uuid.uuid4().hex[:8]}"
        self.url = broker.server.address()
        finish(broker.admin.create_topics([NewTopic(self.name, partitions)]))

    def connector(self, **keys):
        return {"topics": [self.name], "group_id": self.name, "idle_ms": 0} | keys

    def send(self, *values, partition=0, producer=None, **options):
        """An object's `id` is its key, unless one is given. None is a tombstone."""
        producer = self.broker.producer if producer is None else producer
        failures = []
        for value in values:
            key = {"key": str(value["id"])} if isinstance(value, dict) and "id" in value else {}
            producer.produce(
                self.name,
                value if value is None or isinstance(value, bytes) else json.dumps(value),
                partition=partition,
                on_delivery=lambda error, message: failures.append(error),
                **key | options,
            )
        assert producer.flush(WAIT_S) == 0
        assert not any(failures)

    def grow_to(self, partitions):
        finish(self.broker.admin.create_partitions([NewPartitions(self.name, partitions)]))
        topics = self.broker.producer.list_topics
        while len(topics(self.name, WAIT_S).topics[self.name].partitions) < partitions:
            pass

    def remake(self):
        finish(self.broker.admin.delete_topics([self.name]))
        finish(self.broker.admin.create_topics([NewTopic(self.name, 1)]))
        self.broker.producer = self.broker.make_producer()

    def drop_before(self, offset):
        """As retention would."""
        finish(self.broker.admin.delete_records([TopicPartition(self.name, 0, offset)]))

    def committed(self):
        """The group's offset in the first partition, or None."""
        with closing(Consumer(self.broker.settings | {"group.id": self.name})) as consumer:
            (found,) = consumer.committed([TopicPartition(self.name, 0)], WAIT_S)
        return found.offset if found.offset >= 0 else None
