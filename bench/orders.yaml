# Each row of a table is a vertex with four properties, and an edge to its customer.
schema:
  metadata: {name: orders}
  graph:
    vertex_config:
      vertices:
        - name: Order
          identity: [id]
          properties:
            - {name: id, type: INT}
            - {name: status, type: STRING}
            - {name: total, type: DOUBLE}
            - {name: placed_at, type: DATETIME}
            - {name: note, type: STRING}
        - {name: Customer, identity: [customer_id], properties: [{name: customer_id, type: INT}]}
    edge_config:
      edges: [{source: Customer, target: Order, relation: placed}]
ingestion_model:
  resources:
    - {name: orders, sync: {key: [id]}, pipeline: [{vertex: Order}, {vertex: Customer}]}
bindings:
  connectors: [{resource_name: orders, table_name: orders}]
