# For the page on lookups.
schema:
  metadata: {name: funds}
  graph:
    vertex_config:
      vertices:
        - {name: Fund, identity: [fund]}
        - name: Firm
          identity: [id]
          properties: [rating]
          secondary_identities: [{name: by_ticker, fields: [ticker, exchange]}]
    edge_config:
      edges: [{source: Fund, target: Firm, relation: holds}]
ingestion_model:
  resources: &resources
    - {name: firms, pipeline: [{vertex: Firm}]}
    - {name: more, pipeline: &steps []}
