"""Our own manifests give the same graph through GraFlo, a black box, and through Reknit."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from bench import peer
from conftest import available, do_without
from harness.differential import GraFlo, read_cases, read_graph
from harness.package import run_python
from harness.program import Project
from harness.server_targets import FalkorDbGraph
from servers import HOST, FalkorDB

CASES = read_cases(Path(__file__).with_name("graflo_cases"))

# `parent.key` is a key in the mapping or list under `parent`, and `key=word` is one of its values.
# A key of a step stands under `pipeline`.
LANGUAGE = """
    .schema .graph_schema .ingestion_model schema.metadata metadata.name schema.graph
    graph_schema.core_schema schema.db_profile graph.vertex_config graph.edge_config

    vertex_config.vertices vertex_config.identity_from_all_properties vertices.name
    vertices.properties vertices.identity vertices.hash_identity_properties vertices.assigned
    vertices.blank vertices.identity_funnel identity_funnel.branches identity_funnel.digest
    identity_funnel.include_branch_id branches.id branches.fields branches.when_all_present
    vertices.secondary_identities secondary_identities.name secondary_identities.fields
    properties.name properties.type properties.item_type merge=union type=INT type=UINT type=Float
    type=DOUBLE type=BOOL type=STRING type=DATETIME type=UUID type=LIST

    vertices.filters filters.field filters.value filters.and filters.OR filters.not filters.if_then
    filters.deps filters=AND filters=IN operator=OR cmp_operator=== cmp_operator=!= cmp_operator=>
    cmp_operator=>= cmp_operator=< cmp_operator=<= cmp_operator=ANY_IN cmp_operator=IS_NULL
    cmp_operator=IS_NOT_NULL operator=__eq__ operator=__ne__ operator=__gt__ operator=__ge__
    operator=__lt__ operator=__le__

    edge_config.edges edge_config.inverses edge_config.symmetric inverses.relation inverses.inverse
    edges.source edges.target edges.relation edges.properties edges.directed identities=source
    identities=target identities=relation

    db_profile.vertex_storage_names db_profile.vertex_property_names db_profile.vertex_indexes
    A.fields A.unique db_profile.target_namespace db_profile.edge_specs edge_specs.source
    edge_specs.target edge_specs.relation edge_specs.relation_name edge_specs.property_names
    edge_specs.indexes

    ingestion_model.resources ingestion_model.transforms ingestion_model.endpoints_on_ambiguous
    resources.name resources.pipeline resources.apply encoding=utf-8 encoding=ISO-8859-1
    resources.drop_trivial_input_fields resources.types resources.infer_edges
    resources.infer_edge_only resources.infer_edge_except infer_edge_only.relation
    resources.fail_fast resources.tolerate_transform_errors resources.extra_weights
    extra_weights.source extra_weights.target extra_weights.relation extra_weights.vertex_weights

    type=vertex type=edge type=descend type=vertex_router type=transform pipeline.descend
    pipeline.key pipeline.any_key pipeline.apply pipeline.pipeline

    pipeline.vertex pipeline.from pipeline.keep_fields extraction_scope=full
    extraction_scope=mapped_only pipeline.role pipeline.lookup_only pipeline.find
    pipeline.identity_optional pipeline.vertex_router pipeline.type_field pipeline.type_map
    pipeline.type_map_only pipeline.vertex_types pipeline.vertex_from_map lookup_only=B find.Firm

    pipeline.transform pipeline.rename pipeline.call when.field when.in call.module call.foo
    call.params call.use call.input call.output strategy=single strategy=each strategy=all
    call.input_groups call.output_groups dress.key dress.value target=keys call.keys keys.names
    mode=include mode=exclude

    pipeline.edge pipeline.create_edge pipeline.to pipeline.source pipeline.target
    pipeline.source_role pipeline.target_role pipeline.source_type_field pipeline.target_type_field
    pipeline.relation pipeline.relation_field pipeline.relation_map pipeline.relation_map_only
    pipeline.relation_from_key pipeline.match pipeline.match_source pipeline.match_target
    pipeline.exclude_source pipeline.exclude_target source_match=identity source_match=secondary
    target_match=by_code target_match=code target_match.Firm on_ambiguous=all on_ambiguous=first
    on_ambiguous=skip endpoints_on_ambiguous=error pipeline.properties pipeline.vertex_weights
    vertex_weights.name vertex_weights.fields vertex_weights.map vertex_weights.filter
    vertex_weights.keep_vertex_name pipeline.emit_inverse edge.links

    foo=int foo=float foo=str foo=bool foo=split_keep_part foo=try_int foo=round_str
    foo=remove_prefix foo=remove_suffix foo=camel_to_snake foo=snake_to_camel
    foo=parse_date_standard foo=parse_date_conf foo=parse_date_standard_to_epoch
    foo=parse_date_yahoo foo=parse_date_ibes foo=parse_date_reference foo=standardize
    foo=cast_ibes_analyst foo=normalized_key foo=gated_normalized_key foo=affix_gated_key
    foo=tagged_key foo=normalize_label foo=coalesce_fields foo=parse_multi_item
    foo=pick_unique_dict foo=clear_first_level_nones params.sep params.keep params.ndigits
    params.prefix params.suffix params.upper_first params.strip_prefix params.casefold
    params.strip_chars params.tag params.fields params.mapper params.direct params.keys_keep_nones
