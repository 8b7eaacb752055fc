"""The folder and the servers in which one block runs."""

import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

from harness.program import PROGRAM, ROOT, environment, reknit
from servers import HOST

TIMEOUT_S = 600
ADDRESS = re.compile(
    r"\b(?!(?:git\+)?file:)[a-z][a-z0-9+]*://[^\s'\"]+|\b(?:localhost|[\d.]{7,}):\d+"
)


def shape_of(output):
    """Less what differs from run to run."""
    return re.sub(r"\b\d+\.\d s\b", "0.0 s", output).strip()


class Stage:
    def __init__(self, folder, fixture=None):
        self.folder = folder / "work"
        self.tools = folder / "tools"
        self.folder.mkdir(exist_ok=True)
        self.tools.mkdir()
        self.fixture = fixture
        self.stand_ins = {}
        self.graphs = []  # What Cypher runs on.
        path = os.pathsep.join(map(str, [self.tools, PROGRAM.parent, os.environ["PATH"]]))
        self.variables = {
            "PATH": path,
            "REKNIT_PROGRAM": str(PROGRAM),
            "PYTHONPATH": str(PROGRAM.parent / "python"),
        }

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def add_tool(self, name, script):
        (self.tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.tools / name).chmod(0o755)

    def reknit(self, *arguments, code=0):
        return reknit(*arguments, cwd=self.folder, code=code, **self.variables)

    def localised(self, text):
        """With the stand-ins put in. No address of the manual's own may be left to connect to."""
        if self.stand_ins:
            shown = "|".join(map(re.escape, sorted(self.stand_ins, key=len, reverse=True)))
            text = re.sub(shown, lambda found: self.stand_ins[found[0]], text)
        for address in ADDRESS.findall(text.replace("://…", "")):
            ours = [url for url in self.stand_ins.values() if f"{HOST}:" in url]
            assert any(url in address for url in ours), f"the scene has no stand-in for {address}"
        return text

    def call(self, *words):
        done = subprocess.run(
            words,
            cwd=self.folder,
            env=environment(**self.variables),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=TIMEOUT_S,
            check=False,
        )
        assert done.returncode == 0, f"exit {done.returncode}\n{done.stdout[-6000:]}"
        return done.stdout

    def run(self, block):
        output = getattr(self, f"run_{block.language}")(self.localised(block.text))
        if block.output is not None:
            shown = self.localised(block.output)
            assert shape_of(output) == shape_of(shown), f"it printed\n{output}\nand not\n{shown}"
        return output

    def run_sh(self, text):
        # Unlike -e alone, this also fails a line such as `a && b` where `a` fails.
        lines = re.sub(
            r"^([^#\n]* && [^#\n]*[^#\n\\])(#.*)?$", r"{ \1; } || exit", text, flags=re.M
        )
        return self.call("bash", "-euo", "pipefail", "-c", lines)

    def run_python(self, text):
        (self.tools / "block.py").write_text(text)
        return self.call(sys.executable, self.tools / "block.py")

    def run_cpp(self, text):
        """Statements with no `main` are put in one."""
        includes = re.findall(r"^#include.*\n", text, re.MULTILINE)
        body = re.sub(r"^#include.*\n", "", text, flags=re.MULTILINE)
        source, program = self.tools / "block.cpp", self.tools / "block"
        source.write_text(
            "".join(includes) + (body if "main(" in body else f"int main() {{{body}}}")
        )
        library = [f"-L{PROGRAM.parent}", f"-Wl,-rpath,{PROGRAM.parent}", "-lreknit"]
        self.call("c++", "-std=c++20", f"-I{ROOT}/include", source, "-o", program, *library)
        return self.call(program)

    def run_sql(self, text):
        with closing(sqlite3.connect(self.folder / "shop.db")) as graph:
            rows = graph.execute(text).fetchall()
        assert rows
        return "\n".join("|".join(map(str, row)) for row in rows)

    def run_cypher(self, text):
        assert self.graphs, "the scene has no server"
        for graph in self.graphs:
            rows = graph.query(text)
            assert rows
        return "\n".join("|".join(map(str, row)) for row in rows)


def check_demo(stage, program, script=ROOT / "examples/shop/demo.sh"):
    output = stage.call("env", f"REKNIT_PROGRAM={program}", script)
    assert "\n+102|Hillside School|Porto|Table loom|1\n" in output, output
