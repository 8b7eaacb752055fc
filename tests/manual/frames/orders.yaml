# One resource, for fragments about sources.
&top
schema:
  metadata: {name: shop}
  graph:
    vertex_config:
      vertices: [{name: Order, identity: [id], properties: [{name: id, type: INT}, name]}]
ingestion_model:
  resources: [{name: orders, sync: {key: [id]}, pipeline: [{vertex: Order}]}]
bindings:
  connectors: &connectors []