"""
# GraFlo takes it only for Neo4j, so no case can give the same graph.
ONLY_IN_A_DEPARTURE = {"merge=union"}


def words_in(node, parent=""):
    if isinstance(node, dict):
        for key, value in node.items():
            yield f"{parent}.{key}"
            yield from words_in(value, key)
    elif isinstance(node, list):
        for item in node:
            yield from words_in(item, parent)
    else:
        yield f"{parent}={node}"


def test_the_cases_use_every_key_and_function():
    def used(cases):
        return {word for case in cases for word in words_in(case.document)}

    agreeing = [case for case in CASES.values() if not case.departure]
    assert set(LANGUAGE.split()) - used(agreeing) == ONLY_IN_A_DEPARTURE
    assert used(CASES.values()) >= ONLY_IN_A_DEPARTURE


def test_the_departures_are_those_that_the_docs_list():
    page = (Path(__file__).parents[1] / "docs/graflo.md").read_text()
    table = page.partition("## Departures")[2].partition("\n## ")[0]
    topics = [line.split("|")[1].strip() for line in table.splitlines() if line.startswith("| ")]
    assert set(topics[1:]) == {case.departure for case in CASES.values() if case.departure}


@pytest.fixture(scope="session")
def graph():
    # The shared server has a named user, as whom GraFlo does not log in.
    with available(FalkorDB) as server, FalkorDbGraph(server) as made:
        yield made


@pytest.fixture(scope="session")
def graflo(graph):
    try:
        peer.install()
    except (OSError, subprocess.CalledProcessError):
        do_without(f"{peer.NAME} could not be installed; it needs python3-venv and PyPI")
    with GraFlo(graph.server) as process:
        yield process


def through_graflo(graflo, case, project):
    project.target.reset()
    errors = [graflo.ingest(case, project.folder, is_first) for is_first in case.runs(project)]
    stops = [f"stops with {error.partition(':')[0]}" for error in errors if error]
    assert case.departure or not stops, errors
    return sorted(read_graph(project.target, case) + stops)


def through_reknit(case, project):
    project.target.reset()
    if case.names_its_graph:
        project.target.url = project.target.url.rpartition("/")[0]
    for _ in case.runs(project):
        result = project.run("upsert", code=3 if case.rejects else 0)
        assert case.warns in result.stderr
    return read_graph(project.target, case)


@pytest.mark.server
@pytest.mark.xdist_group("graflo")
@pytest.mark.parametrize("name", CASES)
def test_a_manifest_gives_the_same_graph_but_for_the_departures(name, graflo, graph, tmp_path):
    case, project = CASES[name], Project(tmp_path, graph)
    theirs, ours = through_graflo(graflo, case, project), through_reknit(case, project)
    assert ours
    if case.departure:
        assert (theirs, ours) == (sorted(case.graflo), sorted(case.reknit))
        assert theirs != ours or case.warns
    else:
        assert ours == theirs


@pytest.mark.server
@pytest.mark.xdist_group("graflo")
@pytest.mark.usefixtures("graflo")
def test_a_script_runs_alike_with_only_its_imports_changed(graph, tmp_path):
    def run(package, **how):
        folder = shutil.copytree(Path(__file__).with_name("graflo_script"), tmp_path / package)
        script = folder / "script.py"
        script.write_text(re.sub("(?m)^from graflo", f"from {package}", script.read_text()))
        graph.reset()
        server = graph.server
        output, _ = run_python(script, HOST, server.port, server.default_path, cwd=folder, **how)
        return json.loads(output.splitlines()[-1])

    theirs = run("graflo", python=peer.PYTHON)
    assert '[["Machine"], {"model": "Band Saw", "serial": "m1"}]' in theirs["define"]
    assert run("reknit") == theirs
