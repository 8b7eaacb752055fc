# A filter judges only what a transform gives, so each resource renames its fields.
- case: the six comparisons
  vertices:
    - {name: Eq, identity: [id], properties: [v], filters: [{field: v, cmp_operator: "==", value: 2}]}
    - {name: Ne, identity: [id], properties: [v], filters: [{field: v, cmp_operator: "!=", value: 2}]}
    - {name: Gt, identity: [id], properties: [v], filters: [{field: v, cmp_operator: ">", value: 2}]}
    - {name: Ge, identity: [id], properties: [v], filters: [{field: v, cmp_operator: ">=", value: 2}]}
    - {name: Lt, identity: [id], properties: [v], filters: [{field: v, cmp_operator: "<", value: 2}]}
    - {name: Le, identity: [id], properties: [v], filters: [{field: v, cmp_operator: "<=", value: b}]}
  resources:
    - {name: Eq, pipeline: [&rename {rename: {key: id, value: v}}, {vertex: Eq, extraction_scope: mapped_only}]}
    - {name: Ne, pipeline: [*rename, {vertex: Ne, extraction_scope: mapped_only}]}
    - {name: Gt, pipeline: [*rename, {vertex: Gt, extraction_scope: mapped_only}]}
    - {name: Ge, pipeline: [*rename, {vertex: Ge, extraction_scope: mapped_only}]}
    - {name: Lt, pipeline: [*rename, {vertex: Lt, extraction_scope: mapped_only}]}
    - {name: Le, pipeline: [*rename, {vertex: Le, extraction_scope: mapped_only}]}
  records:
    Eq: &values
      - {key: 1, value: 1}
      - {key: 2, value: 2}
      - {key: 3, value: 2.0}
      - {key: 4, value: 3}
      - {key: 5, value: "2"}
      - {key: 6, value: a}
      - {key: 7, value: c}
      - {key: 8, value: null}
      - {key: 9, value: true}
      - {key: 10, value: [1, 2]}
    Ne: *values
    Gt: *values
    Ge: *values
    Lt: *values
    Le: *values

- case: the same by their Python names
  vertices:
    - {name: Eq, identity: [id], properties: [v], filters: [{field: v, operator: __eq__, value: 2}]}
    - {name: Ne, identity: [id], properties: [v], filters: [{field: v, operator: __ne__, value: 2}]}
    - {name: Gt, identity: [id], properties: [v], filters: [{field: v, operator: __gt__, value: 2}]}
    - {name: Ge, identity: [id], properties: [v], filters: [{field: v, operator: __ge__, value: 2}]}
    - {name: Lt, identity: [id], properties: [v], filters: [{field: v, operator: __lt__, value: 2}]}
    - {name: Le, identity: [id], properties: [v], filters: [{field: v, operator: __le__, value: 2}]}
  resources:
    - {name: Eq, pipeline: [*rename, {vertex: Eq, extraction_scope: mapped_only}]}
    - {name: Ne, pipeline: [*rename, {vertex: Ne, extraction_scope: mapped_only}]}
    - {name: Gt, pipeline: [*rename, {vertex: Gt, extraction_scope: mapped_only}]}
    - {name: Ge, pipeline: [*rename, {vertex: Ge, extraction_scope: mapped_only}]}
    - {name: Lt, pipeline: [*rename, {vertex: Lt, extraction_scope: mapped_only}]}
    - {name: Le, pipeline: [*rename, {vertex: Le, extraction_scope: mapped_only}]}
  records: {Eq: *values, Ne: *values, Gt: *values, Ge: *values, Lt: *values, Le: *values}

- case: lists and nulls
  vertices:
    - {name: In, identity: [id], properties: [v], filters: [[IN, [1, a], v]]}
    - {name: Any, identity: [id], properties: [v], filters: [{field: v, cmp_operator: ANY_IN, value: [2, a]}]}
    - {name: Absent, identity: [id], properties: [v], filters: [{field: v, cmp_operator: IS_NULL}]}
    - {name: Present, identity: [id], properties: [v], filters: [{field: v, cmp_operator: IS_NOT_NULL}]}
  resources:
    - {name: In, pipeline: [*rename, {vertex: In, extraction_scope: mapped_only}]}
    - {name: Any, pipeline: [*rename, {vertex: Any, extraction_scope: mapped_only}]}
    - {name: Absent, pipeline: [*rename, {vertex: Absent, extraction_scope: mapped_only}]}
    - {name: Present, pipeline: [*rename, {vertex: Present, extraction_scope: mapped_only}]}
  records: {In: *values, Any: *values, Absent: *values, Present: *values}

- case: composites
  vertices:
    - {name: Both, identity: [id], properties: [v], filters: [&low ["<", 3, v], &high [">", 1, v]]}
    - {name: And, identity: [id], properties: [v], filters: [{and: [*low, *high]}]}
    - {name: Or, identity: [id], properties: [v], filters: [{OR: [["==", a, v], *high]}]}
    - {name: Not, identity: [id], properties: [v], filters: [{not: [*low]}]}
    - {name: Then, identity: [id], properties: [v], filters: [{if_then: [*high, *low]}]}
    - {name: Listed, identity: [id], properties: [v], filters: [[AND, [*low, *high]]]}
    - {name: Deps, identity: [id], properties: [v], filters: [{operator: OR, deps: [*low, *high]}]}
  resources:
    - {name: Both, pipeline: [*rename, {vertex: Both, extraction_scope: mapped_only}]}
    - {name: And, pipeline: [*rename, {vertex: And, extraction_scope: mapped_only}]}
    - {name: Or, pipeline: [*rename, {vertex: Or, extraction_scope: mapped_only}]}
    - {name: Not, pipeline: [*rename, {vertex: Not, extraction_scope: mapped_only}]}
    - {name: Then, pipeline: [*rename, {vertex: Then, extraction_scope: mapped_only}]}
    - {name: Listed, pipeline: [*rename, {vertex: Listed, extraction_scope: mapped_only}]}
    - {name: Deps, pipeline: [*rename, {vertex: Deps, extraction_scope: mapped_only}]}
  records: {Both: *values, And: *values, Or: *values, Not: *values, Then: *values, Listed: *values, Deps: *values}
