# The tables of harness/busy_shop.py.
schema:
  metadata: {name: busy}
  graph:
    vertex_config:
      vertices:
        - {name: Account, identity: [id], properties: [&id {name: id, type: INT}, balance]}
        - {name: Customer, identity: [id], properties: [*id, name, tier]}
        - {name: Order, identity: [id], properties: [*id, {name: total, type: DOUBLE}, placed]}
        - {name: Article, identity: [id], properties: [*id, views, body]}
        - {name: Topic, identity: [id]}
        - {name: Seat, identity: [id], properties: [*id, note]}
    edge_config:
      edges:
        - {source: Order, target: Customer, relation: placed_by}
        - {source: Order, target: Article, relation: contains, properties: [quantity]}
        - {source: Customer, target: Article, relation: wishes}
        - {source: Article, target: Topic, relation: about}
        - {source: Seat, target: Customer, relation: held_by}
ingestion_model:
  resources:
    - {name: accounts, sync: {key: [id]}, pipeline: [{vertex: Account}]}
    - {name: customers, sync: {key: [id]}, pipeline: [{vertex: Customer}]}
    - name: orders
      sync: {key: [id]}
      pipeline:
        - {vertex: Order}
        - &customer {vertex: Customer, from: {id: customer_id}, lookup_only: true}
    - name: articles
      sync: {key: [id]}
      pipeline:
        - call: {module: graflo.util.transform, foo: split_keep_part, input: body, output: topic}
        - {vertex: Article}
        - {vertex: Topic, from: {id: topic}}
    - name: items
      sync: {key: [order_id, article_id]}
      pipeline:
        - {vertex: Order, from: {id: order_id}, lookup_only: true}
        - &article {vertex: Article, from: {id: article_id}, lookup_only: true}
    - {name: wishes, sync: {key: [customer_id, article_id]}, pipeline: [*customer, *article]}
    - {name: seats, sync: {key: [id]}, pipeline: [{vertex: Seat}, *customer]}
bindings:
  connectors:
    - {resource_name: accounts, table_name: accounts}
    - {resource_name: customers, table_name: customers}
    - {resource_name: orders, table_name: orders}
    - {resource_name: articles, table_name: articles}
    - {resource_name: items, table_name: items}
    - {resource_name: wishes, table_name: wishes}
    - {resource_name: seats, table_name: seats}
