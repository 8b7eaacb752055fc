# Where the two differ by design. Each case pins both graphs;
- &one
  case: a declared type converts its value
  departure: types
  vertices: [{name: A, identity: [a], properties: [{name: n, type: INT}, {name: ok, type: BOOL}, s]}]
  resources: [{name: r, pipeline: [{vertex: A}]}]
  records: {r: "a,n,ok\nx,7,false\n"}
  graflo: ['A(a=x n="7" ok="false")']
  reknit: [A(a=x n=7 ok=false)]

- <<: *one
  case: the text false is false
  resources: [{name: r, types: {s: bool}, pipeline: [{vertex: A}]}]
  records: {r: [{a: x, s: "false"}]}
  graflo: [A(a=x s=true)]
  reknit: [A(a=x s=false)]

- <<: *one
  case: an empty cell is no value
  records: {r: "a,s\nx,\n"}
  graflo: ['A(a=x s="")']
  reknit: [A(a=x)]

- <<: *one
  case: a null overrides nothing
  departure: nulls
  records: {r: [{a: x, s: kept}]}
  later: {r: [{a: x, s: null}]}
  graflo: [A(a=x)]
  reknit: [A(a=x s=kept)]

- <<: *one
  case: a function of null gives null
  departure: nulls
  resources: [{name: r, pipeline: [{call: {module: builtins, foo: str, input: s}}, {vertex: A}]}]
  records: {r: [{a: x, s: null}]}
  graflo: [A(a=x s=None)]
  reknit: [A(a=x)]

- <<: *one
  case: a byte order mark is no part of a name
  departure: files
  records: {r: "\ufeffs,a\nkept,x\n"}
  graflo: [A(a=x)]
  reknit: [A(a=x s=kept)]

- <<: *one
  case: a partly null key makes its record invalid
  departure: partial key
  vertices: [{name: A, identity: [a, b]}]
  records: {r: [{a: 1, b: null}, {a: 2, b: x}]}
  rejects: true
  graflo: [stops with ValueError]
  reknit: [A(a=2 b=x)]

- <<: *one
  case: an object is stored as JSON text
  departure: objects
  records: {r: [{a: x, s: {k: 1}}]}
  graflo: [stops with ResponseError]
  reknit: ['A(a=x s="{\"k\":1}")']

- <<: *one
  case: from does not fall back on the property's name
  departure: from
  resources: [{name: r, pipeline: [{vertex: A, from: {s: text}}]}]
  records: {r: [{a: x, text: null, s: other}]}
  graflo: [A(a=x s=other)]
  reknit: [A(a=x)]

- <<: *one
  case: a filtered vertex stays dropped
  departure: filters
  vertices: [{name: A, identity: [a], properties: [n], filters: [[">", 0, n]]}]
  resources: [{name: r, pipeline: [{rename: {id: a, count: n}}, {vertex: A}]}]
  records: {r: [{id: x, count: 1}, {id: y, count: 0}]}
  graflo: [A(a=x n=1), A(a=y n=0)]
  reknit: [A(a=x n=1)]

- <<: *one
  case: a failed transform is counted
  departure: failed transforms
  resources: [{name: r, pipeline: [{call: {module: builtins, foo: int, input: n}}, {vertex: A}]}]
  records: {r: [{a: x, n: many}]}
  warns: failed on 'n' in 1 record, first at r.jsonl:1
  graflo: [A(a=x)]
  reknit: [A(a=x)]

- &two
  case: an edge waits for an end that a later resource gives
  departure: missing ends
  vertices: [{name: A, identity: [a], properties: [s]}, {name: B, identity: [b], properties: [s], secondary_identities: [s]}]
  edges: [{source: A, target: B, relation: to, properties: [n]}]
  resources: [{name: r, pipeline: [{vertex: A}, &look {vertex: B, lookup_only: true}]}, &bs {name: bs, pipeline: [{vertex: B}]}]
  records: {r: [{a: 1, b: x}], bs: [{b: x}]}
  graflo: [A(a=1), B(b=x)]
  reknit: [A(a=1), B(b=x), A(a=1) to B(b=x)]

- &both
  <<: *two
  case: an empty cell gives an edge no property
  departure: types
  resources: [{name: r, pipeline: [{vertex: A}, {vertex: B}]}]
  records: {r: "a,b,n\n1,x,\n"}
  graflo: ['A(a="1")', B(b=x), 'A(a="1") to B(b=x) n=""']
  reknit: ['A(a="1")', B(b=x), 'A(a="1") to B(b=x)']

