- &ab
  case: an edge step has several spellings
  vertices:
    - {name: A, identity: [a], properties: [v]}
    - {name: B, identity: [b], properties: [v]}
    - {name: C, identity: [c], properties: [n, kind]}
  edges:
    - {source: A, target: B, relation: p}
    - {source: A, target: B, relation: q}
    - {source: B, target: A, relation: r}
    - {source: A, target: C, relation: s}
    - {source: B, target: C, relation: t}
  resources:
    - name: r
      infer_edges: false
      pipeline:
        - vertex: A
        - vertex: B
        - vertex: C
        - {edge: {from: A, to: B, relation: p}}
        - {create_edge: {source: B, target: A}}
        - {edge: {links: [{from: A, to: C}, {source: B, target: C, relation: t}]}}
  records: {r: [{a: 1, b: x, c: y}]}

- &keyed
  <<: *ab
  case: a later run updates an edge's properties
  edges: [{source: A, target: B, relation: to, properties: [day, {name: n, type: INT}]}]
  resources: [{name: r, pipeline: [{vertex: A}, {vertex: B}]}]
  records: {r: [{a: 1, b: x, day: mon, n: 1}]}
  later: {r: [{a: 1, b: x, n: 2}]}

- &days
  <<: *keyed
  case: identities tell edges apart, and absent is a value
  edges: [{source: A, target: B, relation: to, properties: [day, n], identities: [[source, target, day], [n]]}]
  records: {r: [{a: 1, b: x, day: mon, n: 1}, {a: 1, b: x, day: tue, n: 1}, {a: 1, b: x, n: 3}]}
  later: {r: [{a: 1, b: x, day: mon, n: 4}, {a: 1, b: x, n: 5}, {a: 2, b: x, day: mon}]}

- <<: *days
  case: a flat identity declares its property, and the ends always count
  edges: [{source: A, target: B, relation: to, identities: [day]}]

- <<: *ab
  case: the token relation declares a plain property
  edges: [{source: A, target: B, relation: to, identities: [[source, target, relation]]}]
  resources: [{name: r, pipeline: [{vertex: A}, {vertex: B}]}]
  records: {r: [{a: 1, b: x, relation: u}, {a: 1, b: x, relation: w}, {a: 2, b: x}]}

- <<: *ab
  case: undirected and symmetric edges are stored as given
  edges: [{source: A, target: A, relation: knows, directed: false}]
  edge_config: {symmetric: [knows]}
  resources: [{name: r, pipeline: [{vertex: A}, {key: o, apply: [{vertex: A}]}]}]
  records: {r: [{a: 1, o: {a: 2}}, {a: 2, o: {a: 1}}, {a: 1, o: {a: 3}}]}

- <<: *ab
  case: a property comes from the source's view upwards, then the target's, unless an end has it
  edges: [{source: A, target: B, relation: to, properties: [p, q, v]}]
  resources:
    - name: r
      pipeline:
        - vertex: C
        - {key: o, apply: [{key: as, apply: [{vertex: A}]}]}
        - {key: bs, apply: [{rename: {old: s}}, {vertex: B}]}
        - {from: A, to: B, properties: [s, t]}
  records:
    r:
      - {c: 1, q: root, o: {t: between, as: [{a: 1, p: source, v: source}]}, bs: [{b: x, p: target, q: target, old: renamed}]}
      - {c: 2, o: {as: [{a: 2, v: source}]}, bs: [{b: y, v: target, q: target}]}

- &inverse
  <<: *ab
  case: emit_inverse writes the edge backwards
  edge_config: {inverses: [{relation: has, inverse: of}]}
  records: {r: [{a: 1, b: x, n: 2}]}
  edges: [{source: A, target: B, relation: has, properties: [n]}, {source: B, target: A, relation: of, properties: [n]}]
  resources: [{name: r, pipeline: [{vertex: A}, {vertex: B}, {from: A, to: B, relation: has, emit_inverse: true}]}]

- <<: *inverse
  case: an inverse ends inference for its pair
  edges: [{source: A, target: B, relation: has}, {source: B, target: A, relation: of}, {source: B, target: A, relation: other}]

- <<: *inverse
  case: inverses write nothing by themselves
  edges: [{source: A, target: B, relation: has}]
  resources: [{name: r, pipeline: [{vertex: A}, {vertex: B}]}]

- <<: *inverse
  case: relations from data have inverses
  edges: [{source: A, target: B}, {source: B, target: A}]
  resources: [{name: r, pipeline: [{vertex: A}, {vertex: B}, {from: A, to: B, relation_field: how, emit_inverse: true}], infer_edges: false}]
  records: {r: [{a: 1, b: x, how: has}, {a: 2, b: x, how: of}, {a: 3, b: x, how: likes}]}

