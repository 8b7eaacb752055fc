# The shop whose change events were captured. `scale` and `unit` are for the captures without schemas.
schema:
  metadata: {name: shop}
  graph:
    vertex_config:
      vertices:
        - name: Customer
          identity: [id]
          properties:
            - {name: id, type: INT}
            - {name: name, type: STRING}
            - {name: email, type: STRING}
            - {name: tier, type: STRING}
            - {name: city, type: STRING}
        - name: Product
          identity: [sku]
          properties:
            - {name: sku, type: STRING}
            - {name: title, type: STRING}
            - {name: price, type: DOUBLE, scale: 2}
        - name: Order
          identity: [id]
          properties:
            - {name: id, type: INT}
            - {name: status, type: STRING}
            - {name: placed, type: DATETIME, unit: days}
        - name: Datasheet
          identity: [id]
          properties:
            - {name: id, type: UUID}
            - {name: weight, type: DOUBLE, scale: 3}
            - {name: ratio, type: STRING}
            - {name: issued, type: DATETIME, unit: days}
            - {name: drafted, type: DATETIME, unit: us}
            - {name: checked, type: DATETIME, unit: ms}
            - {name: approved, type: DATETIME}
            - {name: specs, type: STRING}
            - {name: tags, type: LIST, item_type: STRING}
            - {name: sizes, type: LIST, item_type: INT}
            - {name: thumbnail, type: STRING, unit: bytes}
            - {name: active, type: BOOL}
            - {name: body, type: STRING}
    edge_config:
      edges:
        - {source: Customer, target: Order, relation: placed}
        - {source: Order, target: Product, relation: contains, properties: [{name: quantity, type: INT}]}
        - {source: Customer, target: Product, relation: wishes}
        - {source: Datasheet, target: Product, relation: describes}
ingestion_model:
  resources:
    - {name: customers, sync: {key: [id]}, pipeline: [{vertex: Customer}]}
    - {name: products, sync: {key: [sku]}, pipeline: [{vertex: Product}]}
    - name: orders
      sync: {key: [id]}
      pipeline:
        - {vertex: Order}
        - {vertex: Customer, from: {id: customer_id}, extraction_scope: mapped_only}
    - name: order_items
      sync: {key: [order_id, sku]}
      pipeline:
        - {vertex: Order, from: {id: order_id}, lookup_only: true}
        - {vertex: Product, lookup_only: true}
    - name: wishes
      sync: {key: [customer_id, sku]}
      pipeline:
        - {vertex: Customer, from: {id: customer_id}, lookup_only: true}
        - {vertex: Product, lookup_only: true}
    - name: datasheets
      sync: {key: [id]}
      pipeline: [{vertex: Datasheet}, {vertex: Product, lookup_only: true}]
