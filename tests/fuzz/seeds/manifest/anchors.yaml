schema:
  metadata: {name: g}
  graph:
    vertex_config:
      vertices:
        - &v {name: V, identity: [id], properties: [a]}
        - {<<: *v, name: "W"}
ingestion_model:
  resources:
    - {name: r, sync: {owns: V}, pipeline: [{vertex: V}]}
bindings:
  connectors: [{resource_name: r, regex: '^r', null_values: [NULL, ~, "", x]}]
