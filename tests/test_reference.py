"""Completion in the real shells, and the manual page through `man`, against what --help lists."""

import os
import pty
import re
import select
import shutil
import subprocess
from functools import cache

import pytest

from conftest import do_without
from harness.program import PROGRAM, ROOT, TIMEOUT_S, environment, reknit

# A line as typed, and after Tab. `db.yaml` and `data/` are in the folder.
COMPLETIONS = {
    "reknit ups": "reknit upsert",
    "reknit --vers": "reknit --version",
    "reknit load d.yaml --reb": "reknit load d.yaml --rebuild",
    "reknit sync d.yaml --reb": "reknit sync d.yaml --reb",
    "reknit load db": "reknit load db.yaml",
    "reknit load --report db": "reknit load --report db.yaml",
    "reknit load --threads db": "reknit load --threads db",
    "reknit load --state-dir d": "reknit load --state-dir data/",
    "reknit plan --mode u": "reknit plan --mode upsert",
    "reknit plan --mode=u": "reknit plan --mode=upsert",
    "reknit export --format g": "reknit export --format graphml",
    "reknit export -o db": "reknit export -o db.yaml",
    "reknit completion z": "reknit completion zsh",
    "ingest --db-c": "ingest --db-config-path",
    "ingest --schema-path db": "ingest --schema-path db.yaml",
}


@cache
def help_of(*command):
    return reknit(*command, "--help", cwd=ROOT).stdout


def commands():
    return re.findall(r"^  (\S+)", help_of().split("Subcommands:")[1], re.MULTILINE)


def flags_of(command):
    return re.findall(r"^  (?:-\w,)?(--[\w-]+)", help_of(command), re.MULTILINE)


def need(program):
    return shutil.which(program) or do_without(f"install {program}")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "work/data").mkdir(parents=True)
    (tmp_path / "work/db.yaml").touch()
    return tmp_path / "work"


def variables_for(folder):
    path = f"{PROGRAM.parent}:{os.environ['PATH']}"
    return environment(PATH=path, HOME=str(folder.parent), TERM="dumb", INPUTRC="/dev/null")


def after_tab(shell, setup, lines, folder):
    """Types each line and Tab at a terminal, then has the shell save what the line became."""
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        shell,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        cwd=folder,
        env=variables_for(folder),
        start_new_session=True,
    ) as process:
        try:
            saves = [f"{line}\t\x05\x01echo >>../lines \n" for line in lines]
            for keys in [f"{setup}; PS1=rea''dy:\n", *saves]:
                os.write(ours, keys.encode())
                shown = b""
                while not re.search(rb"\n.*ready:", shown):
                    assert select.select([ours], [], [], TIMEOUT_S)[0], shown
                    shown += os.read(ours, 4096)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
    return (folder.parent / "lines").read_text().splitlines()


def test_bash_completes(folder):
    # Every command, and every flag of each, from all but its last letter.
    wanted = dict(COMPLETIONS)
    for start, words in [("reknit", commands())] + [
        (f"reknit {command}", flags_of(command)) for command in commands()
    ]:
        for word in words:
            if sum(other.startswith(word[:-1]) for other in words) == 1:
                wanted[f"{start} {word[:-1]}"] = f"{start} {word}"
    assert len(wanted) > 150
    setup = "source <(reknit completion bash)"
    lines = after_tab(["bash", "--norc", "-i"], setup, wanted, folder)
    assert lines == list(wanted.values())


@pytest.mark.parametrize(
    "setup",
    [
        "compinit -D -u; source <(reknit completion zsh)",
        "reknit completion zsh >~/_reknit; fpath=(~ $fpath); compinit -D -u",
    ],
)
def test_zsh_completes(setup, folder):
    setup = f"bindkey -e; autoload compinit; {setup}"
    lines = after_tab([need("zsh"), "-f", "-i"], setup, COMPLETIONS, folder)
    # It leaves the cursor after a flag's = or a folder's slash, and may take either back.
    assert [line.rstrip("=/") for line in lines] == [
        end.rstrip("/") for end in COMPLETIONS.values()
    ]


def test_fish_completes(folder):
    asks = "".join(f"; echo (complete -C '{line}' | cut -f1)" for line in COMPLETIONS)
    done = subprocess.run(
        [need("fish"), "--no-config", "-c", "reknit completion fish | source" + asks],
        cwd=folder,
        env=variables_for(folder),
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stderr == ""
    wanted = ["" if line == end else end.split()[-1] for line, end in COMPLETIONS.items()]
    assert done.stdout.splitlines() == wanted


def test_the_manual_page_has_every_command_and_flag(tmp_path):
    done = subprocess.run(
        [need("man"), "--warnings=w", "-l", "-"],
        input=reknit("manual", cwd=tmp_path).stdout,
        env=environment(MANWIDTH="200", LC_ALL="C"),
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stderr == ""
    assert reknit("--version", cwd=tmp_path).stdout.strip() in done.stdout
    _, *parts = re.split(r"^   (\S+)\n", done.stdout.split("EXIT STATUS")[0], flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    assert list(sections) == commands()
    for command, section in sections.items():
        shown = re.findall(r"^ {7}(?:-\w, )?(--[\w-]+)", section, re.MULTILINE)
        assert ["--help", *shown] == flags_of(command)
        assert section.split("\n")[0].strip() == help_of(command).split("\n")[0] + "."

    codes = re.findall(r"^\| (\d+) \|", (ROOT / "docs/cli.md").read_text(), re.MULTILINE)
    assert re.findall(r"^ +(\d+) ", done.stdout.split("EXIT STATUS")[1], re.MULTILINE) == codes


def test_the_version_is_the_project_s(tmp_path):
    (version,) = re.findall(r"project\(reknit VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
    for program in (PROGRAM, PROGRAM.with_name("ingest")):
        assert reknit("--version", cwd=tmp_path, program=program).stdout == f"reknit {version}\n"
