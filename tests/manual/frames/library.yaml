# The types and resources that most pages name.
&top
schema: &schema
  metadata: {name: library}
  graph: &graph
    vertex_config:
      vertices:
        - {name: Member, identity: [card], properties: [name, id], secondary_identities: [{name: by_email, fields: [email]}]}
        - {name: Book, identity: [isbn], properties: [title, year, id]}
        - {name: Map, identity: [sheet], properties: [code]}
        - {name: Branch, identity: [code], properties: [city, kind]}
        - {name: Author, identity: [author]}
        - {name: Publisher, identity: [publisher]}
        - {name: Tag, identity: [tag]}
        - {name: Loan, identity: [id], properties: [state, days]}
        - {name: Asset, identity: [asset]}
    edge_config: &edge_config
      edges: &edges
        - {source: Member, target: Member, relation: VOUCHES_FOR}
        - {source: Member, target: Book, relation: BORROWED, properties: [due]}
        - {source: Book, target: Author}
        - {source: Book, target: Publisher}
      inverses: [{relation: BORROWED, inverse: LENT_TO}]
ingestion_model:
  resources: &resources
    - &resource
      name: members
      pipeline: &steps
        - {vertex: Member, role: holder}
        - {vertex: Member, from: {card: sponsor}, role: sponsor}
        - {key: loans, pipeline: [{vertex: Book}]}
        - {vertex: Branch}
    - {name: loans, pipeline: [{vertex: Loan}]}
    - {name: orders, pipeline: [{vertex: Loan}]}
    - {name: refunds, pipeline: [{vertex: Loan}]}
    - {name: stock, pipeline: [{vertex: Book}]}
    - {name: staff, pipeline: [{vertex: Member}]}
bindings: &bindings {}
