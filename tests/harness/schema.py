"""The JSON Schema of a manifest, applied as an editor would."""

import json
import re
from functools import cache
from pathlib import Path

import fastjsonschema
import yaml

SCHEMA_PATH = Path(__file__).resolve().parents[2] / "schema/manifest.schema.json"
SCHEMA = json.loads(SCHEMA_PATH.read_text())
RGMAPPING = re.compile(rb"vertexMappings|(?i:\bproperty\b.*\bgraph\b.*\btables\b\s*\()", re.DOTALL)


class EditorLoader(yaml.CSafeLoader):
    """To an editor, a date is text, and so is every key."""

    def construct_mapping(self, node, deep=False):
        return {str(key): value for key, value in super().construct_mapping(node, deep).items()}


for kind in ("timestamp", "value"):
    EditorLoader.add_constructor(f"tag:yaml.org,2002:{kind}", EditorLoader.construct_scalar)


@cache
def validator():
    return fastjsonschema.compile(json.loads(SCHEMA_PATH.read_text()))


def flaw_of(manifest):
    try:
        validator()(manifest)
    except fastjsonschema.JsonSchemaValueException as error:
        return error.message
    return None


@cache
def check_accepted(text):
    """The schema must accept every manifest that the program does. An RGMapping is none."""
    if RGMAPPING.search(text):
        return
    try:
        manifest = json.loads(text)
    except ValueError:
        manifest = yaml.load(text, EditorLoader)
    flaw = flaw_of(manifest)
    assert not flaw, f"Reknit accepts a manifest that {SCHEMA_PATH.name} does not: {flaw}"
