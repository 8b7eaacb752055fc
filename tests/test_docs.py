"""Runs every code block of the README, the manual and the examples' pages."""

import pytest

import manual.claims  # noqa: F401
from harness.program import ROOT
from manual.blocks import BLOCKS, PAGES, blocks_of, hides_a_block
from manual.scenes import SCENES
from manual.stage import Stage

# test_install.py, test_install_python.py and test_spark.py run the blocks with these marks.
INSTALLS = ("pip", "git", "wheel", "deb", "prefix", "consumer", "spark")


def play(block, stage):
    setting = SCENES.get(block.mark)
    if hasattr(setting, "is_claim"):
        setting(stage, block)
    elif block.language == "yaml" and (":" in block.mark or not block.mark):
        stage.write("manifest.yaml", block.manifest())
        stage.reknit("check", "manifest.yaml")
    elif setting and hasattr(stage, f"run_{block.language}"):
        setting(stage, block)
        stage.run(block)
    else:
        pytest.fail(f"nothing runs {block}; tests/README.md says how to mark it")


@pytest.mark.parametrize(
    "block",
    [
        pytest.param(block, id=repr(block), marks=getattr(SCENES.get(block.mark), "marks", ()))
        for block in BLOCKS
        if (block.language, block.mark) != ("text", "diagram") and block.mark not in INSTALLS
    ],
)
@pytest.mark.slow
def test_block(block, tmp_path, request):
    play(block, Stage(tmp_path, request.getfixturevalue))


def test_all_code_is_between_fences():
    assert not [page.relative_to(ROOT) for page in PAGES if hides_a_block(page.read_text())]
    assert hides_a_block("Run:\n\n    reknit load\n")
    assert hides_a_block("```sh\nreknit load\n")


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        ("```\nreknit load\n```", "nothing runs"),
        ("```text\nloaded\n```", "nothing runs"),
        ("```sh\ntrue\n```", "nothing runs"),
        ("```sh nowhere\ntrue\n```", "nothing runs"),
        ("```sh shop\nreknit lode shop.yaml\ntrue\n```", "there is no command"),
        ("```sh shop\ncd nowhere && true\ntrue\n```", "No such file"),
        ("```sh shop\necho one\n```\n```text output\ntwo\n```", "two"),
        ("```sh shop\necho neo4j://localhost\n```", "no stand-in"),
        ("```sh shop\necho localhost:9464\n```", "no stand-in"),
        ("```yaml library:steps\n- {vertex: Bok}\n```", "unknown vertex type"),
    ],
)
def test_a_wrong_block_fails(page, reason, tmp_path):
    (block,) = blocks_of("page.md", page)
    with pytest.raises((AssertionError, pytest.fail.Exception), match=reason):
        play(block, Stage(tmp_path))
