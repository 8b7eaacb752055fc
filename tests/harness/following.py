"""A `follow` that runs beside the test, and a PostgreSQL database for it to follow."""

import sqlite3
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from harness.databases import PostgresDatabase, Tables
from harness.program import TIMEOUT_S
from harness.targets import Sqlite

WAIT_S = 60


def wait_until(condition):
    deadline = time.monotonic() + WAIT_S
    while not condition():
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.02)


class Follower:
    def __init__(self, project, events, *flags):
        self.target = project.target
        self._project = project
        self._flags = ["--events", events, *flags]
        self._log = tempfile.NamedTemporaryFile(dir=project.folder, suffix=".log")  # noqa: SIM115
        self._start()

    def _start(self):
        self.process = self._project.start("follow", *self._flags, stderr=self._log)

    @property
    def stderr(self):
        return Path(self._log.name).read_text()

    def wait_until(self, condition):
        """It must keep running meanwhile."""

        def is_met():
            assert self.process.poll() is None, f"it exited with {self.process.returncode}"
            return condition()

        try:
            wait_until(is_met)
        except AssertionError as failure:
            failure.add_note(self.stderr[-4000:])
            raise

    def wait_for(self, vertex_type, name, expected):
        """Until `values` gives exactly this."""
        self.wait_until(lambda: values(self.target, vertex_type, name) == expected)

    def kill_and_restart(self):
        assert self.process.poll() is None, self.stderr[-4000:]
        self.process.kill()
        self.process.wait()
        self._start()

    def terminate(self):
        self.process.terminate()
        assert self.process.wait(TIMEOUT_S) == 0, self.stderr[-4000:]

    def close(self):
        self.process.kill()
        self.process.wait()
        self._log.close()


def values(target, vertex_type, name):
    """As `target.values`, for a graph that may be in the making."""
    if not isinstance(target, Sqlite):
        return target.values(vertex_type, name)
    try:
        return target.values(vertex_type, name) if target.path.exists() else {}
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname.startswith("SQLITE_BUSY"):
            return {}
        raise


@contextmanager
def repeating(*actions):
    """Calls each over and over in a thread of its own, and then raises what any raised."""
    is_over = threading.Event()
    failures = []

    def repeat(action):
        try:
            while not is_over.wait(0.005):
                action()
        except Exception as failure:
            failures.append(failure)

    threads = [threading.Thread(target=repeat, args=[action]) for action in actions]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        is_over.set()
        for thread in threads:
            thread.join()
        if failures:
            raise failures[0]


class FollowedPostgres(PostgresDatabase):
    """It leaves no slot and no publication to the next test."""

    def slots(self):
        return [name for (name,) in self.run("SELECT slot_name FROM pg_replication_slots")]

    def publications(self):
        return [name for (name,) in self.run("SELECT pubname FROM pg_publication")]

    def wait_for_idle_slots(self):
        """The server takes a moment to notice that a client has gone."""
        wait_until(lambda: not self.run("SELECT 1 FROM pg_replication_slots WHERE active"))

    def drop_slots(self):
        self.wait_for_idle_slots()
        self.run("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots")

    def reconnect(self):
        self._own.close()
        self._own = self.connect()

    def close(self):
        self.run("SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots")
        self.drop_slots()
        for name in self.publications():
            self.run(f'DROP PUBLICATION "{name}"')
        super().close()


class Notes(Tables):
    """A project for a table of two rows. It follows the events at `url`."""

    def __init__(self, scratch, database):
        super().__init__(scratch / "notes", database)
        database.run(
            "CREATE TABLE t (id INT PRIMARY KEY, note TEXT)",
            "INSERT INTO t VALUES (1, 'a'), (2, 'b')",
        )
        self.map_rows("note")

    def notes(self):
        return values(self.target, "Row", "note")

    def followed(self, follow, *flags):
        """A follower that has brought in the two rows."""
        follower = follow(self, self.url, *flags)
        follower.wait_for("Row", "note", {1: "a", 2: "b"})
        return follower
