# One mapping of each kind that the JSON Schema defines, with that name as its description.
description: manifest
schema:
  description: schema
  metadata: {description: metadata, name: all}
  graph:
    description: graph
    vertex_config:
      description: vertex_config
      vertices:
        - description: vertex_type
          name: A
          identity: [id]
          properties: [{description: property, name: x}]
          filters: [{description: comparison, field: x, cmp_operator: IS_NULL}]
          secondary_identities: [{description: secondary_identity, fields: [x]}]
        - name: B
          identity_funnel:
            description: funnel
            branches: [{description: funnel_branch, id: one, fields: [y]}]
    edge_config:
      description: edge_config
      edges: [{description: edge_type, source: A, target: B, relation: r}]
      inverses: [{description: inverse, relation: r, inverse: s}]
  db_profile:
    description: db_profile
    vertex_indexes: {A: [{description: index, fields: [x]}]}
    edge_specs: [{description: edge_spec, source: A, target: B, relation: r}]
ingestion_model:
  description: ingestion_model
  transforms: [{description: named_call, name: whole, module: builtins, foo: int, input: x}]
  resources:
    - description: resource
      name: one
      sync:
        description: sync
        owns: A
        edges: [{description: owned_edge, source: A, target: B, relation: r}]
      infer_edge_except: [{description: edge_reference, source: A, target: B}]
      extra_weights: [{description: extra_weights, source: A, target: B, relation: r}]
      pipeline:
        - {description: vertex_step, type: vertex, vertex: A}
        - {description: descend_step, type: descend, key: b, pipeline: [{vertex: B, lookup_only: true}]}
        - description: edge_step
          type: edge
          source: A
          target: B
          vertex_weights: [{description: vertex_weight, name: A, fields: [x]}]
    - name: two
      pipeline:
        - {description: router_step, type: vertex_router, type_field: kind, vertex_types: [B]}
        - call: {use: whole}
        - description: transform_step
          type: transform
          call: {description: call, input: y, dress: {description: dress, key: k, value: v}}
          when: {description: guard, field: y, in: [1]}
        - call:
            module: graflo.util.transform
            foo: camel_to_snake
            target: keys
            keys: {description: key_choice, mode: all}
bindings:
  description: bindings
  resource_connector: [{description: resource_connector, resource: one, connector: file}]
  connector_connection: [{description: connector_connection, connector: table, conn_proxy: db}]
  connectors:
    - {description: file_connector, name: file}
    - description: table_connector
      name: table
      table_name: t
      time_filter: {description: time_filter, column: at}
      joins: [{description: join, table: u, on_self: id, on_other: id}]
    - table_name: t
      view: {description: view, select: [{description: select_item, base: id}]}
    - table_name: t
      view: {description: type_lookup, kind: type_lookup, source: a, target: b, table: u, identity: id, type_column: c}
    - description: api_connector
      name: api
      path: /a
      pagination:
        description: pagination
        request: {description: page_request}
        response: {description: page_response}
    - {path: '/a/{id}', parent: {description: api_parent, connector: api, fields: {id: id}}}
    - {description: kafka_connector, topics: [t], group_id: g}