- <<: *both
  case: the last repeat of an edge wins
  departure: repeated edges
  records: {r: [{a: 1, b: x}]}
  later: {r: [{a: 1, b: x, n: 1}, {a: 1, b: x, n: 2}]}
  graflo: [A(a=1), B(b=x), A(a=1) to B(b=x) n=1]
  reknit: [A(a=1), B(b=x), A(a=1) to B(b=x) n=2]

- <<: *both
  case: an edge with no relation gets one
  departure: no relation
  edges: [{source: A, target: B}]
  records: {r: [{a: 1, b: x}]}
  graflo: [A(a=1), B(b=x), stops with ValueError]
  reknit: [A(a=1), B(b=x), A(a=1) RELATED_TO B(b=x)]

- <<: *both
  case: a record whose own key is empty is invalid
  departure: empty key
  records: {r: [{a: null, s: lost, b: x}, {a: 2}]}
  rejects: true
  graflo: [A(a=2), B(b=x s=lost)]
  reknit: [A(a=2)]

- <<: *both
  case: so is one whose first step has nothing to find by
  departure: empty key
  resources: [{name: r, pipeline: [{vertex: B, find: secondary}, {vertex: A}]}]
  vertices: [{name: A, identity: [a]}, {name: B, identity: [b], properties: [n], secondary_identities: [s]}]
  records: {r: [{a: 1, n: lost}, {a: 2}]}
  rejects: true
  graflo: [A(a=1), A(a=2)]
  reknit: [A(a=2)]

- <<: *both
  case: a null field does not hide an edge's property further on
  departure: nulls
  resources: [{name: r, pipeline: [{vertex: A}, {key: o, apply: [{vertex: B}]}]}]
  records: {r: [{a: 1, n: null, o: {b: x, n: 2}}]}
  graflo: [A(a=1), B(b=x), A(a=1) to B(b=x)]
  reknit: [A(a=1), B(b=x), A(a=1) to B(b=x) n=2]

- <<: *both
  case: a weight that map lacks is no value
  departure: nulls
  resources: [{name: r, pipeline: [{vertex: A}, {vertex: B}, {from: A, to: B, vertex_weights: [{name: A, map: {s: n}}]}]}]
  records: {r: [{a: 1, b: x}]}
  graflo: []
  reknit: [A(a=1), B(b=x), A(a=1) to B(b=x)]

- &apart
  <<: *both
  case: elements of a list are not paired with one another
  departure: pairing
  resources: [{name: r, pipeline: [{key: g, apply: [{vertex: A}, {vertex: B}]}]}]
  records: {r: [{g: [{a: 1, b: x}, {a: 2, b: y}]}]}
  graflo: [A(a=1), A(a=2), B(b=x), B(b=y), A(a=1) to B(b=x), A(a=1) to B(b=y), A(a=2) to B(b=x), A(a=2) to B(b=y)]
  reknit: [A(a=1), A(a=2), B(b=x), B(b=y), A(a=1) to B(b=x), A(a=2) to B(b=y)]

- <<: *apart
  case: a child is paired with its own parent
  resources: [{name: r, pipeline: [{key: g, apply: [{vertex: A}, {key: o, apply: [{vertex: B}]}]}]}]
  records: {r: [{g: [{a: 1, o: [{b: x}]}, {a: 2, o: [{b: y}]}]}]}

- <<: *apart
  case: an element with one end does not spoil the others
  resources: [{name: r, pipeline: [{key: g, apply: [{key: p, apply: [{vertex: A}]}, {key: q, apply: [{vertex: B}]}]}]}]
  records: {r: [{g: [{p: {a: 1}, q: {b: x}}, {p: {a: 2}}]}]}
  graflo: [A(a=1), A(a=2), B(b=x), A(a=1) to B(b=x), A(a=2) to B(b=x)]
  reknit: [A(a=1), A(a=2), B(b=x), A(a=1) to B(b=x)]

- <<: *both
  case: an edge between roles gets its properties
  departure: roles
  resources: [{name: r, pipeline: [{vertex: A, role: p}, {vertex: B, role: q}, {source_role: p, target_role: q, relation: to}]}]
  records: {r: [{a: 1, b: x, n: 2}]}
  graflo: [A(a=1), B(b=x), A(a=1) to B(b=x)]
  reknit: [A(a=1), B(b=x), A(a=1) to B(b=x) n=2]