- &template
  <<: *ab
  case: a template admits the relation that a field names
  edges: [{source: A, target: B, properties: [n]}]
  resources: [{name: r, pipeline: [{vertex: A}, {vertex: B}, {from: A, to: B, relation_field: how, relation_map: {l: likes}}]}]
  records: {r: [{a: 1, b: x, how: l, n: 1}, {a: 1, b: x, how: owns}, {a: 2, b: x, how: Sold_2}]}

- <<: *template
  case: a relation may have any name
  records: {r: [{a: 1, b: x, how: "works at"}, {a: 1, b: x, how: a-b}, {a: 2, b: x, how: é}]}

- <<: *template
  case: relation_map_only drops other values
  edges: [{source: A, target: B, relation: likes}, {source: A, target: B, relation: owns}]
  resources:
    - name: r
      pipeline: [{vertex: A}, {vertex: B}, {from: A, to: B, relation_field: how, relation_map: {l: likes}, relation_map_only: true}]

- <<: *template
  case: between types, relation overrides the field
  resources: [{name: r, pipeline: [{vertex: A}, {vertex: B}, {from: A, to: B, relation_field: how, relation: fixed}]}]
  records: {r: [{a: 1, b: x, how: l}, {a: 2, b: x}]}

- <<: *template
  case: a key names the relation
  resources: [{name: r, pipeline: [{vertex: A}, {any_key: true, apply: [{vertex: B}]}, {from: A, to: B, relation_from_key: true}]}]
  records: {r: [{a: 1, depends-on: [{b: x}, {b: y}], suggests: {b: x}}]}

- <<: *template
  case: the source's key names it if the source is deeper
  resources: [{name: r, pipeline: [{key: o, apply: [{vertex: B}, {key: fans, apply: [{vertex: A}]}]}, {from: A, to: B, relation_from_key: true}]}]
  records: {r: [{o: {b: x, fans: [{a: 1}, {a: 2}]}}]}

- &weights
  <<: *ab
  case: weights come from the first element of a list
  edges: [{source: A, target: B, relation: to}]
  resources:
    - name: r
      pipeline:
        - vertex: A
        - &bs {key: bs, apply: [{vertex: B}]}
        - &cs {key: cs, apply: [{vertex: C}]}
        - {from: A, to: B, vertex_weights: [{name: C, fields: [n], map: {c: when}}]}
  records:
    r:
      - {a: 1, bs: [{b: x}, {b: y}], cs: &two [{c: mon, n: 1, kind: early}, {c: tue, n: 2, kind: late}]}
      - {a: 2, bs: [{b: x}, {b: y}, {b: z}], cs: *two}
      - {a: 3, bs: [{b: x}]}

- <<: *weights
  case: a weight with no fields is the key
  resources: [{name: r, pipeline: [{vertex: A}, *bs, *cs, {from: A, to: B, vertex_weights: [{name: C}]}]}]

- <<: *weights
  case: a weight is filtered and keeps its plain name
  resources:
    - name: r
      pipeline:
        - vertex: A
        - *bs
        - *cs
        - {from: A, to: B, vertex_weights: [{name: C, fields: [n], keep_vertex_name: false, filter: {kind: late}}]}
  records:
    r:
      - {a: 1, bs: [{b: x}], cs: *two}
      - {a: 2, bs: [{b: x}], cs: [{c: tue, n: 2, kind: late}]}

- <<: *weights
  case: weights at one location go by position if the counts agree
  resources: [{name: r, pipeline: [{vertex: A}, *bs, {vertex: C, from: {c: days}}, {from: A, to: B, vertex_weights: [{name: C}]}]}]
  records: {r: [{a: 1, bs: [{b: x}, {b: y}], days: [mon, tue]}, {a: 2, bs: [{b: x}, {b: y}], days: [mon, tue, wed]}]}

- <<: *weights
  case: weights and steps that can give nothing are accepted
  edges: [{source: A, target: B, relation: to}, {source: B, target: A, relation: back}, {source: A, target: C, relation: to}]
  warns: no vertex step at or below this level gives A
  resources:
    - name: r
      pipeline:
        - vertex: A
        - {key: bs, apply: [{vertex: B}, {from: B, to: A}]}
        - {from: A, to: B, vertex_weights: [{name: C, fields: [n]}, {name: A, fields: [unknown]}]}
        - {from: A, to: C}

- <<: *weights
  case: weights come from the shallowest vertices, and from ends
  resources:
    - name: r
      pipeline: [{vertex: A}, {vertex: C}, *bs, *cs, {from: A, to: B, vertex_weights: [{name: C, fields: [n]}, {name: B, fields: [b]}]}]
  records: {r: [{a: 1, c: top, n: 0, bs: [{b: x}, {b: y}], cs: *two}]}

