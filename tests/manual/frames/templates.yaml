# Edge types that admit any relation, and routers to join.
schema:
  metadata: {name: library}
  graph:
    vertex_config:
      vertices:
        - {name: Member, identity: [card], secondary_identities: [{name: by_email, fields: [email]}]}
        - {name: Book, identity: [isbn]}
    edge_config:
      edges: &edges
        - {source: Member, target: Member}
        - {source: Member, target: Book}
        - {source: Book, target: Book}
ingestion_model:
  resources:
    - name: links
      pipeline: &steps
        - {type_field: from_kind}
        - {type_field: to_kind}
