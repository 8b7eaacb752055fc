# A small shop: customers and products from CSV, orders from JSON lines. The data is made up.

# What the graph holds.
schema:
  metadata: {name: shop} # The default target is shop.db, beside this file.
  graph:
    vertex_config:
      vertices:
        - name: Customer
          identity: [id]
          properties:
            - {name: id, type: INT} # So "1" in the CSV and 1 in the JSON are one customer.
            - {name: name, type: STRING}
            - {name: sync_hash, type: STRING} # Reknit's own; `reknit lift` adds it to owned types.
        - name: City
          identity: [city]
          properties: [{name: city, type: STRING}]
        - name: Product
          identity: [sku]
          properties:
            - {name: sku, type: STRING}
            - {name: title, type: STRING}
            - {name: price, type: FLOAT}
        - name: Purchase
          identity: [number]
          properties:
            - {name: number, type: INT}
            - {name: status, type: STRING}
            - {name: sync_hash, type: STRING}
    edge_config:
      edges:
        - {source: Customer, relation: lives_in, target: City}
        - {source: Customer, relation: made, target: Purchase}
        - source: Purchase
          relation: contains
          target: Product
          properties: [{name: quantity, type: INT}]

# How records become vertices and edges. A declared edge is made wherever a record has both ends.
ingestion_model:
  resources:
    - name: customers
      # A customer's row replaces that vertex and the edges listed here.
      sync:
        owns: Customer
        edges: [{source: Customer, relation: lives_in, target: City}]
      pipeline:
        - vertex: Customer
        - vertex: City # Cities have no file: each lasts as long as a customer names it.

    - name: products
      # The general form: the rows with one sku own all that they write, and need no sync_hash.
      sync: {key: [sku]}
      pipeline:
        - vertex: Product

    - name: orders
      sync:
        owns: Purchase
        edges:
          - {source: Customer, relation: made, target: Purchase}
          - {source: Purchase, relation: contains, target: Product}
      pipeline:
        - vertex: Purchase
        - {vertex: Customer, from: {id: customer}, lookup_only: true}
        - key: lines # Runs its steps on each element of this list.
          apply:
            # A lookup creates nothing: a line for an unknown product waits until that arrives.
            - {vertex: Product, lookup_only: true}

# Where the records are.
bindings:
  connectors:
    - {resource_name: customers, sub_path: data, regex: '^customers\.csv$'}
    - {resource_name: products, sub_path: data, regex: '^products\.csv$'}
    - {resource_name: orders, sub_path: data, regex: '^orders\.jsonl$'}
