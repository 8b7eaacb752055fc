- &base
  case: CSV values are text
  vertices: [{name: A, identity: [a], properties: [i, f, s, b]}]
  resources: [{name: r, encoding: utf-8, pipeline: [{vertex: A}]}]
  records: {r: "a,i,s\n1,07,\"é, \"\"x\"\"\"\n2, 8,y\n"}

- <<: *base
  case: a resource's encoding
  encoding: ISO-8859-1
  resources: [{name: r, encoding: ISO-8859-1, pipeline: [{vertex: A}]}]

- <<: *base
  case: types convert fields, and a failure rejects the record
  resources: [{name: r, types: {i: int, f: float, s: str, b: bool, a: decimal}, pipeline: [{vertex: A}]}]
  rejects: true
  records: {r: [{a: 1, i: " 07", f: "1e3", s: 2.0, b: 0}, {a: 2, f: 3, s: true, b: "true"}, {a: 3, i: x}, {a: 4, i: 7.9, s: [1, x]}]}

- <<: *base
  case: trivial fields are dropped before types apply
  resources: [{name: r, drop_trivial_input_fields: true, types: {i: int}, pipeline: [{vertex: A}]}]
  records: {r: [{a: 1, i: 1, s: x}, {a: 1, i: "", s: null}, {a: 2, s: "", f: 0, b: false}]}

- <<: *base
  case: a transform without its input is skipped
  resources: [{name: r, pipeline: &steps [{call: {module: builtins, foo: int, input: n, output: i}}, {vertex: A}]}]
  records: {r: [{a: 1, n: "5"}, {a: 2}, {a: 3, n: null}]}

- <<: *base
  case: under fail_fast it rejects the record
  resources: [{name: r, fail_fast: true, pipeline: *steps}]
  rejects: true
  records: {r: [{a: 1, n: "5"}, {a: 2}, {a: 3, n: null}]}

- <<: *base
  case: under fail_fast so does a rename
  resources: [{name: r, fail_fast: true, pipeline: [{rename: {n: i, m: s}}, {vertex: A}]}]
  rejects: true
  records: {r: [{a: 1, n: 5, m: x}, {a: 2, n: 6}, {a: 3}]}

- <<: *base
  case: a failed transform rejects the record unless it is tolerated
  resources: [{name: r, tolerate_transform_errors: false, pipeline: *steps}]
  rejects: true
  records: {r: [{a: 1, n: "5"}, {a: 2, n: x}]}

- &inferred
  case: every declared edge is inferred
  vertices: [{name: A, identity: [a]}, {name: B, identity: [b]}, {name: C, identity: [c]}]
  edges:
    - {source: A, target: B, relation: p}
    - {source: A, target: B, relation: q}
    - {source: B, target: A, relation: back}
    - {source: A, target: C, relation: p}
  resources: [{name: r, pipeline: &all [{vertex: A}, {vertex: B}, {vertex: C}]}]
  records: {r: [{a: 1, b: x, c: y}]}

- <<: *inferred
  case: no edge is inferred
  resources: [{name: r, infer_edges: false, pipeline: *all}]

- <<: *inferred
  case: only the listed edges are inferred
  resources: [{name: r, infer_edge_only: [{source: A, target: B, relation: q}, {source: A, target: C}], pipeline: *all}]

- <<: *inferred
  case: all but the listed edges are inferred
  resources: [{name: r, infer_edge_except: [{source: A, target: B}], pipeline: *all}]

- <<: *inferred
  case: an edge step ends inference for its ordered pair
  resources: [{name: r, pipeline: [{vertex: A}, {vertex: B}, {vertex: C}, {from: A, to: B, relation: q}]}]

- <<: *inferred
  case: even where infer_edge_only lists another relation of the pair
  resources:
    - name: r
      infer_edge_only: [{source: A, target: B, relation: p}]
      pipeline: [{vertex: A}, {vertex: B}, {from: A, to: B, relation: q}]

- <<: *inferred
  case: but there a step that joined nothing leaves the pair to inference
  resources:
    - name: r
      infer_edge_only: [{source: A, target: B}]
      pipeline: [{vertex: A}, {vertex: B}, {from: A, to: B, relation: q, match_target: nowhere}]

- &profile
  case: stored names
  vertices: [{name: A, identity: [a], properties: [v, w]}, {name: B, identity: [b]}]
  edges: [{source: A, target: B, relation: to, properties: [n, m], identities: [[source, target, m]]}]
  resources: [{name: r, pipeline: [{vertex: A}, {vertex: B}]}]
  records: {r: [{a: 1, v: 2, w: 3, b: x, n: 4, m: 5}, {a: 1, b: x, m: 6}]}
  db_profile:
    vertex_storage_names: {A: things}
    vertex_property_names: {A: {a: code, v: value}}
    edge_specs: [{source: A, target: B, relation: to, relation_name: reaches, property_names: {n: count, m: month}}]

- <<: *profile
  case: indexes
  edges: [{source: A, target: B, relation: to, properties: [n]}]
  records: {r: [{a: 1, v: 2, b: x, n: 4}]}
  indexes: true
  db_profile:
    vertex_indexes: {A: [{fields: [v, w], unique: true}]}
    edge_specs: [{source: A, target: B, relation: to, indexes: [{fields: [n]}]}]

- <<: *profile
  case: relation_name names an edge that has no relation
  edges: [{source: A, target: B}]
  db_profile: {edge_specs: [{source: A, target: B, relation_name: reaches}]}

- <<: *profile
  case: target_namespace names the graph
  db_profile: {target_namespace: test}

- case: ignored keys change nothing
  manifest:
    metadata: {name: whole}
    schema:
      metadata: {name: g, version: 1.0.0, description: d}
      graph:
        vertex_config:
          force_types: {}
          vertices: [{name: A, identity: [a], description: d}, {name: B, identity: [b], properties: [{name: v, description: d}]}]
        edge_config: {edges: [{source: A, target: B, relation: to, type: direct, description: d}]}
      db_profile:
        db_flavor: falkordb
        default_property_values: {vertices: {B: {v: 0}}}
        vertex_indexes: {B: [{fields: [v], name: i, type: hash, sparse: true, deduplicate: false, exclude_edge_endpoints: true}]}
        edge_specs: [{source: A, target: B, relation: to, indexes_mode: inherit}]
    ingestion_model:
      edges_on_duplicate: ignore
      resources: [{name: r, merge_collections: [], pipeline: [{vertex: A}, {vertex: B}]}]
  records: {r: [{a: 1, b: x}]}
