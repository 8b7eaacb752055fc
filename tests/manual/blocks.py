"""The fenced blocks of the manual. A block's mark follows its language, where no reader sees it."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

import yaml

from harness.program import ROOT

PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/README.md")]
FRAMES = Path(__file__).with_name("frames")
FENCE = re.compile(r"^ *(```+|~~~+)([^\n]*)\n(.*?)^ *\1 *$", re.MULTILINE | re.DOTALL)
INDENTED = re.compile(r"\n\n( {4}|\t)\S")


@dataclass(repr=False, eq=False)
class Block:
    page: str
    line: int
    language: str
    mark: str
    text: str
    neighbours: list  # All of the page's blocks.
    output: str | None = None  # The text of the next block, if that has the mark `output`.

    def __repr__(self):
        return f"{self.page}:{self.line}"

    @property
    def earlier(self):
        return [block for block in self.neighbours if block.line < self.line]

    def next(self, language):
        return next(b for b in self.neighbours if b.line > self.line and b.language == language)

    def last(self, language):
        return next(block for block in reversed(self.earlier) if block.language == language)

    def manifest(self):
        """The text itself, or with a mark FRAME:PLACE, that frame with the text put in."""
        if ":" not in self.mark:
            return self.text
        name, place = self.mark.split(":")
        frame = AnchorKeeper((FRAMES / f"{name}.yaml").read_text())
        root = frame.get_single_node()
        node, fragment = frame.kept[place], yaml.compose(self.text)
        assert node.id == fragment.id, f"{self.mark} is a {node.id}"
        if node.id == "mapping":
            keys = [key.value for key, _ in fragment.value]
            node.value = [entry for entry in node.value if entry[0].value not in keys]
        node.value += fragment.value
        return yaml.serialize(root)


class AnchorKeeper(yaml.SafeLoader):
    def compose_document(self):
        self.kept = self.anchors
        return super().compose_document()


def blocks_of(page, text):
    blocks = []
    for found in FENCE.finditer(text):
        language, _, mark = found[2].strip().partition(" ")
        line = text.count("\n", 0, found.start()) + 1
        body = textwrap.dedent(found[3])
        if mark == "output":
            blocks[-1].output = body
        else:
            blocks.append(Block(page, line, language, mark, body, blocks))
    return blocks


def hides_a_block(text):
    """Whether code is left that is not between two fences."""
    rest = FENCE.sub("", text)
    return bool(INDENTED.search(rest) or re.search(r"^[ >]*(```|~~~|<pre)", rest, re.MULTILINE))


BLOCKS = [
    block
    for page in sorted(PAGES)
    for block in blocks_of(str(page.relative_to(ROOT)), page.read_text())
]


def marked(mark):
    return [block for block in BLOCKS if block.mark == mark]
