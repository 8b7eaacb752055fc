- case: every block has a second spelling
  manifest:
    graph_schema:
      metadata: {name: g}
      core_schema:
        vertex_config: {vertices: [{name: A, identity: [a]}, {name: B, identity: [b]}]}
        edge_config: {edges: [{source: A, target: B, relation: to}]}
    ingestion_model: {resources: [{name: r, apply: [{vertex: A}, {vertex: B}]}]}
  records: {r: [{a: 1, b: x}]}

- &plain
  case: values keep their JSON types, and undeclared fields are dropped
  vertices: [{name: A, identity: [a], properties: [v]}]
  resources: [{name: r, pipeline: [{vertex: A}]}]
  records:
    r:
      - {a: 1, v: "", other: 1}
      - {a: "1", v: 2.0}
      - {a: 2.5, v: false}
      - {a: x, v: [1, 2]}
      - {a: 0, v: "é \" ' \\ \n 🙂"}
      - {a: " x", v: -9007199254740993}
      - {a: y, v: []}
      - {a: z, v: [1, x, 2.5]}

- <<: *plain
  case: values of every declared type
  vertices:
    - name: A
      identity: [a]
      properties:
        - {name: a, type: int}
        - {name: u, type: UINT}
        - {name: f, type: Float}
        - {name: d, type: DOUBLE}
        - {name: b, type: BOOL}
        - {name: s, type: STRING}
        - {name: t, type: DATETIME}
        - {name: g, type: UUID}
        - {name: l, type: LIST, item_type: STRING}
  records:
    r:
      - {a: -1, u: 2, f: 0.1, d: 1.0e+20, b: true, s: "", t: "2026-01-08", l: [b, a, b]}
      - {a: 2, t: "2026-01-08T06:00:00Z", g: 0a1b2c3d-0000-4000-8000-00000000000f}

- <<: *plain
  case: later values win and absent ones keep
  vertices: [{name: A, identity: [a, b], properties: [v, w]}]
  records: {r: [{a: 1, b: x, v: 1, w: 1}, {a: 1, b: y, v: 2}, {a: 1, b: x, v: 3}]}
  later: {r: [{a: 1, b: y, w: 4}, {a: 1, b: x, w: 5}]}

- <<: *plain
  case: later resources win
  resources: [{name: z, pipeline: [{vertex: A}]}, {name: r, pipeline: [{vertex: A}]}]
  records: {r: [{a: 1, v: late}], z: [{a: 1, v: early}]}

- <<: *plain
  case: the key defaults to all properties
  vertices: [{name: A, properties: [a, b]}]
  vertex_config: {identity_from_all_properties: true}
  records: {r: [{a: 1, b: x}, {a: 1, b: y}, {a: 1, b: x}]}

- <<: *plain
  case: a hashed key
  vertices: [{name: A, hash_identity_properties: [n, m], properties: [n, m, v]}]
  vertex_config: {identity_from_all_properties: false}
  records:
    r:
      - {n: "é🙂\t\"\u007f", m: 1, v: 1}
      - {n: 2.0, m: true}
      - {n: 1.0e-7, m: 1.0e+22}
      - {n: [1, a], m: ""}
      - {n: x}
      - {n: x, m: null, v: 2}
      - {m: 0}

- <<: *plain
  case: a hashed key is stored under the name in identity too
  vertices: [{name: A, hash_identity_properties: [n], identity: [key], properties: [n]}]
  records: {r: [{n: 1}, {n: 2}]}

- <<: *plain
  case: a hashed key declares its fields
  vertices: [{name: A, hash_identity_properties: [n, m]}]
  records: {r: [{n: 1, m: 2}]}

- &funnel
  <<: *plain
  case: a funnel takes the first whole branch
  vertices:
    - name: A
      properties: [mail, name, born]
      identity_funnel:
        digest: sha256
        branches: &branches
          - {id: by_mail, fields: [mail]}
          - {id: by_name, fields: [name, born], when_all_present: [name]}
  records: {r: [{mail: m, name: ada}, {mail: "", name: bo, born: 1990}, {name: cy}, {mail: m, born: 1815}]}

- <<: *funnel
  case: a funnel without branch ids
  vertices:
    - {name: A, properties: [mail, name, born], identity_funnel: {branches: *branches, include_branch_id: false}}

- <<: *plain
  case: an assigned key is the record's UUID, and another value rejects the record
  vertices: [{name: A, assigned: true, properties: [v]}]
  rejects: true
  records: {r: [{id: 0a1b2c3d-0000-4000-8000-00000000000f, v: 1}, {v: 2}, {id: nonsense, v: 3}]}

- <<: *plain
  case: an assigned key is read from the field in identity alone
  vertices: [{name: A, assigned: true, identity: [key], properties: [v]}]
  records: {r: [{key: 0a1b2c3d-0000-4000-8000-00000000000f, v: 1}, {id: other, v: 2}]}

- case: a blank vertex for each record
  vertices: [{name: A, identity: [a]}, {name: N, blank: true, properties: [text]}]
  edges: [{source: N, target: A, relation: about}]
  resources: [{name: r, pipeline: [{vertex: A}, {vertex: N}]}]
  records: {r: [{a: 1, text: x}, {a: 2, text: y}]}

