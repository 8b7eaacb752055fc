"""A shop in PostgreSQL or MySQL, writers that change it at random, and the graph that it means."""

import itertools
import random
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager

import psycopg
import pymysql

from harness.following import repeating, values
from harness.graph import Graph
from harness.program import ROOT

MANIFEST = ROOT / "tests/manifests/busy_shop.yaml"
CASCADE = "ON UPDATE CASCADE ON DELETE CASCADE"
TABLES = {
    "accounts": "id INT PRIMARY KEY, balance INT NOT NULL",
    "customers": "id INT PRIMARY KEY, name TEXT, tier VARCHAR(9) DEFAULT 'basic'",
    "orders": f"""id INT PRIMARY KEY, customer_id INT, total DECIMAL(10, 2), placed DATE,
        FOREIGN KEY (customer_id) REFERENCES customers (id) {CASCADE}""",
    "articles": "id INT PRIMARY KEY, views INT, body TEXT",
    # No constraint ties a row to its article, so some edges wait.
    "items": f"""order_id INT, article_id INT, quantity INT, PRIMARY KEY (order_id, article_id),
        FOREIGN KEY (order_id) REFERENCES orders (id) {CASCADE}""",
    "wishes": "customer_id INT, article_id INT, PRIMARY KEY (customer_id, article_id)",
    "seats": "id INT, customer_id INT, note TEXT, PRIMARY KEY (id)",
}
FOR_POSTGRESQL = (
    # Without compression, a few kB are stored out of line, and left out of an update.
    "ALTER TABLE articles ALTER body SET STORAGE EXTERNAL",
    "ALTER TABLE seats ALTER note SET STORAGE EXTERNAL",
    # A deferrable key cannot be the replica identity.
    "ALTER TABLE seats DROP CONSTRAINT seats_pkey, ADD PRIMARY KEY (id) DEFERRABLE",
    "ALTER TABLE seats REPLICA IDENTITY FULL",
)
ROWS = 30  # In each table at first. Keys are drawn from twice as many, so they are used again.
TOTAL = 100 * ROWS
WRITERS = 3
# What a writer meets when it gets in another's way.
CLASHES = (
    psycopg.IntegrityError,
    psycopg.errors.LockNotAvailable,
    psycopg.errors.DeadlockDetected,
    pymysql.IntegrityError,
    pymysql.OperationalError,
)


class NoRow(Exception):
    """A statement changed nothing, so its transaction is rolled back."""


class Writer:
    """Each change gives its statements, and each of those must change a row."""

    def __init__(self, connection, is_postgresql, seed):
        self.cursor = connection.cursor()
        self.is_postgresql = is_postgresql
        self.chance = random.Random(seed)
        self.done = Counter()
        self.cursor.execute(
            "SET lock_timeout = '50ms'"
            if is_postgresql
            else "SET lock_wait_timeout = 1, innodb_lock_wait_timeout = 1"
        )

    def transact(self):
        changes = self.chance.choices(list(CHANGES), CHANGES.values(), k=self.chance.randint(1, 4))
        self.cursor.execute("BEGIN")
        try:
            for change in changes:
                for statement in change(self):
                    self.cursor.execute(statement)
                    if self.cursor.rowcount == 0 and not statement.startswith("TRUNCATE"):
                        raise NoRow
                time.sleep(self.chance.random() / 200)
        except (NoRow, *CLASHES):
            self.cursor.execute("ROLLBACK")
            return
        is_kept = self.chance.random() < 0.9
        self.cursor.execute("COMMIT" if is_kept else "ROLLBACK")
        self.done.update([change.__name__ for change in changes] if is_kept else ["rollback"])

    def some(self, table, column="id"):
        self.cursor.execute(f"SELECT {column} FROM {table} ORDER BY 1")
        return self.chance.choice(self.cursor.fetchall() or [[0]])[0]

    def unused(self, table):
        self.cursor.execute(f"SELECT id FROM {table}")
        used = {key for (key,) in self.cursor.fetchall()}
        return self.chance.choice(sorted(set(range(1, 2 * ROWS)) - used) or [1])

    def long_text(self):
        return f"'{self.chance.randbytes(1500).hex()}/topic-{self.chance.randrange(40)}'"

    def new_row(self, table, key):
        number = self.chance.randrange(-9999, 9999)
        match table:
            case "accounts":
                row = f"{key}, 0"
            case "customers":
                row = f"{key}, 'Zoë {number}', {self.chance.choice(['DEFAULT', 'NULL'])}"
            case "orders":
                day = f"'{1970 + number // 200}-02-28'"
                row = f"{key}, {self.some('customers')}, {number / 100}, {day}"
            case "articles":
                row = f"{key}, 0, {self.long_text()}"
            case "items":
                row = f"{self.some('orders')}, {key}, {number}"
            case "wishes":
                row = f"{self.some('customers')}, {key}"
            case "seats":
                row = f"{key}, {self.some('customers')}, {self.long_text()}"
        return f"INSERT INTO {table} VALUES ({row})"

    def insert(self):
        table = self.chance.choice(list(TABLES))
        is_link = table in ("items", "wishes")
        yield self.new_row(table, self.some("articles") if is_link else self.unused(table))

    def transfer(self):
        amount = self.chance.randint(1, 50)
        for sign in "-+":
            account = self.some("accounts")
            yield f"UPDATE accounts SET balance = balance {sign} {amount} WHERE id = {account}"

    def move_foreign_key(self):
        table = self.chance.choice(["orders", "seats"])
        customer = self.some("customers") if self.chance.random() < 0.8 else "NULL"
        yield f"UPDATE {table} SET customer_id = {customer} WHERE id = {self.some(table)}"

    def change_key(self, table=None):
        table = table or self.chance.choice(["accounts", "customers", "orders", "seats"])
        yield f"UPDATE {table} SET id = {self.unused(table)} WHERE id = {self.some(table)}"

    def change_key_beside_long_text(self):
        for _ in range(self.chance.randint(1, 2)):
            yield from self.change_key("articles")

    def swap_keys(self):
        """At once where the key is deferrable, and otherwise by way of a third."""
        table = self.chance.choice(["seats", "articles"])
        one, other = self.some(table), self.some(table)
        if table == "seats" and self.is_postgresql:
            yield f"UPDATE seats SET id = {one + other} - id WHERE id IN ({one}, {other})"
            return
        for old, new in ((one, -one), (other, one), (-one, other)):
            yield f"UPDATE {table} SET id = {new} WHERE id = {old}"

    def update_beside_long_text(self):
        yield f"UPDATE articles SET views = views + 1 WHERE id = {self.some('articles')}"

    def rewrite_long_text(self):
        body = self.long_text() if self.chance.random() < 0.8 else "NULL"
        yield f"UPDATE articles SET body = {body} WHERE id = {self.some('articles')}"

    def update_many(self):
        yield f"UPDATE items SET quantity = quantity + 1 WHERE article_id > {self.some('articles')}"

    def delete(self):
        table = self.chance.choice([table for table in TABLES if table != "accounts"])
        column = "article_id" if table in ("items", "wishes") else "id"
        yield f"DELETE FROM {table} WHERE {column} = {self.some(table, column)}"

    def delete_and_insert_again(self):
        key = self.some("articles")
        yield f"DELETE FROM articles WHERE id = {key}"
        yield self.new_row("articles", key)

    def truncate(self):
        """In MySQL it commits what came before."""
        yield self.new_row("wishes", self.some("articles"))
        yield "TRUNCATE TABLE wishes"
        if not self.is_postgresql:
            self.cursor.execute("BEGIN")
        for key in self.chance.sample(range(1, 2 * ROWS), 4):
            yield self.new_row("wishes", key)


