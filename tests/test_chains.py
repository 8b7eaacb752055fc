"""Real chains under a random workload, with the follower killed again and again."""

import os
import random
import time
import uuid
from contextlib import closing

import pytest
from confluent_kafka.admin import NewTopic

from conftest import PASSWORD
from harness import busy_shop
from harness.busy_shop import TABLES, TOTAL, BusyShop
from harness.databases import MySqlDatabase
from harness.following import repeating, values
from harness.server_targets import Neo4jGraph
from harness.streams import finish
from harness.targets import Sqlite
from servers import Debezium, MySQL

SEED = int(os.environ.get("REKNIT_CHAIN_SEED", 1))
KILLS = int(os.environ.get("REKNIT_CHAIN_KILLS", 6))
KILLS_PER_CRASH = 25  # Debezium takes long to start again, so only a long run crashes it.

pytestmark = [pytest.mark.server, pytest.mark.slow]


def total_in(target):
    """None where the target does not promise whole transactions."""
    if isinstance(target, Sqlite):
        return target.query("SELECT sum(balance) FROM Account")[0][0]
    if not isinstance(target, Neo4jGraph):
        return None
    # A Neo4j query reads no snapshot, and can see half of any commit. Each of Reknit's locks the
    # checkpoint, so none lands while this transaction holds that lock.
    with target.driver.session() as session, closing(session.begin_transaction()) as reader:
        reader.run("MATCH (c:_Reknit) SET c.reader = true").consume()
        return reader.run("MATCH (a:Account) RETURN sum(a.balance)").single()[0]


def play(shop, project, reference, follow, events, crash_source=lambda: None):
    for each in (project, reference):
        each.write(each.manifest, busy_shop.MANIFEST.read_text())
    target = project.target
    follower = follow(project, events)
    follower.wait_until(lambda: sum(values(target, "Account", "balance").values()) == TOTAL)
    follower.wait_until(lambda: len(values(target, "Seat", "note")) == busy_shop.ROWS)

    totals = []
    chance = random.Random(SEED)
    with repeating(lambda: totals.append(total_in(target))):
        with shop.writing():
            for kill in range(1, KILLS + 1):
                # Most kills fall among epochs, and the rest in the start that follows a kill.
                if kill % 3:
                    before = target.checkpoint()
                    follower.wait_until(lambda: target.checkpoint() != before)  # noqa: B023
                time.sleep(chance.random() * 0.4)
                follower.kill_and_restart()
                if kill % KILLS_PER_CRASH == 0:
                    crash_source()
            follower.wait_until(shop.has_done_everything)
        shop.catch_up(follower)
    follower.terminate()
    assert set(totals) in ({TOTAL}, {None})

    # A truncate of MySQL is in no transaction, so the mark may have overtaken it.
    if shop.database.kind == "mysql":
        project.run("follow", "--events", events, "--until-idle", 2)
    assert project.graph().lines() == shop.graph().lines()
    reference.run("load", "--connection", shop.database.url)
    assert project.dump() == reference.dump()
    project.run("verify")
    assert project.run("load", "--connection", shop.database.url).changed_nothing


def test_postgresql_through_pgoutput(source, project, reference, follow):
    play(BusyShop(source, SEED), project, reference, follow, source.url)


@pytest.fixture
def through_debezium(broker, make_server, project, reference, follow):
    def run(database, schema):
        shop = BusyShop(database, SEED)
        prefix = f"shop{uuid.uuid4().hex[:8]}"
        partitions = {f"{prefix}.{schema}.{table}": 3 for table in TABLES}
        partitions[f"{prefix}.transaction"] = 1
        if database.kind == "mysql":
            # With no transaction, nothing orders its truncate among other partitions.
            partitions[f"{prefix}.{schema}.wishes"] = 1
        finish(broker.admin.create_topics([NewTopic(*topic) for topic in partitions.items()]))
        with make_server(
            Debezium,
            broker=broker.server,
            source=database.server,
            database=database.name,
            prefix=prefix,
        ) as debezium:
            events = f"{broker.server.address()}/{','.join(partitions)}"
            play(shop, project, reference, follow, events, debezium.restart)

    return run


@pytest.mark.xdist_group("kafka")
@pytest.mark.targets("sqlite")
def test_postgresql_through_debezium(source, through_debezium):
    through_debezium(source, "public")


@pytest.mark.mysql
@pytest.mark.targets("sqlite")
def test_mysql_through_debezium(make_server, through_debezium):
    with make_server(MySQL, password=PASSWORD) as server, closing(MySqlDatabase(server)) as source:
        through_debezium(source, source.name)
