# Scholarly works from OpenAlex, as nested JSON. README.md says where to get the file.
schema:
  metadata: {name: openalex}
  graph:
    vertex_config:
      vertices:
        - name: Work
          identity: [id]
          properties:
            - {name: id, type: STRING}
            - {name: doi, type: STRING}
            - {name: title, type: STRING}
            - {name: publication_year, type: INT}
            - {name: cited_by_count, type: INT}
            - {name: is_open, type: BOOL}
        - name: Author
          identity: [id]
          properties:
            - {name: id, type: STRING}
            - {name: name, type: STRING}
            - {name: orcid, type: STRING}
        - name: Institution
          identity: [id]
          properties:
            - {name: id, type: STRING}
            - {name: name, type: STRING}
            - {name: country_code, type: STRING}
        - name: Topic
          identity: [id]
          properties: [{name: id, type: STRING}, {name: name, type: STRING}]
    edge_config:
      edges:
        - source: Author
          relation: wrote
          target: Work
          properties: [{name: author_position, type: STRING}]
        - {source: Author, relation: affiliated_with, target: Institution}
        - {source: Work, relation: about, target: Topic, properties: [{name: score, type: DOUBLE}]}
        # Most cited works have no record in a small extract. They become key-only vertices.
        - {source: Work, relation: cites, target: Work, on_missing_endpoint: create}

ingestion_model:
  resources:
    - name: works
      # Many works describe the same author, institution or topic. With `key` they share it: it
      # lasts as long as any of them names it, and the latest of them gives its properties.
      sync: {key: [id]}
      order_by: updated_date
      pipeline:
        - {vertex: Work, from: {is_open: open_access.is_oa}}
        - {vertex: Work, from: {id: referenced_works}, role: cited, lookup_only: true}
        - key: authorships
          apply:
            - vertex: Author
              from: {id: author.id, name: author.display_name, orcid: author.orcid}
              # An author whom OpenAlex has not identified has a name but no id, and is left out.
            - key: institutions
              apply: [{vertex: Institution, from: {name: display_name}}]
        - key: topics
          apply: [{vertex: Topic, from: {name: display_name}}]
        - edge: {source: Author, relation: wrote, target: Work, exclude_target: cited}
        - edge: {source: Work, relation: about, target: Topic, exclude_source: cited}
        - edge: {source: Work, relation: cites, target: Work, match_target: cited}

bindings:
  connectors:
    - {resource_name: works, sub_path: data, regex: '^works\.jsonl'}
