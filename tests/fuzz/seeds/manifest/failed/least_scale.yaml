schema:
  metadata: {name: g}
  graph:
    vertex_config:
      vertices: [{name: V, identity: [id], properties: [{name: a, type: FLOAT, scale: -9223372036854775808}]}]
