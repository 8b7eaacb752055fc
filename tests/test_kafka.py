"""The Kafka connector, against a real broker."""

import json
import random
import subprocess
from pathlib import Path
from urllib.parse import quote

import confluent_kafka
import pytest

from harness.streams import WAIT_S, Stream, Topic
from servers import HOST
from servers.kafka_server import BrokerProxy

pytestmark = [pytest.mark.server, pytest.mark.xdist_group("kafka")]


@pytest.fixture
def topic(broker):
    return Topic(broker)


@pytest.fixture
def stream(topic, tmp_path):
    project = Stream(tmp_path / "stream", topic)
    project.map_rows("a", "b", **topic.connector())
    return project


def rows(*ids):
    return [{"id": number} for number in ids]


def test_every_message_is_accounted_for(broker, topic, stream):
    other = Topic(broker, partitions=2)
    origin = ["_kafka_topic", "_kafka_partition", "_kafka_offset", "_kafka_key", "_kafka_headers"]
    keys = {"include_headers": True, "row_annotations": {"a": "fixed"}, "value_encoding": "json"}
    stream.map_rows("a", *origin, **topic.connector(**keys, topics=[topic.name, other.name]))
    topic.send(b"{broken", b"", [1], b"\xff")
    topic.send(None, key="nobody")
    topic.send({"id": 1, "a": "own", "_kafka_offset": -1}, headers=[("h", "é"), ("n", None)])
    other.send({"id": 2}, partition=1, key=b"\xff\x00")

    result = stream.read("sync", code=3)
    assert result.outcomes == {"invalid": 4, "ignored": 1, "applied": 2}
    found = stream.rows()
    assert json.loads(found[1].pop("_kafka_headers")) == {"h": "é", "n": None}
    assert found == {
        1: dict(zip(origin, [topic.name, 0, 5, "1"], strict=False), a="own"),
        2: dict(zip(origin, [other.name, 1, 0, "0xff00", "{}"], strict=True), a="fixed"),
    }
    version = result.report["resources"]["rows"]["source_version"]
    assert f"{topic.name}/0:6" in version.split()

    topic.send({"id": 3})
    assert stream.read("sync").outcomes == {"applied": 1}
    positions = [reject["position"] for reject in stream.rejects()]
    assert positions == [f"{topic.name}/0:{offset}" for offset in range(4)]


def test_syncs_and_prunes_end_where_one_load_does(broker, tmp_path):
    topic = Topic(broker, partitions=3)
    stream = Stream(tmp_path / "stream", topic)
    to_site = {"vertex": "Site", "from": {"site": "site"}}
    properties = [{"name": "a", "type": "INT"}, "b"]
    stream.describe(
        [
            {"name": "Row", "identity": ["id"], "properties": properties},
            {"name": "Site", "identity": ["site"]},
        ],
        [{"name": "rows", "sync": {"key": ["id"]}, "pipeline": [{"vertex": "Row"}, to_site]}],
        [topic.connector(resource_name="rows")],
        [{"source": "Row", "target": "Site", "relation": "at"}],
    )

    def expected(current):
        lines = {f"Site({row['site']})" for row in current.values()}
        for number, row in current.items():
            values = "".join(f" {name}={row[name]}" for name in "ab" if name in row)
            lines |= {f"Row({number}){values}", f"Row({number}) at Site({row['site']})"}
        return sorted(lines)

    draw = random.Random(1)
    current = {}
    for turn in range(6):
        removes = turn % 2 == 1
        for _ in range(12):
            number = draw.randrange(8)
            row = {"id": number, "site": draw.randrange(4), draw.choice("ab"): draw.randrange(9)}
            if removes and draw.random() < 0.3:
                topic.send(None, key=str(number), partition=number % 3)
                current.pop(number, None)
            else:
                topic.send(row, partition=number % 3)
                current[number] = row
        result = stream.read("sync")
        assert result.report["records"]["read"] == 12
        if removes:
            assert "cannot remove what earlier runs wrote" in result.stderr
            assert stream.read("sync", "--prune").report["records"]["read"] == 12 * (turn + 1)
        assert stream.graph().lines() == expected(current)
    assert stream.dump() == stream.fresh()
    assert stream.read("load").changed_nothing

    topic.send({"id": 9, "site": 1, "a": "bad"}, {"id": 9, "site": 2}, {"id": 9, "a": "bad"})
    assert stream.read("sync", code=3).outcomes == {"invalid": 2, "applied": 1}
    assert stream.read("load", code=3).changed_nothing
    assert stream.graph().lines() == expected(current | {9: {"site": 2}})


def test_an_upsert_patches_from_where_the_last_run_ended(topic, stream):
    topic.send({"id": 1, "a": 1}, {"id": 1, "b": 2})
    stream.read("upsert")
    topic.send({"id": 1, "a": 3})
    assert stream.read("upsert").outcomes == {"applied": 1}
    assert stream.rows() == {1: {"a": 3, "b": 2}}
    assert stream.read("upsert").outcomes == {}
    assert stream.read("sync", "--full").outcomes == {"ignored": 2, "applied": 1}
    assert stream.rows() == {1: {"a": 3}}