- &step
  case: from takes literal keys, then dotted paths
  vertices: [{name: A, identity: [a], properties: [v, w, x]}]
  resources: [{name: r, pipeline: [{vertex: A, from: {a: o.id, v: tags.1, w: o.deep.w}}]}]
  records: {r: [{o.id: 1, o: {id: 2}, tags: [p, q], x: 5}, {o: {id: 3, deep: {w: 4}}, tags: [p]}]}

- <<: *step
  case: a list in a key field gives a vertex for each item
  resources: [{name: r, pipeline: [{vertex: A, from: {a: ids, v: value}}]}]
  records: {r: [{ids: [1, null, 2], value: x, w: y}, {ids: [3]}]}

- <<: *step
  case: keep_fields limits what is taken by name
  resources: [{name: r, pipeline: [{vertex: A, from: {a: id, x: y}, keep_fields: [v], extraction_scope: full}]}]
  records: {r: [{id: 1, v: 2, w: 3, y: 4}]}

- <<: *step
  case: mapped_only takes nothing by name
  resources: [{name: r, pipeline: [{vertex: A, from: {a: id}, extraction_scope: mapped_only}, {rename: {y: x}}]}]
  records: {r: [{id: 1, v: 2, w: 3, y: 4}]}

- <<: *step
  case: identity_optional skips a keyless record
  resources: [{name: r, pipeline: [{vertex: A, identity_optional: true}]}]
  records: {r: [{a: 1}, {v: 2}, {a: "", v: 3}]}

- <<: *step
  case: a keyless step joins the keyed one
  resources:
    - name: r
      pipeline:
        - {vertex: A, from: {v: first}, extraction_scope: mapped_only}
        - {vertex: A, from: {a: one}, extraction_scope: mapped_only}
        - {vertex: A, from: {a: two}, extraction_scope: mapped_only}
        - {vertex: A, from: {w: last}, extraction_scope: mapped_only}
  records: {r: [{one: 1, two: 2, first: f, last: l}, {one: 3, two: 3, first: f, last: l}]}

- &two
  case: a null reference gives no vertex and no edge
  vertices: [{name: A, identity: [a], properties: [v]}, {name: B, identity: [b], properties: [v]}]
  edges: [{source: A, target: B, relation: to}]
  resources: [{name: r, pipeline: [{vertex: A}, {vertex: B}]}]
  records: {r: [{a: 1, b: x}, {a: 2, b: null}, {a: 3, b: "", v: 1}, {a: 4}]}

- <<: *two
  case: lookup_only ends are not written
  resources:
    - {name: bs, pipeline: [{vertex: B}]}
    - {name: r, pipeline: [{vertex: A}, {vertex: B, lookup_only: true}]}
  records: {bs: [{b: x}], r: [{a: 1, b: x, v: 1}, {a: 2, b: y}]}

- <<: *two
  case: a level without vertex steps gets those that its renames key
  resources: [{name: r, pipeline: [{key: pairs, apply: [{rename: {one: a, two: b}}]}]}]
  records: {r: [{pairs: {one: 1, two: x, v: 1}}]}

- <<: *two
  case: a descend takes a list or a lone object, and hides its parent
  resources: [{name: r, pipeline: [{vertex: A}, {key: bs, apply: [{vertex: B}]}]}]
  records: {r: [{a: 1, v: 1, bs: [{b: x}, {b: y, v: 2}]}, {a: 2, bs: {b: z}}, {a: 3, bs: []}, {a: 4, bs: null}, {a: 5, bs: [q, null, {b: r}]}]}

- <<: *two
  case: any_key descends into every field
  resources: [{name: r, pipeline: [{vertex: A}, {descend: {any_key: true, pipeline: [{vertex: B}]}}]}]
  records: {r: [{a: 1, p: [{b: x}], q: {b: y}}]}

- <<: *two
  case: a descend sees the raw object
  resources: [{name: r, pipeline: [{rename: {old: new}}, {vertex: A}, {key: old, apply: [{vertex: B}]}]}]
  records: {r: [{a: 1, old: [{b: x}]}]}

- <<: *two
  case: steps may state their kind, in any order
  resources:
    - name: r
      pipeline:
        - {type: edge, source: A, target: B}
        - {type: vertex, vertex: A}
        - {type: transform, rename: {id: a}}
        - {type: descend, key: bs, pipeline: [{type: vertex_router, type_field: kind}]}
  records: {r: [{id: 1, bs: [{kind: B, b: x}]}]}

- <<: *two
  case: steps under apply alone stay at their level
  resources: [{name: r, pipeline: [{apply: [{vertex: A}, {vertex: B}]}]}]
  records: {r: [{a: 1, b: x}]}

- <<: *two
  case: a list in a list gives nothing
  resources: [{name: r, pipeline: [{vertex: A}, {key: bs, apply: [{vertex: B}]}]}]
  records: {r: [{a: 1, bs: [[{b: x}, {b: y}], {b: z}]}]}
