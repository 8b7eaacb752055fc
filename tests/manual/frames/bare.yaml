# Nothing refers to its type, so a fragment may replace it.
&top
schema:
  metadata: {name: bare}
  graph:
    vertex_config: &vertex_config
      vertices: &vertices
        - &vertex {name: Thing, identity: [id]}
