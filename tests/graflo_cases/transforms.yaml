- &base
  case: a rename hides the old name
  vertices: [{name: A, identity: [a], properties: [p, q, s, t]}, {name: B, identity: [b], properties: [p]}]
  resources: [{name: r, pipeline: [{transform: {rename: {p: q, id: a}}}, {vertex: A}]}]
  records: {r: [{id: 1, p: x}, {id: 2}, {a: 3, q: y}]}

- <<: *base
  case: a rename may swap names
  resources: [{name: r, pipeline: [{rename: {p: q, q: p}}, {vertex: A}]}]
  records: {r: [{a: 1, p: x, q: y}]}

- <<: *base
  case: a transform sees earlier results, and when guards it
  resources:
    - name: r
      pipeline:
        - rename: {n: m}
        - transform: {call: {module: builtins, foo: int, input: m, output: p}, when: {field: s, in: [u, v]}}
        - {rename: {o: q}, when: {field: s, in: [w]}}
        - vertex: A
  records: {r: [{a: 1, n: "1", o: 1, s: u}, {a: 2, n: "2", o: 2, s: w}, {a: 3, n: "3", o: 3}]}

- <<: *base
  case: a result is consumed by the first vertex step
  resources: [{name: r, pipeline: [{call: {module: builtins, foo: int, input: [p]}}, {vertex: A}, {vertex: B}]}]
  records: {r: [{a: 1, b: x, p: "7"}]}

- <<: *base
  case: from reads results
  resources:
    - name: r
      pipeline: [{call: {module: builtins, foo: int, input: n, output: m}}, {vertex: A, from: {a: m}}, {vertex: B, from: {b: m}}]
  records: {r: [{n: "7", p: x}]}

- <<: *base
  case: two transforms that write the key make two vertices
  resources: [{name: r, pipeline: [{rename: {n: a}}, {call: {module: builtins, foo: int, input: a}}, {vertex: A}]}]
  records: {r: [{n: "7", p: x}]}

- <<: *base
  case: a list result is spread, and a scalar takes the last name
  resources:
    - name: r
      pipeline:
        - call: {module: graflo.util.transform, foo: parse_date_standard, input: day, output: [p, q]}
        - call: {module: builtins, foo: int, input: n, output: [s, t]}
        - vertex: A
  records: {r: [{a: 1, day: "2026-01-08", n: "7"}]}

- <<: *base
  case: a call uses a named transform
  ingestion_model:
    transforms:
      - {name: tail, module: graflo.util.transform, foo: split_keep_part, params: {sep: "-", keep: 0}, input: [p]}
      - {name: whole, module: builtins, foo: int, input: [n], output: [t]}
  resources:
    - name: r
      pipeline:
        - call: {use: tail, input: [url]}
        - call: {use: tail, input: [url], output: [q], params: {keep: 0}}
        - call: {use: whole}
        - vertex: A
  records: {r: [{a: 1, url: b/c-d, n: "3"}]}

- <<: *base
  case: strategies
  resources:
    - name: r
      pipeline:
        - call: {module: builtins, foo: float, input: [p, q], strategy: each}
        - call: {module: builtins, foo: str, input: n, output: s, strategy: single}
        - call: {module: graflo.util.transform, foo: coalesce_fields, params: {fields: [m, o, n]}, strategy: all, output: t}
        - vertex: A
  records: {r: [{a: 1, p: "1", q: "2.5", n: 3, m: " "}, {a: 2, p: "1", o: 0}, {a: 3, p: x, q: "1"}]}

- <<: *base
  case: groups of inputs
  vertices: [{name: A, identity: [a], properties: [p, q, s, t, u, v, w, x]}]
  resources:
    - name: r
      pipeline:
        - call: {module: graflo.util.transform, foo: cast_ibes_analyst, input_groups: [[m], [n]], output_groups: [[p, q], [s, t]]}
        - call: {module: graflo.util.transform, foo: gated_normalized_key, params: {prefix: R}, input_groups: [[m, n], [n, m]], output: [u, v]}
        - call: {module: builtins, foo: int, input_groups: [[w], [x]]}
        - vertex: A
  records: {r: [{a: 1, m: ROE JANE, n: POE ED, w: "1", x: "2"}, {a: 2, m: ROE JANE}]}

- &dressed
  <<: *base
  case: dress turns columns into vertices
  vertices: [{name: A, identity: [a]}, {name: M, identity: [metric, amount]}]
  edges: [{source: A, target: M, relation: has}]
  resources:
    - name: r
      pipeline:
        - call: {module: graflo.util.transform, foo: round_str, params: {ndigits: 1}, input: [low], dress: {key: metric, value: amount}}
        - call: {input: [high], dress: {key: metric, value: amount}}
        - vertex: A
        - vertex: M
  records: {r: [{a: 1, low: "1.26", high: 9}, {a: 2, high: 9}, {a: 3, low: n/a, high: 8}]}

- <<: *base
  case: a function changes all names, and the old ones stay
  vertices: [{name: A, identity: [a], properties: [due_day, paid_on, paidOn]}]
  resources: [{name: r, pipeline: [{call: {module: graflo.util.transform, foo: camel_to_snake, target: keys}}, {vertex: A}]}]
  records: {r: [{A: 1, dueDay: 2, paidOn: 3}]}

- <<: *base
  case: a function changes the chosen names
  resources:
    - name: r
      pipeline:
        - call: {module: graflo.util.transform, foo: remove_prefix, params: {prefix: x_}, target: keys, keys: {mode: include, names: [x_p]}}
        - vertex: A
    - name: s
      pipeline:
        - call: {module: graflo.util.transform, foo: remove_prefix, params: {prefix: x_}, target: keys, keys: {mode: exclude, names: [x_p]}}
        - vertex: A
    - name: t
      pipeline:
        - call: {module: graflo.util.transform, foo: remove_prefix, params: {prefix: x_}, target: keys, keys: [x_q]}
        - vertex: A
  records: {r: [{a: 1, x_p: 1, x_q: 2}], s: [{a: 2, x_p: 1, x_q: 2}], t: [{a: 3, x_p: 1, x_q: 2}]}

- <<: *base
  case: a scalar element reaches a vertex through a transform
  edges: [{source: A, target: B, relation: to}]
  resources:
    - name: r
      pipeline:
        - vertex: A
        - {key: tags, apply: [{call: {module: builtins, foo: str, input: anything, output: b}}, {vertex: B}]}
        - {key: more, apply: [{rename: {value: b}}, {vertex: B}]}
        - {key: bare, apply: [{vertex: B}]}
  records: {r: [{a: 1, tags: [1, x], more: [y], bare: [z]}, {a: 2, tags: lone}]}
