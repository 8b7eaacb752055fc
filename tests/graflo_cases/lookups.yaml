- &funds
  case: an end is found by a named secondary identity
  vertices:
    - &firm
      name: Firm
      identity: [id]
      properties: [code, land, rating]
      secondary_identities: [{name: by_code, fields: [code]}, [code, land]]
    - &fund {name: Fund, identity: [fund], properties: [isin], secondary_identities: [isin]}
  edges: [{source: Fund, target: Firm, relation: holds, properties: [share]}]
  resources:
    - &firms {name: firms, pipeline: [{vertex: Firm}]}
    - name: funds
      pipeline: [{vertex: Fund}, &look {vertex: Firm, lookup_only: true}, {from: Fund, to: Firm, target_match: by_code}]
  records:
    firms: &stored
      - {id: f9, code: x, land: se, rating: low}
      - {id: f10, code: x, land: dk, rating: high}
      - {id: f3, code: y, land: se}
    funds:
      - {fund: p, code: x, land: se, share: 1}
      - {fund: q, code: y, land: se, share: 2}
      - {fund: r, code: nowhere, land: se}
      - {fund: s}

- <<: *funds
  case: by its default name
  resources:
    - *firms
    - {name: funds, pipeline: [{vertex: Fund}, *look, {from: Fund, to: Firm, target_match: secondary_1}]}

- <<: *funds
  case: by its fields
  resources:
    - *firms
    - {name: funds, pipeline: [{vertex: Fund}, *look, {from: Fund, to: Firm, target_match: [land, code]}]}

- <<: *funds
  case: by type
  resources:
    - *firms
    - {name: funds, pipeline: [{vertex: Fund}, *look, {from: Fund, to: Firm, target_match: {Firm: by_code}}]}

- <<: *funds
  case: the first of several is the least as text
  resources:
    - *firms
    - name: funds
      pipeline: [{vertex: Fund}, *look, {from: Fund, to: Firm, target_match: by_code, on_ambiguous: first}]

- <<: *funds
  case: the first of several numbers is the least as text
  resources:
    - *firms
    - name: funds
      pipeline: [{vertex: Fund}, *look, {from: Fund, to: Firm, target_match: by_code, on_ambiguous: first}]
  records:
    firms: [{id: 9, code: x}, {id: 10, code: x}, {id: 11, code: x}]
    funds: [{fund: p, code: x}]

- <<: *funds
  case: the model skips ambiguous ends
  ingestion_model: {endpoints_on_ambiguous: skip}

- <<: *funds
  case: the step's rule for ambiguous ends wins
  ingestion_model: {endpoints_on_ambiguous: error}
  resources:
    - *firms
    - name: funds
      pipeline: [{vertex: Fund}, *look, {from: Fund, to: Firm, target_match: by_code, on_ambiguous: all}]

- <<: *funds
  case: error lets a single match through
  ingestion_model: {endpoints_on_ambiguous: error}
  records: {firms: *stored, funds: [{fund: q, code: y}]}

- <<: *funds
  case: both ends are looked up
  resources:
    - *firms
    - {name: funds, pipeline: [{vertex: Fund}]}
    - name: stakes
      pipeline:
        - {vertex: Fund, lookup_only: true}
        - *look
        - {from: Fund, to: Firm, source_match: secondary, target_match: by_code}
  records:
    firms: *stored
    funds: [{fund: p, isin: 1}, {fund: q, isin: 1}, {fund: r, isin: 2}]
    stakes: [{isin: 1, code: x, share: 5}, {isin: 2, code: y}, {isin: 3, code: y}]

- <<: *funds
  case: the word identity means the key
  resources:
    - *firms
    - name: funds
      pipeline: [{vertex: Fund}, *look, {from: Fund, to: Firm, source_match: identity, target_match: identity}]
  records: {firms: *stored, funds: [{fund: p, id: f9, code: y}, {fund: q, id: nowhere}]}

- <<: *funds
  case: a lookup beats the key that the record also gives
  records: {firms: *stored, funds: [{fund: p, id: f9, code: y}]}

- <<: *funds
  case: an end is looked up from a step that also writes
  resources:
    - *firms
    - {name: funds, pipeline: [{vertex: Fund}, {vertex: Firm}, {from: Fund, to: Firm, target_match: by_code}]}
  records: {firms: *stored, funds: [{fund: p, id: new, code: y}, {fund: q, code: x, rating: lost}]}

