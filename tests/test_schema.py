"""The JSON Schema against the manifest reader.

The harness also holds to the schema every manifest that any test's `check` or run accepts.
"""

import copy
import json
import re

import pytest
import yaml

from harness.program import ROOT, reknit
from harness.schema import SCHEMA, SCHEMA_PATH, flaw_of

SAMPLE = yaml.safe_load((ROOT / "tests/every_mapping.yaml").read_text())
DEFINITIONS = SCHEMA["definitions"] | {"manifest": SCHEMA}
MAPPINGS = sorted(name for name, rules in DEFINITIONS.items() if "properties" in rules)
WORDS_AT_ONCE = 95  # `check` stops at 100 mistakes.


def mappings_in(node):
    if isinstance(node, dict):
        yield node
        node = list(node.values())
    for inner in node if isinstance(node, list) else ():
        yield from mappings_in(inner)


def sample_with(name, entries):
    manifest = copy.deepcopy(SAMPLE)
    (mapping,) = [found for found in mappings_in(manifest) if found.get("description") == name]
    mapping.update(entries(mapping))
    return manifest


def sample_with_keys(name, keys):
    """Their values are null, so that they cannot make it a mapping of another kind."""
    return sample_with(name, lambda mapping: dict.fromkeys(set(keys) - mapping.keys()))


def schema_keys(name):
    rules = DEFINITIONS[name]
    return {*rules["properties"], *re.findall(r"\w+", " ".join(rules["patternProperties"]))}


@pytest.fixture(scope="module")
def vocabulary():
    """Every word that could be a key: the schema's, and those of the reader's plain strings."""
    words = {key for name in MAPPINGS for key in schema_keys(name)}
    for path in (ROOT / "src/manifest").rglob("*.[ch]*"):
        for text in re.findall(r'"([a-z0-9_/{} ]+)"', path.read_text()):
            words.update(re.findall(r"\w+", text))
    return sorted(words)


def mistakes_in(manifest, folder):
    """It always has one mistake more, so that the exit code is known."""
    (folder / "m.json").write_text(json.dumps(manifest | {"one mistake": 1}))
    return reknit("check", "m.json", cwd=folder, code=2).stderr


def test_the_program_prints_the_schema(tmp_path):
    assert reknit("schema", cwd=tmp_path).stdout == SCHEMA_PATH.read_text()


@pytest.mark.parametrize(
    "path",
    ["tests/every_mapping.yaml"]
    + [
        str(path.relative_to(ROOT))
        for path in sorted([*ROOT.glob("examples/*/*.yaml"), *ROOT.glob("bench/*.yaml")])
        if "vertex_config" in path.read_text()
    ],
)
def test_manifests_in_the_repository_validate(path):
    assert "is valid" in reknit("check", path, cwd=ROOT).stderr
    assert flaw_of(yaml.safe_load((ROOT / path).read_text())) is None


@pytest.mark.slow
@pytest.mark.parametrize("name", MAPPINGS)
def test_the_reader_and_the_schema_know_the_same_keys(name, vocabulary, tmp_path):
    known = set(vocabulary)
    for start in range(0, len(vocabulary), WORDS_AT_ONCE):
        manifest = sample_with_keys(name, vocabulary[start : start + WORDS_AT_ONCE])
        known -= set(re.findall(r"unknown key '(\w+)'", mistakes_in(manifest, tmp_path)))
    assert known == schema_keys(name)
    # So it is this definition that the schema applies there.
    assert flaw_of(sample_with_keys(name, known)) is None
    assert flaw_of(sample_with_keys(name, ["nonsense"]))


def choices_of(rules):
    rules = DEFINITIONS[rules["$ref"].split("/")[-1]] if "$ref" in rules else rules
    return [word for word in rules.get("anyOf", [rules])[0].get("enum", []) if word]


@pytest.mark.parametrize(
    ("name", "key"),
    [
        (name, key)
        for name in MAPPINGS
        for key, rules in DEFINITIONS[name]["properties"].items()
        # The other two choose between kinds of mapping, and the sample has each of those.
        if choices_of(rules) and key not in ("kind", "cmp_operator") and "_step" not in name
    ],
)
def test_the_reader_knows_the_words_that_the_schema_offers(name, key, tmp_path):
    def refuses(word):
        mistakes = mistakes_in(sample_with(name, lambda _: {key: word}), tmp_path)
        return f"cannot be '{word}'" in mistakes

    for word in choices_of(DEFINITIONS[name]["properties"][key]):
        for spelling in (word, word.title()):
            assert not refuses(spelling)
            assert flaw_of(sample_with(name, lambda _, word=spelling: {key: word})) is None
    assert refuses("nonsense") or key == "unit"  # That key is refused whatever its value.
    assert flaw_of(sample_with(name, lambda _: {key: "nonsense"}))


@pytest.mark.parametrize(
    ("name", "entries"),
    [
        ("vertex_config", {"vertices": {"name": "A"}}),
        ("vertex_type", {"fields": ["x"]}),
        ("property", {"required": "perhaps"}),
        ("property", {"reserved": True}),
        ("vertex_step", {"from": ["x"]}),
        ("file_connector", {"skip_rows": -1}),
        ("file_connector", {"retries": 3}),
    ],
)
def test_both_refuse_a_value_of_the_wrong_shape(name, entries, tmp_path):
    manifest = sample_with(name, lambda _: entries)
    (tmp_path / "m.json").write_text(json.dumps(manifest))
    reknit("check", "m.json", cwd=tmp_path, code=2)
    assert flaw_of(manifest)