- <<: *weights
  case: a weight that its vertex lacks is left out
  records: {r: [{a: 1, bs: [{b: x}], cs: [{c: mon}]}]}

- &router
  <<: *ab
  case: a router maps a field to a type
  edges: []
  resources: [{name: r, pipeline: [{vertex: C}, {vertex_router: {type_field: is, type_map: {first: A}}}]}]
  records:
    r:
      - {c: 0, is: first, a: 1, b: 1, v: 1}
      - {c: 0, is: B, a: 2, b: 2, v: 2}
      - {c: 0, is: A, a: 3, b: 3}
      - {c: 0, is: Z, a: 4, b: 4}
      - {c: 0, is: null, a: 5, b: 5}

- <<: *router
  case: type_map_only drops other values
  resources: [{name: r, pipeline: [{vertex: C}, {type_field: is, type_map: {first: A}, type_map_only: true}]}]

- <<: *router
  case: vertex_types drops other types
  resources: [{name: r, pipeline: [{vertex: C}, {type_field: is, type_map: {first: A}, vertex_types: [A]}]}]

- <<: *router
  case: each type of a router has its own from
  resources: [{name: r, pipeline: [{vertex: C}, {type_field: is, from: {a: b}, vertex_from_map: {B: {b: v}}, keep_fields: [a]}]}]

- <<: *router
  case: a router's vertices get inferred edges, and some are only looked up
  edges: [{source: C, target: A, relation: to}, {source: C, target: B, relation: to}]
  resources:
    - {name: bs, pipeline: [{vertex: B}]}
    - {name: r, pipeline: [{vertex: C}, {type_field: is, lookup_only: [B]}]}
  records: {bs: [{b: x}], r: [{c: 1, is: A, a: 1, v: 1}, {c: 1, is: B, b: x, v: 2}, {c: 1, is: B, b: y}]}

- &roles
  <<: *ab
  case: an edge joins two routers, and skips undeclared pairs
  edges: [{source: A, target: B, relation: to}, {source: A, target: A, relation: to}]
  resources:
    - name: r
      pipeline:
        - &left {type_field: left, vertex_from_map: {A: {a: l}, B: {b: l}}}
        - &right {type_field: right, role: end, vertex_from_map: {A: {a: r}, B: {b: r}}}
        - {source_type_field: left, target_type_field: end, relation: to}
  records:
    r:
      - {left: A, l: 1, right: B, r: x, how: l}
      - {left: A, l: 1, right: A, r: 2}
      - {left: A, l: 3, right: A, r: 3, how: to}
      - {left: B, l: y, right: A, r: 4, how: to}

- <<: *roles
  case: with roles, relation serves records that name none
  edges: [{source: A, target: B, relation: likes}, {source: A, target: B, relation: to}, {source: A, target: A, relation: to}]
  resources:
    - name: r
      pipeline: [*left, *right, {source_role: left, target_role: end, relation_field: how, relation_map: {l: likes}, relation: to}]

- <<: *roles
  case: between roles the relation defaults to the pair's only one
  resources: [{name: r, pipeline: [*left, *right, {source_role: left, target_role: end}]}]

- <<: *roles
  case: a pair that a role step has not joined is left to inference
  resources: [{name: r, pipeline: [*left, *right, {source_role: left, target_role: end, relation_field: how}]}]

- <<: *roles
  case: one end is a type and the other a role
  resources: [{name: r, pipeline: [{vertex: C}, *right, {from: C, target_role: end, relation: to}]}]
  edges: [{source: C, target: A, relation: to}, {source: C, target: B, relation: to}]
  records: {r: [{c: 1, right: A, r: 1}, {c: 1, right: B, r: x}]}

- <<: *roles
  case: without inference a role step that names no relation gives no edge
  resources: [{name: r, infer_edges: false, pipeline: [*left, *right, {source_role: left, target_role: end, relation_field: how}]}]

- <<: *roles
  case: a role step ends inference only in the records in which it joins the pair
  edges: [{source: A, target: B, relation: to}, {source: A, target: B, relation: near}]
  resources:
    - name: r
      pipeline: [{vertex: A}, {vertex: B, role: end}, {vertex: B, from: {b: other}}, {from: A, target_role: end, relation: to}]
  records: {r: [{a: 1, b: x, other: z}, {a: 2, other: z}]}

- <<: *ab
  case: inference also serves a value that relation_map_only drops between roles
  edges: [{source: A, target: B, relation: to}, {source: A, target: B, relation: near}]
  resources:
    - name: r
      pipeline:
        - {vertex: A, role: p}
        - {vertex: B, role: q}
        - {source_role: p, target_role: q, relation_field: how, relation_map: {t: to}, relation_map_only: true}
  records: {r: [{a: 1, b: x, how: t}, {a: 2, b: x, how: other}]}
