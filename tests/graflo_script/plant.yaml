schema:
  metadata: {name: plant}
  graph:
    vertex_config:
      vertices:
        - {name: Machine, identity: [serial], properties: [serial, model]}
        - {name: Order, identity: [number], properties: [number, task]}
    edge_config:
      edges: [{source: Order, target: Machine, relation: FOR}]
ingestion_model:
  resources:
    - name: machines
      pipeline:
        - transform: {call: {module: string, foo: capwords, input: [kind], output: [model]}}
        - vertex: Machine
    - name: orders
      types: {number: int}
      pipeline: [{vertex: Order}, {vertex: Machine}]
bindings:
  connectors:
    - {name: machines, resource_name: machines, sub_path: data, regex: '^machines\.csv$'}
    - {name: orders, resource_name: orders, sub_path: data, regex: '^january\.jsonl$'}