- <<: *funds
  case: a number does not find its text
  records:
    firms: [{id: a, code: 7}, {id: b, code: "7"}, {id: c, code: 8}, {id: d, code: ""}, {id: e, code: true}]
    funds: [{fund: p, code: 7}, {fund: q, code: "7"}, {fund: r, code: "8"}, {fund: t, code: true}]

- <<: *funds
  case: a whole float finds its integer, and empty text finds nothing
  records:
    firms: [{id: c, code: 8}, {id: d, code: ""}, {id: e, code: 0}, {id: f, code: 2.5}, {id: g, code: 9.0}]
    funds: [{fund: p, code: 8.0}, {fund: q, code: ""}, {fund: r, code: 0}, {fund: s, code: 2.5}, {fund: t, code: 9}]

- <<: *funds
  case: part of a secondary identity finds nothing
  warns: a secondary identity lacked a field
  resources:
    - *firms
    - {name: funds, pipeline: [{vertex: Fund}, *look, {from: Fund, to: Firm, target_match: secondary_1}]}
  records: {firms: *stored, funds: [{fund: p, code: y}, {fund: q, code: y, land: se}]}

- <<: *funds
  case: nested ends are looked up
  resources:
    - *firms
    - name: funds
      pipeline:
        - vertex: Fund
        - {key: stakes, apply: [{vertex: Firm, lookup_only: true, from: {code: ticker}}]}
        - {from: Fund, to: Firm, target_match: {Firm: [code]}}
  records: {firms: *stored, funds: [{fund: p, stakes: [{ticker: x, share: 1}, {ticker: y, share: 2}]}]}

- <<: *funds
  case: one type at both ends is looked up by role
  edges: [{source: Firm, target: Firm, relation: owns}]
  resources:
    - *firms
    - name: funds
      pipeline:
        - {vertex: Firm, role: up, lookup_only: true, from: {code: parent}}
        - {vertex: Firm, role: down, lookup_only: true, from: {id: child}}
        - {source_role: up, target_role: down, relation: owns, source_match: by_code}
  records: {firms: *stored, funds: [{parent: x, child: f3}, {parent: y, child: f3}]}

- <<: *funds
  case: a router's ends are looked up by type
  edges: [{source: Fund, target: Firm, relation: holds}, {source: Fund, target: Fund, relation: holds}]
  resources:
    - *firms
    - {name: funds, pipeline: [{vertex: Fund}]}
    - name: stakes
      pipeline:
        - {vertex: Fund, role: holder, lookup_only: true}
        - {type_field: kind, lookup_only: true, vertex_from_map: {Firm: {code: ref}, Fund: {isin: ref}}}
        - {source_role: holder, target_role: kind, relation: holds, target_match: {Firm: by_code, Fund: secondary}}
  records:
    firms: *stored
    funds: [{fund: p, isin: i1}, {fund: q, isin: i2}]
    stakes: [{fund: p, kind: Firm, ref: y}, {fund: p, kind: Fund, ref: i2}]

- <<: *funds
  case: links look up their own ends
  resources:
    - *firms
    - name: funds
      pipeline: [{vertex: Fund}, *look, {edge: {links: [{from: Fund, to: Firm, target_match: by_code, on_ambiguous: skip}]}}]

- &found
  <<: *funds
  case: find updates what it finds, and creates nothing
  resources: [*firms, {name: funds, pipeline: [{vertex: Firm, find: by_code}]}]
  records: {firms: *stored, funds: [{code: x, rating: fair}, {code: y, rating: top}, {code: z, rating: none}]}

- <<: *found
  case: find follows the model's first
  ingestion_model: {endpoints_on_ambiguous: first}

- <<: *found
  case: find follows the model's skip
  ingestion_model: {endpoints_on_ambiguous: skip}

- <<: *found
  case: find keeps the key that is stored
  records: {firms: *stored, funds: [{id: other, code: y, rating: top}]}

- <<: *found
  case: the later of two finds wins
  records: {firms: *stored, funds: [{code: y, rating: top, land: fi}, {code: y, rating: fair}]}

- <<: *funds
  case: inferred edges go to what find found
  resources: [*firms, {name: funds, pipeline: [{vertex: Fund}, {vertex: Firm, find: by_code}]}]
  records: {firms: *stored, funds: [{fund: p, code: x, rating: fair}, {fund: q, code: z}]}

- <<: *funds
  case: an edge step goes to what find found
  resources:
    - *firms
    - {name: funds, pipeline: [{vertex: Fund}, {vertex: Firm, find: by_code, from: {code: ticker}}, {from: Fund, to: Firm}]}
  records: {firms: *stored, funds: [{fund: p, ticker: x, rating: fair}, {fund: q, ticker: z}]}