CHANGES = {
    Writer.insert: 10,
    Writer.transfer: 10,
    Writer.move_foreign_key: 3,
    Writer.change_key: 3,
    Writer.change_key_beside_long_text: 2,
    Writer.swap_keys: 3,
    Writer.update_beside_long_text: 3,
    Writer.rewrite_long_text: 1,
    Writer.update_many: 1,
    Writer.delete: 3,
    Writer.delete_and_insert_again: 1,
    Writer.truncate: 1,
}


class BusyShop:
    """The seed fixes each writer's choices, but not how their statements interleave."""

    def __init__(self, database, seed):
        self.database = database
        self._seeds = (f"{seed}/{number}" for number in itertools.count())
        self._writers = []
        database.run(*(f"CREATE TABLE {name} ({columns})" for name, columns in TABLES.items()))
        if database.kind == "postgresql":
            database.run(*FOR_POSTGRESQL)
        with self._writer() as writer:
            for table, key in itertools.product(TABLES, range(1, ROWS + 1)):
                writer.cursor.execute(writer.new_row(table, key))
        database.run(f"UPDATE accounts SET balance = {TOTAL // ROWS}")

    @contextmanager
    def _writer(self):
        with closing(self.database.connect()) as connection:
            yield Writer(connection, self.database.kind == "postgresql", next(self._seeds))

    @contextmanager
    def writing(self):
        with ExitStack() as stack:
            self._writers = [stack.enter_context(self._writer()) for _ in range(WRITERS)]
            with repeating(*(writer.transact for writer in self._writers)):
                yield

    def has_done_everything(self, times=3):
        names = ["rollback", *(change.__name__ for change in CHANGES)]
        return all(sum(writer.done[name] for writer in self._writers) >= times for name in names)

    def catch_up(self, follower):
        """Commits a mark, and waits until the graph has it."""
        self.database.run("INSERT INTO customers (id, name) VALUES (0, 'last')")
        follower.wait_until(lambda: values(follower.target, "Customer", "name").get(0))

    def graph(self):
        """What the manifest means, from a plain reading of the tables."""
        graph = Graph()
        present = {}

        def rows(table):
            return self.database.run(f"SELECT * FROM {table}")

        def add_vertex(kind, key, **properties):
            present[kind, key] = {"vertex": kind, "key": {"id": key}}
            given = {name: value for name, value in properties.items() if value is not None}
            graph.vertices.append(present[kind, key] | {"properties": given})

        def add_edge(source, relation, target, **properties):
            if source in present and target in present:
                ends = {"source": present[source], "target": present[target]}
                graph.edges.append({"edge": relation, **ends, "properties": properties})

        for key, balance in rows("accounts"):
            add_vertex("Account", key, balance=balance)
        for key, name, tier in rows("customers"):
            add_vertex("Customer", key, name=name, tier=tier)
        for key, customer, total, placed in rows("orders"):
            add_vertex("Order", key, total=float(total), placed=placed.isoformat())
            add_edge(("Order", key), "placed_by", ("Customer", customer))
        for key, views, body in rows("articles"):
            add_vertex("Article", key, views=views, body=body)
            if body is not None:
                topic = ("Topic", body.rpartition("/")[2])
                if topic not in present:
                    add_vertex(*topic)
                add_edge(("Article", key), "about", topic)
        for order, article, quantity in rows("items"):
            add_edge(("Order", order), "contains", ("Article", article), quantity=quantity)
        for customer, article in rows("wishes"):
            add_edge(("Customer", customer), "wishes", ("Article", article))
        for key, customer, note in rows("seats"):
            add_vertex("Seat", key, note=note)
            add_edge(("Seat", key), "held_by", ("Customer", customer))
        return graph
