"""Input far past a limit is refused within caps on memory and on processor time."""

import gzip
import itertools
import json
import os
import resource
import subprocess

import pytest

from harness.program import PROGRAM, TIMEOUT_S, environment
from harness.sanitizers import bounds_cost
from harness.state import PEOPLE, as_lines, event
from harness.streams import Reply

pytestmark = [pytest.mark.slow, pytest.mark.targets("sqlite"), bounds_cost]
GIB = 1 << 30
CAPS = {resource.RLIMIT_AS: 768 << 20, resource.RLIMIT_CPU: 20}


def capped(project, command, *flags, code):
    """Returns all that it printed. Past a cap it is killed, or is out of memory."""

    def set_caps():
        for kind, most in CAPS.items():
            resource.setrlimit(kind, (most, most))

    done = subprocess.run(
        [PROGRAM, command, "graph.yaml", "--target", project.target.url, "--threads", "2", *flags],
        cwd=project.folder,
        # Each arena takes 64 MiB of addresses, whether or not it is used.
        env=environment(MALLOC_ARENA_MAX="1"),
        preexec_fn=set_caps,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_S,
        check=False,
    )
    assert done.returncode == code, done.stderr[:2000]
    assert "out of memory" not in done.stderr
    return done.stderr


def zstd(content):
    return subprocess.check_output(["zstd", "-c"], input=content)


def line_of_a_gibibyte(before, after):
    """Frames may follow one another."""
    return zstd(before.encode()) + zstd(b"x" * (GIB // 64)) * 64 + zstd(after.encode())


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("people.jsonl.zst", '{"id": "a"}\n{"id": "', '"}\n{"id": "z"}\n'),
        ("people.json.zst", '[{"id": "a"},\n{"id": "', '"},\n{"id": "z"}]'),
        ("people.csv.zst", 'id,city\na,\nbig,"', '"\nz,\n'),
        (
            "events.zst",
            as_lines([event("c", {"id": "a"})]),
            "\n" + as_lines([event("c", {"id": "z"})]),
        ),
    ],
    ids=["json lines", "json", "csv", "events"],
)
def test_a_line_of_a_gibibyte_is_one_invalid_record(project, name, before, after):
    project.write("graph.yaml", PEOPLE)
    project.write(name, line_of_a_gibibyte(before, after))
    capped(project, *(["follow", "--events", name] if name == "events.zst" else ["load"]), code=3)
    assert project.graph().lines() == ["Person(a)", "Person(z)"]
    [reject] = project.rejects()
    assert "64 MiB" in reject["reason"]


@pytest.mark.parametrize(("ending", "compress"), [("gz", gzip.compress), ("zst", zstd)])
def test_a_compression_bomb_stops_the_run(project, ending, compress):
    project.write("graph.yaml", PEOPLE)
    project.write(f"people.jsonl.{ending}", compress(b"x" * (GIB // 64)) * 64 * 20)
    assert "500 times its size" in capped(project, "load", code=4)


def test_records_and_events_nested_ten_million_deep_are_invalid(project):
    deep = "[" * 10**7 + "]" * 10**7
    project.write("graph.yaml", PEOPLE)
    project.write("people.jsonl", f'{{"id": "a", "name": {deep}}}\n')
    project.write("events", json.dumps(event("c", {"id": "b", "name": 0})).replace("0", deep))
    capped(project, "load", code=3)
    capped(project, "follow", "--events", "events", code=3)
    assert ["128 levels" in reject["reason"] for reject in project.rejects()] == [True, True]


ALIASES = "a0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(30)
)


@pytest.mark.parametrize("flag", [None, "--patch", "--connections"])
@pytest.mark.parametrize(
    ("text", "message"),
    [(ALIASES, "1000000 values"), ("[" * 100_000, "128 levels"), (None, "16777216 bytes")],
    ids=["aliases", "nesting", "size"],
)
def test_a_yaml_bomb_is_refused_wherever_yaml_is_read(project, flag, text, message):
    project.write("graph.yaml", PEOPLE)
    path = project.write("bomb.yaml" if flag else "graph.yaml", text or "")
    if text is None:
        os.truncate(path, GIB)
    if flag == "--connections":  # Its messages are vague, so that they quote no password.
        message = "not valid YAML"
    assert message in capped(project, "load", *([flag, path.name] if flag else []), code=2)


def test_an_endless_reply_stops_the_run(api, web):
    web.map_rows(path="/rows")
    api.answer = lambda request: Reply(itertools.repeat(b"[1," * 100_000))
    assert "over 64 MiB" in capped(web, "load", "--connection", api.url, code=4)
