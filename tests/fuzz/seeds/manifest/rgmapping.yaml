graph: bank
vertexMappings:
  vertex_types:
    - type_name: Person
      dataSourceName: people    # or schema.table
      idFieldName: id    # or a list
      mappings:
        - {property: full_name, dataField: {name: name}}
edgeMappings:
  edge_types:
    - type_pair: {edge: knows, source_vertex: Person, destination_vertex: Person, undirected: true}
      dataSourceName: knows
      sourceVertexMappings: [{dataField: {name: a}}]
      destinationVertexMappings: [{dataField: {name: b}}]
      dataFieldMappings:
        - {property: since, dataField: {name: since}}