- &blank
  <<: *both
  case: a replay adds no blank vertex
  departure: made keys
  vertices: [{name: A, identity: [a]}, {name: B, blank: true, properties: [s]}]
  records: {r: [{a: 1, s: x}]}
  later: {r: [{a: 1, s: x}]}
  graflo: [A(a=1), "B(id=? s=x)", "B(id=? s=x)", "A(a=1) to B(id=? s=x)", "A(a=1) to B(id=? s=x)"]
  reknit: &once [A(a=1), "B(id=? s=x)", "A(a=1) to B(id=? s=x)"]

- <<: *blank
  case: nor one whose assigned key the record left out
  vertices: [{name: A, identity: [a]}, {name: B, assigned: true, properties: [s]}]

- <<: *blank
  case: a blank vertex pairs within its record
  records: {r: [{a: 1}, {a: 2, s: x}]}
  later: null
  graflo: [A(a=1), A(a=2), "B(id=? s=x)", "A(a=1) to B(id=? s=x)"]
  reknit: [A(a=1), A(a=2), "B(id=?)", "B(id=? s=x)", "A(a=1) to B(id=?)", "A(a=2) to B(id=? s=x)"]

- <<: *blank
  case: a blank key is never the record's id
  records: {r: [{a: 1, s: x, id: mine}]}
  later: null
  graflo: [A(a=1), B(id=mine s=x), A(a=1) to B(id=mine s=x)]
  reknit: *once

- <<: *blank
  case: a blank type with no properties has its vertices
  vertices: [{name: A, identity: [a]}, {name: B, blank: true}]
  later: null
  graflo: [A(a=1)]
  reknit: [A(a=1), "B(id=?)", "A(a=1) to B(id=?)"]

- &lookup
  <<: *two
  case: an edge moves with the value that found its end
  departure: lookups
  resources:
    - *bs
    - {name: r, pipeline: [{vertex: A, keep_fields: [a]}, *look, {from: A, to: B, target_match: secondary}]}
  records: {bs: [{b: x, s: k}], r: [{a: 1, s: k}]}
  later: {bs: [{b: x, s: old}, {b: y, s: k}], r: [{a: 1}]}
  graflo: [A(a=1), B(b=x s=old), B(b=y s=k), A(a=1) to B(b=x s=old)]
  reknit: [A(a=1), B(b=x s=old), B(b=y s=k), A(a=1) to B(b=y s=k)]

- <<: *lookup
  case: an ambiguous end under error rejects only its record
  ingestion_model: {endpoints_on_ambiguous: error}
  records: {bs: [{b: x, s: k}, {b: y, s: k}, {b: z, s: m}], r: [{a: 1, s: k}, {a: 2, s: m}]}
  later: null
  rejects: true
  graflo: [A(a=1), A(a=2), B(b=x s=k), B(b=y s=k), B(b=z s=m), stops with AmbiguousEndpointError]
  reknit: [A(a=1), A(a=2), B(b=x s=k), B(b=y s=k), B(b=z s=m), A(a=2) to B(b=z s=m)]

- <<: *lookup
  case: each step of an edge type finds its end in its own way
  resources:
    - *bs
    - name: r
      pipeline:
        - {vertex: A}
        - {key: p, apply: [*look]}
        - {key: q, apply: [*look]}
        - {from: A, to: B, match_target: p, target_match: secondary}
        - {from: A, to: B, match_target: q}
  records: {bs: [{b: x, s: k}, {b: y}], r: [{a: 1, p: {s: k}, q: {b: y}}]}
  later: null
  graflo: [A(a=1), B(b=x s=k), B(b=y), A(a=1) to B(b=x s=k)]
  reknit: [A(a=1), B(b=x s=k), B(b=y), A(a=1) to B(b=x s=k), A(a=1) to B(b=y)]

- <<: *lookup
  case: no lookup searches what find wrote
  vertices: [{name: B, identity: [b], properties: [n], secondary_identities: [s, t]}]
  edges: []
  resources: [*bs, {name: r, pipeline: [{vertex: B, find: secondary_0}]}, {name: q, pipeline: [{vertex: B, find: secondary_1}]}]
  records: {bs: [{b: x, s: k}], r: [{s: k, t: m}], q: [{t: m, n: 1}]}
  later: null
  graflo: [B(b=x n=1 s=k t=m)]
  reknit: [B(b=x s=k t=m)]