def test_messages_that_cannot_stand_alone_are_all_read_again(topic, stream):
    # With no `sync` block, a sync may write keys and no properties.
    stream.map_rows(owned=False, **topic.connector())
    topic.send({"id": 1, "a": 1})
    stream.read("sync")
    topic.send({"id": 1, "b": 2})
    assert stream.read("sync").report["records"]["read"] == 2
    stream.map_rows("a", "b", owned=False, **topic.connector())
    stream.read("load")
    assert stream.rows() == {1: {"a": 1, "b": 2}}

    stream.write("start.jsonl", '{"id": 1, "a": 7}\n{"id": 1, "b": 7}\n{"id": 2, "a": 7}')
    file = {"regex": "^start", "resource_name": "rows"}
    stream.map_rows("a", "b", others=[file], **topic.connector())
    stream.read("load", "--rebuild")
    assert stream.read("sync").changed_nothing
    assert stream.rows() == {1: {"b": 2}, 2: {"a": 7}}


def test_offsets_are_committed_only_with_an_epoch(topic, stream, tmp_path):
    topic.send(*rows(1, 2))
    stream.read("plan")
    assert topic.committed() is None
    stream.read("sync")
    assert topic.committed() == 2

    topic.send(b"broken", *rows(3))
    stream.read("plan", "--mode", "sync", code=3)
    stream.read("sync", "--max-rejects", "0", code=5)
    assert topic.committed() == 2
    assert stream.read("sync", code=3).outcomes == {"invalid": 1, "applied": 1}
    assert topic.committed() == 4

    # The group's offsets say nothing of what another graph holds.
    other = Stream(tmp_path / "other", topic)
    other.map_rows(**topic.connector())
    other.read("sync", code=3)
    assert other.ids() == [1, 2, 3]


def test_a_topic_that_has_lost_its_beginning_never_prunes(topic, stream):
    topic.send(*rows(1, 2, 3))
    stream.read("load")
    topic.drop_before(2)
    assert "from offset 2" in stream.read("sync", "--prune", code=5).stderr
    assert "kept the owners" in stream.read("load").stderr
    assert stream.ids() == [1, 2, 3]

    topic.send(*rows(4, 5))
    topic.drop_before(4)
    assert "dropped messages that no run has read" in stream.read("sync", code=5).stderr
    stream.read("load")
    topic.send(*rows(6))
    assert stream.read("sync").outcomes == {"applied": 1}
    assert stream.ids() == [1, 2, 3, 5, 6]


def test_a_topic_that_was_made_anew_is_not_resumed(broker, topic, stream):
    topic.send(*rows(1, 2))
    stream.read("sync")
    topic.remake()
    topic.send(*rows(3))
    assert "ends before what has been read" in stream.read("sync", code=5).stderr
    topic.send(*rows(4, 5))
    assert "is not the one that earlier runs read" in stream.read("sync", code=5).stderr
    stream.read("load")
    assert stream.ids() == [3, 4, 5]


def test_latest_leaves_out_what_came_before_the_first_run(topic, stream):
    stream.map_rows(**topic.connector(auto_offset_reset="latest"))
    topic.send(*rows(1))
    assert stream.read("sync").outcomes == {}
    topic.send(*rows(2))
    stream.read("sync")
    topic.grow_to(2)
    topic.send(*rows(3), partition=1)
    assert stream.read("load").outcomes == {"unchanged": 1, "applied": 1}
    assert "not from its beginning" in stream.read("sync", "--prune", code=5).stderr
    assert stream.ids() == [2, 3]
    stream.read("sync", "--prune", "--full")
    assert stream.ids() == [1, 2, 3]

    topic.send(*rows(2), partition=1)
    assert "1 owner had messages in more than one partition" in stream.read("load").stderr


def test_only_committed_transactions_are_read(broker, topic, stream):
    settings = {"transactional.id": topic.name, "compression.type": "zstd"}
    producer = broker.make_producer(settings)
    producer.init_transactions(WAIT_S)
    for number, end in [(1, producer.commit_transaction), (2, producer.abort_transaction)]:
        producer.begin_transaction()
        topic.send(*rows(number), producer=producer)
        end(WAIT_S)
    producer.begin_transaction()
    topic.send(*rows(3), producer=producer)
    stream.read("sync", "--prune")
    assert stream.ids() == [1]
    producer.commit_transaction(WAIT_S)
    # The broker marks the end of a transaction a moment after it has answered.
    producer.begin_transaction()
    topic.send(*rows(4), producer=producer)
    assert stream.read("sync").outcomes == {"applied": 1}
    assert stream.ids() == [1, 3]
    producer.abort_transaction(WAIT_S)


