# A table connector, for fragments that are some of its keys.
schema:
  metadata: {name: shop}
  graph: {vertex_config: {vertices: [{name: Order, identity: [id]}]}}
bindings:
  connectors: [&connector {table_name: orders}]
