# A denormalised extract: each sale repeats its customer and its product. The data is made up.
#
#   reknit load extract.yaml && reknit dump extract.yaml
#
# Under `unique`, the first row that describes a customer or a product gives all of its properties.
# Later rows add only their edges, so the misspelled name in sale 3 never reaches the graph.
schema:
  metadata: {name: extract}
  graph:
    vertex_config:
      vertices:
        - name: Sale
          identity: [sale]
          properties: [{name: sale, type: INT}, {name: quantity, type: INT}]
        - {name: Customer, identity: [customer], properties: [name, city], update_strategy: unique}
        - {name: Product, identity: [sku], properties: [title], update_strategy: unique}
    edge_config:
      edges:
        - {source: Sale, relation: to, target: Customer}
        - {source: Sale, relation: of, target: Product}
ingestion_model:
  resources:
    - name: sales
      sync: {key: [sale]} # "First" means the least sale number, whichever run brought it.
      pipeline: [{vertex: Sale}, {vertex: Customer}, {vertex: Product}]
bindings:
  connectors:
    - {resource_name: sales, regex: '^sales\.csv$'}
