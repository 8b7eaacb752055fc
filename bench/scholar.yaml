# The workload of scholar.py: each work owns nine edges.
schema:
  metadata: {name: scholar}
  graph:
    vertex_config:
      vertices:
        - name: Work
          identity: [id]
          properties:
            - {name: id, type: STRING}
            - {name: title, type: STRING}
            - {name: year, type: INT}
            - {name: cited, type: INT}
        - {name: Topic, identity: [id], properties: [{name: id, type: STRING}]}
        - {name: Author, identity: [id], properties: [{name: id, type: STRING}]}
        - {name: Place, identity: [id], properties: [{name: id, type: STRING}]}
    edge_config:
      edges:
        - {source: Work, relation: about, target: Topic}
        - {source: Author, relation: wrote, target: Work}
        - source: Author
          relation: at
          target: Place
          identities: [[source, target, work]]
          properties: [{name: work, type: STRING}]

ingestion_model:
  resources:
    - name: works
      pipeline:
        - vertex: Work
        - key: topics
          apply: [{vertex: Topic, from: {id: topic}}]
        - key: authorships
          apply:
            - {vertex: Author, from: {id: author}}
            - {vertex: Place, from: {id: place}}
            - edge: {source: Author, relation: at, target: Place}
      sync:
        owns: Work
        edges:
          - {source: Work, relation: about, target: Topic}
          - {source: Author, relation: wrote, target: Work}
          - {source: Author, relation: at, target: Place, owner_field: work}

bindings:
  connectors:
    - {resource_name: works, regex: '^works\.jsonl$'}
