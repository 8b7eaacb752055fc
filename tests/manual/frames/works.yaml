# For the page on owners.
schema:
  metadata: {name: works}
  graph:
    vertex_config:
      vertices:
        - {name: Work, identity: [id], properties: [sync_hash]}
        - {name: Topic, identity: [topic]}
        - {name: Author, identity: [author]}
        - {name: Place, identity: [place]}
    edge_config:
      edges:
        - {source: Work, target: Topic, relation: about}
        - {source: Author, target: Place, relation: at, properties: [work], identities: [work]}
ingestion_model:
  resources:
    - &resource {name: works, pipeline: [{vertex: Work}, {vertex: Topic}, {vertex: Author}, {vertex: Place}]}