def test_a_run_waits_for_news_and_stops_on_time(topic, stream):
    stream.map_rows(**topic.connector(idle_ms=60_000, poll_timeout_ms=20))
    waiting = stream.start("sync", "--connection", topic.url)
    with pytest.raises(subprocess.TimeoutExpired):
        waiting.wait(0.5)
    topic.send(*rows(1))
    assert waiting.wait(WAIT_S) == 0
    assert stream.ids() == [1]

    stream.map_rows(**topic.connector(max_wait_ms=0))
    topic.send(*rows(2, 3))
    for outcome in ("unchanged", "applied"):
        stopped = stream.read("sync")
        assert stopped.outcomes == {outcome: 1}
        assert "the next run goes on from there" in stopped.stderr
    assert topic.committed() == 2
    assert stream.read("load").outcomes == {"unchanged": 2, "applied": 1}


def test_a_cut_in_mid_read_removes_nothing(broker, topic, stream):
    topic.send(*[{"id": number, "unmapped": "x" * 4000} for number in range(1000)])
    stream.read("load", "--memory-limit", "16MiB")
    topic.send(None, key="0")
    topic.send(*rows(1000))

    with BrokerProxy(broker.server, after_bytes=2_500_000) as proxy:
        stream.url = proxy.url
        failed = stream.read("load", code=4, REKNIT_CONNECTION_TIMEOUT="3")
        assert proxy.is_cut
    assert "1 partition not read to the end" in failed.stderr
    assert stream.ids() == list(range(1000))
    assert topic.committed() == 1000

    with BrokerProxy(broker.server, after_bytes=2_500_000, recovers=True) as proxy:
        assert stream.read("load").outcomes == {"ignored": 2, "unchanged": 999, "applied": 1}
        assert proxy.is_cut
    assert stream.ids() == list(range(1, 1001))


def test_sasl_and_tls(broker, topic, stream):
    server = broker.server
    stream.map_rows(**topic.connector(conn_proxy="bus"))
    topic.send(*rows(1))
    results = []

    def load(port, code=0, host=HOST, **settings):
        settings = {"bootstrap_servers": f"{host}:{port}"} | settings
        variables = {f"BUS_{name.upper()}": str(value) for name, value in settings.items()}
        results.append(stream.run("load", code=code, **variables))
        return results[-1].stderr

    trust = {"ssl_ca_location": server.certificate}
    login = {"sasl_username": server.user, "sasl_password": server.password}
    load(server.sasl_port, **trust, **login, security_protocol="SASL_SSL", client_id="me")
    url = f"kafka://{server.user}:{quote(server.password, safe='')}@{HOST}:{server.sasl_port}"
    load(0, **trust, url=url)
    own = {"ssl_certificate_location": server.certificate, "ssl_key_location": server.private_key}
    load(server.tls_port, **trust, **own)
    stream.run("load", BUS_URL=url, SSL_CERT_FILE=str(server.certificate))
    assert all(result.report["records"]["read"] == 1 for result in results)

    wrong = login | {"sasl_password": server.password + "x"}
    assert "Invalid username or password" in load(server.sasl_port, 4, **trust, **wrong)
    assert "certificate verify failed" in load(server.sasl_port, 4, **login)
    assert "certificate verify failed" in load(server.sasl_port, 4, "localhost", **trust, **login)
    load(server.tls_port, 4, **trust, timeout=1)
    assert "ssl_ settings" in load(server.tls_port, 4, ssl_ca_location="absent.crt")
    assert "does not use" in load(server.port, 2, **login, security_protocol="PLAINTEXT")
    assert "BUS_SASL_PASSWORD" in load(server.port, 2, security_protocol="SASL_PLAINTEXT")
    assert not stream.holds(server.password, *results)


def test_scram_works_or_says_which_library_it_needs(broker, topic, stream):
    server = broker.server
    topic.send(*rows(1))
    login = {"sasl_username": server.user, "sasl_password": server.password}
    settings = {"url": server.address(server.sasl_port), "sasl_mechanism": "scram-sha-512"}
    settings |= login | {"ssl_ca_location": str(server.certificate)}
    stream.write("connections.yaml", json.dumps({"default": settings}))
    command = ("load", "--connections", "connections.yaml")

    if subprocess.run(["pkg-config", "--atleast-version=2.6.1", "rdkafka"]).returncode == 0:
        stream.run(*command)
    else:
        assert "needs librdkafka 2.6.1" in stream.run(*command, code=4).stderr
        (newer,) = Path(confluent_kafka.__path__[0] + ".libs").glob("librdkafka*")
        stream.run(*command, LD_PRELOAD=str(newer))
    assert stream.ids() == [1]


def test_a_topic_that_is_not_there_is_not_made(broker, topic, stream):
    stream.map_rows(**topic.connector(topics=["absent"]))
    assert "cannot find the topic 'absent'" in stream.read("load", code=4).stderr
    assert "absent" not in broker.admin.list_topics(timeout=WAIT_S).topics
