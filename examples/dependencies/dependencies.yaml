# Edges with import ids, from a file with the usual faults. The data is made up.
#
#   reknit plan dependencies.yaml --records outcomes.jsonl
#   reknit load dependencies.yaml
#   reknit rejects dependencies.yaml
#
# The rows are a new edge, an exact repeat, a reused id, a misspelled asset and a cost that is no
# number. Add `bakup` to assets.csv and load again, and the fourth row's edge appears.
schema:
  metadata: {name: dependencies}
  graph:
    vertex_config:
      vertices:
        - {name: Asset, identity: [asset]}
    edge_config:
      edges:
        - source: Asset
          relation: DEPENDS_ON
          target: Asset
          id: import_id
          on_missing_endpoint: reject
          properties:
            - import_id
            - {name: minutes, type: INT, min: 0}
            - {name: cost, type: FLOAT, min: 0}
ingestion_model:
  resources:
    - name: assets
      pipeline: [{vertex: Asset}]
    - name: dependencies
      pipeline:
        - {vertex: Asset, from: {asset: source}, role: source, lookup_only: true}
        - {vertex: Asset, from: {asset: target}, role: target, lookup_only: true}
        - {source_role: source, target_role: target}
bindings:
  connectors:
    - {resource_name: assets, regex: '^assets\.csv$'}
    - {resource_name: dependencies, regex: '^dependencies\.csv$'}
