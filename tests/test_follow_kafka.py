"""The offsets of a `follow` of Kafka."""

import re

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions

from harness.databases import SqliteFile
from harness.following import Notes
from harness.streams import WAIT_S, Topic, finish

pytestmark = [pytest.mark.server, pytest.mark.xdist_group("kafka")]


@pytest.fixture
def topic(broker):
    return Topic(broker, partitions=2)


@pytest.fixture
def table(tmp_path):
    database = SqliteFile(tmp_path)
    yield database
    database.close()


@pytest.fixture
def notes(table, topic, tmp_path):
    """The table's two rows are in the topic, one in each partition."""
    project = Notes(tmp_path, table)
    project.url = f"{topic.url}/{topic.name}"
    topic.send(created(1, "a"))
    topic.send(created(2, "b"), partition=1)
    return project


def created(key, note):
    return {"op": "c", "after": {"id": key, "note": note}, "source": {"table": "t"}}


def confirmed(topic):
    """The offset of each partition, in whichever group has one."""
    admin = topic.broker.admin
    offsets = {}
    for group in admin.list_consumer_groups().result(WAIT_S).valid:
        request = [ConsumerGroupTopicPartitions(group.group_id)]
        [found] = finish(admin.list_consumer_group_offsets(request))
        own = [part for part in found.topic_partitions if part.topic == topic.name]
        offsets |= {part.partition: part.offset for part in own}
    return offsets


def test_offsets_are_confirmed_while_it_runs(topic, notes, follow):
    follower = notes.followed(follow)
    follower.wait_until(lambda: confirmed(topic) == {0: 1, 1: 1})
    topic.send({"op": "d", "before": {"id": 1}, "source": {"table": "t"}})
    topic.send(None, key='{"id":1}')
    follower.wait_until(lambda: confirmed(topic) == {0: 3, 1: 1})
    # What is confirmed is durable, so the topic may forget it.
    follower.close()
    topic.drop_before(3)
    topic.send(created(3, "c"))
    notes.catch_up(idle=2)
    assert notes.notes() == {2: "b", 3: "c"}
    assert confirmed(topic) == {0: 4, 1: 1}


def test_a_topic_that_dropped_unread_events_is_refused_until_a_load(table, topic, notes, follow):
    notes.followed(follow).terminate()
    table.run("INSERT INTO t VALUES (3, 'c'), (4, 'd')")
    topic.send(created(3, "c"), created(4, "d"))
    topic.drop_before(2)
    assert re.search(r"\bload\b", notes.catch_up(code=5).stderr)
    assert notes.notes() == {1: "a", 2: "b"}
    notes.run("load", "--connection", table.url)
    topic.send(created(5, "e"))
    follow(notes, notes.url).wait_for("Row", "note", dict(enumerate("abcde", 1)))


def test_a_topic_that_is_not_there_is_named(notes):
    notes.url += ",misspelled"
    [warning] = notes.catch_up().report["warnings"]
    assert "no topic 'misspelled'" in warning
    assert notes.notes() == {1: "a", 2: "b"}
