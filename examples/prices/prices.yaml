# A month of stock prices, a file for each trading day. The data is made up.
#
#   for day in days/*.csv; do reknit upsert prices.yaml --input prices=$day; done
#
# Under `version`, each record is a vertex of its own, though a stock's prices share their key.
# Sending a day again adds nothing, and `load` gives the same graph from all the files at once.
schema:
  metadata: {name: prices}
  graph:
    vertex_config:
      vertices:
        - {name: Stock, identity: [symbol]}
        - name: Price
          identity: [symbol]
          update_strategy: version
          version_key: [day] # So that a corrected price replaces the one of its day.
          properties:
            - {name: day, type: DATETIME}
            - {name: close, type: FLOAT, min: 0, required: true}
    edge_config:
      edges: [{source: Stock, relation: closed_at, target: Price}]
ingestion_model:
  resources:
    - name: prices
      pipeline: [{vertex: Price}, {vertex: Stock}]
bindings:
  connectors:
    - {resource_name: prices, sub_path: days, regex: '\.csv$'}
