# make demo-live
#
# Or, with shop.sql in a database of your own that has wal_level = logical:
#   reknit follow live.yaml --events postgresql://user@localhost/shop
#   reknit drop-slot live.yaml --events postgresql://user@localhost/shop
schema:
  metadata: {name: live}
  graph:
    vertex_config:
      vertices:
        - {name: Customer, identity: [id], properties: [{name: id, type: INT}, name]}
        - {name: City, identity: [city]}
        - {name: Order, identity: [id], properties: [{name: id, type: INT}, item]}
    edge_config:
      edges:
        - {source: Customer, target: City, relation: lives_in}
        - {source: Customer, target: Order, relation: placed}
ingestion_model:
  resources:
    - name: customers
      sync: {key: [id]}
      pipeline: [{vertex: Customer}, {vertex: City}]
    - name: orders
      sync: {key: [id]}
      pipeline:
        - {vertex: Order}
        - {vertex: Customer, from: {id: customer_id}, lookup_only: true}
bindings:
  connectors:
    - {resource_name: customers, table_name: customers}
    - {resource_name: orders, table_name: orders}