- <<: *funds
  case: find with lookup_only updates nothing
  resources: [*firms, {name: funds, pipeline: [{vertex: Fund}, {vertex: Firm, find: by_code, lookup_only: true}]}]
  records: {firms: *stored, funds: [{fund: p, code: y, rating: fair}]}

- <<: *funds
  case: a router finds by type
  resources: [*firms, {name: funds, pipeline: [{type_field: kind, find: {Firm: by_code}}]}]
  records: {firms: *stored, funds: [{kind: Firm, code: y, rating: fair}, {kind: Fund, fund: p}]}

- <<: *funds
  case: a hashed vertex is found by a secondary identity
  vertices:
    - {name: Firm, hash_identity_properties: [land], properties: [code, rating], secondary_identities: [{name: by_code, fields: [code]}]}
    - *fund
  records: {firms: [{land: se, code: x}], funds: [{fund: p, code: x}]}

- <<: *funds
  case: a secondary identity declares its fields
  vertices:
    - {name: Firm, identity: [id], secondary_identities: [{name: by_code, fields: [code]}]}
    - *fund

- <<: *funds
  case: a secondary identity may hold part of the key
  vertices:
    - {name: Firm, identity: [id, code], secondary_identities: [{name: by_code, fields: [code]}]}
    - *fund

- <<: *funds
  case: secondary identities are indexed
  indexes: true

- &extra
  <<: *funds
  case: extra weights come from the stored vertex
  records: {firms: *stored, funds: [{fund: p, id: f9, share: 1}, {fund: q, id: f10}, {fund: r, id: f3}]}
  resources:
    - *firms
    - name: funds
      pipeline: [{vertex: Fund}, {vertex: Firm}]
      extra_weights: [{source: Fund, target: Firm, relation: holds, vertex_weights: [{name: Firm, fields: [rating, land]}]}]

- <<: *extra
  case: extra weights under plain and mapped names
  resources:
    - *firms
    - name: funds
      pipeline: [{vertex: Fund}, {vertex: Firm}]
      extra_weights: [{source: Fund, target: Firm, relation: holds, vertex_weights: [{name: Firm, fields: [land], map: {rating: grade}, keep_vertex_name: false, filter: {land: se}}]}]

- <<: *extra
  case: extra weights with their edge in a mapping of its own
  resources:
    - *firms
    - name: funds
      pipeline: [{vertex: Fund}, {vertex: Firm}]
      extra_weights: [{edge: {source: Fund, target: Firm, relation: holds}, vertex_weights: [{name: Firm, fields: [land]}]}]

- <<: *extra
  case: extra weights ignore the other keys of an edge type
  resources:
    - *firms
    - name: funds
      pipeline: [{vertex: Fund}, {vertex: Firm}]
      extra_weights: [{source: Fund, target: Firm, relation: holds, properties: [land], directed: true, vertex_weights: [{name: Firm, fields: [land]}]}]

- <<: *extra
  case: extra weights from a vertex that is no end
  vertices: [*firm, *fund, {name: Day, identity: [day], properties: [rate]}]
  resources:
    - {name: days, pipeline: [{vertex: Day}]}
    - name: funds
      pipeline: [{vertex: Fund}, {vertex: Firm}, {vertex: Day}]
      extra_weights: [{source: Fund, target: Firm, relation: holds, vertex_weights: [{name: Day, fields: [rate]}, {name: Firm}]}]
  records: {days: [{day: mon, rate: 1}, {day: tue, rate: 2}], funds: [{fund: p, id: a, day: tue}, {fund: q, id: a, day: mon}]}

- <<: *funds
  case: an inverse goes from what was looked up
  edges: [{source: Fund, target: Firm, relation: holds}, {source: Firm, target: Fund, relation: held_by}]
  edge_config: {inverses: [{relation: holds, inverse: held_by}]}
  resources:
    - *firms
    - name: funds
      pipeline: [{vertex: Fund}, *look, {from: Fund, to: Firm, relation: holds, target_match: by_code, emit_inverse: true}]

- <<: *funds
  case: find goes by stored names, and a later resource overrides it
  db_profile: {vertex_storage_names: {Firm: firms}, vertex_property_names: {Firm: {code: ticker, rating: grade}}}
  resources: [*firms, {name: funds, pipeline: [{vertex: Firm, find: by_code}]}, {name: last, pipeline: [{vertex: Firm}]}]
  records: {firms: *stored, funds: [{code: x, rating: fair}], last: [{id: f9, rating: last}]}