- &extra
  <<: *lookup
  case: each end lends its own extra weights
  resources:
    - *bs
    - name: r
      pipeline: [{vertex: A}, {key: o, apply: [{vertex: B}]}]
      extra_weights: &weights [{source: A, target: B, relation: to, vertex_weights: [{name: B, fields: [s]}]}]
  records: {bs: [{b: x, s: k}, {b: y, s: m}], r: [{a: 1, o: [{b: x}, {b: y}]}]}
  later: null
  graflo: [A(a=1), B(b=x s=k), B(b=y s=m), A(a=1) to B(b=x s=k) B@s=k, A(a=1) to B(b=y s=m) B@s=k]
  reknit: [A(a=1), B(b=x s=k), B(b=y s=m), A(a=1) to B(b=x s=k) B@s=k, A(a=1) to B(b=y s=m) B@s=m]

- <<: *extra
  case: an end that is only looked up lends them too
  resources: [*bs, {name: r, pipeline: [{vertex: A}, *look], extra_weights: *weights}]
  records: {bs: [{b: x, s: k}], r: [{a: 1, b: x}]}
  graflo: [A(a=1), B(b=x s=k), A(a=1) to B(b=x s=k)]
  reknit: [A(a=1), B(b=x s=k), A(a=1) to B(b=x s=k) B@s=k]

- <<: *both
  case: a list in a field that is looked up gives an edge for each item
  departure: more is read
  resources:
    - *bs
    - {name: r, pipeline: [{vertex: A}, {<<: *look, from: {s: all}}, {from: A, to: B, target_match: secondary}]}
  records: {bs: [{b: x, s: k}], r: [{a: 1, all: [k]}]}
  graflo: [B(b=x s=k)]
  reknit: [A(a=1), B(b=x s=k), A(a=1) to B(b=x s=k)]

- <<: *both
  case: a key names the relation of an edge to the record's root
  departure: more is read
  edges: [{source: A, target: B}]
  resources: [{name: r, pipeline: [{vertex: B}, {key: fans, apply: [{vertex: A}]}, {from: A, to: B, relation_from_key: true}]}]
  records: {r: [{b: x, fans: [{a: 1}]}]}
  graflo: [A(a=1), B(b=x)]
  reknit: [A(a=1), B(b=x), A(a=1) fans B(b=x)]

- <<: *both
  case: a dotted path serves as an input and as a descend's key
  departure: more is read
  resources: [{name: r, pipeline: [{call: {module: builtins, foo: int, input: o.n, output: s}}, {vertex: A}, {key: o.bs, apply: [{vertex: B}]}]}]
  records: {r: [{a: 1, o: {n: "2", bs: [{b: x}]}}]}
  graflo: [A(a=1)]
  reknit: [A(a=1 s=2), B(b=x), A(a=1 s=2) to B(b=x)]

- <<: *one
  case: a number or padded text names a router's type
  departure: more is read
  resources: [{name: r, pipeline: [{type_field: is, type_map: {"1": A}}]}]
  records: {r: [{a: x, is: 1}, {a: y, is: " A"}, {a: z, is: "1"}]}
  graflo: [A(a=z)]
  reknit: [A(a=x), A(a=y), A(a=z)]

- <<: *one
  case: a pipeline of renames alone gives the vertices that they key
  departure: more is read
  resources: [{name: r, pipeline: [{rename: {id: a}}]}]
  records: {r: [{id: x}]}
  graflo: []
  reknit: [A(a=x)]

- <<: *one
  case: a union works on FalkorDB
  departure: more is read
  vertices: [{name: A, identity: [a], properties: [{name: tags, type: LIST, item_type: STRING, merge: union}]}]
  records: {r: [{a: x, tags: [q]}, {a: x, tags: [p, q]}]}
  graflo: [stops with ValueError]
  reknit: ['A(a=x tags=["p","q"])']

- <<: *one
  case: a boolean is a key only if its type says so
  departure: types
  records: {r: [{a: true}, {a: x}]}
  rejects: true
  graflo: [A(a=true), A(a=x)]
  reknit: [A(a=x)]
