- &ab
  case: a parent meets each child
  vertices: [{name: A, identity: [a]}, {name: B, identity: [b]}]
  edges: [{source: A, target: B, relation: to}]
  resources: [{name: r, pipeline: [{vertex: A}, &bs {key: bs, apply: [{vertex: B}]}]}]
  records: {r: [{a: 1, bs: [{b: x}, {b: y}]}]}

- <<: *ab
  case: two lists give their product
  resources: [{name: r, pipeline: [&as {key: as, apply: [{vertex: A}]}, *bs]}]
  records: {r: [{as: [{a: 1}, {a: 2}], bs: [{b: x}, {b: y}]}]}

- <<: *ab
  case: a step inside a list keeps to its element
  resources: [{name: r, pipeline: [{key: as, apply: [{vertex: A}, *bs, {from: A, to: B}]}]}]
  records: {r: [{as: [{a: 1, bs: [{b: x}]}, {a: 2, bs: [{b: y}]}]}]}

- <<: *ab
  case: parallel children of a list are paired by index
  resources: [{name: r, pipeline: [{key: g, apply: [*as, *bs]}]}]
  records: {r: [{g: [{as: {a: 1}, bs: {b: x}}, {as: {a: 2}, bs: {b: y}}]}]}

- <<: *ab
  case: routed vertices meet across a list
  resources: [{name: r, pipeline: [{key: g, apply: [{type_field: is}]}]}]
  records: {r: [{g: [{is: A, a: 1}, {is: B, b: x}, {is: B, b: y}]}]}

- &matched
  <<: *ab
  case: match keeps locations
  resources:
    - name: r
      pipeline:
        - &old {key: old, apply: [{vertex: A}, {vertex: B}]}
        - &new {key: new, apply: [{vertex: A}, {vertex: B}]}
        - {from: A, to: B, match: new}
  records: {r: [{old: {a: 1, b: x}, new: {a: 2, b: y}}]}

- <<: *matched
  case: match_source and match_target keep them for one end
  resources: [{name: r, pipeline: [*old, *new, {from: A, to: B, match_source: old, match_target: new}]}]

- <<: *matched
  case: exclude_source and exclude_target drop them
  resources: [{name: r, pipeline: [*old, *new, {from: A, to: B, exclude_source: old, exclude_target: new}]}]

- <<: *matched
  case: objects under two keys give their product
  resources: [{name: r, pipeline: [*old, *new]}]

- &aa
  <<: *ab
  case: the first of one type meets the others
  edges: [{source: A, target: A, relation: to}]
  resources: [{name: r, pipeline: [{vertex: A}, {key: as, apply: [{vertex: A}, *as]}]}]
  records:
    r:
      - {a: 1, as: [{a: 2}, {a: 3}]}
      - {as: [{a: 11}, {a: 12}, {a: 13}]}
      - {a: 21, as: [{a: 22, as: [{a: 23}]}]}
      - {a: 31}
      - {a: 41, as: [{a: 41}]}

- <<: *aa
  case: at one location each earlier meets each later
  resources: [{name: r, pipeline: [{vertex: A, from: {a: p}}, {vertex: A, from: {a: q}}, {vertex: A, from: {a: s}}]}]
  records: {r: [{p: 1, q: 2, s: 3}, {p: 4, q: 4, s: 5}]}

- <<: *aa
  case: with both ends matched every source counts
  resources:
    - name: r
      pipeline: [{key: p, apply: [{vertex: A}]}, {key: q, apply: [{vertex: A}]}, {from: A, to: A, match_source: p, match_target: q}]
  records: {r: [{p: [{a: 1}, {a: 2}], q: [{a: 3}]}]}

- <<: *aa
  case: with one end matched only the first source counts
  resources:
    - name: r
      pipeline: [{key: p, apply: [{vertex: A}]}, {key: q, apply: [{vertex: A}]}, {from: A, to: A, match_target: q}]
  records: {r: [{p: [{a: 1}, {a: 2}], q: [{a: 3}, {a: 4}]}]}

- <<: *aa
  case: roles allow a loop
  resources:
    - name: r
      pipeline:
        - {vertex: A, role: boss, from: {a: p}}
        - {vertex: A, role: clerk, from: {a: q}}
        - {from: A, to: A, match_source: clerk, match_target: boss}
  records: {r: [{p: 1, q: 2}, {p: 3, q: 3}]}
