# One customer from two systems. The data is made up.
#
#   reknit load customers.yaml && reknit dump customers.yaml
#
# Under `merge`, the default, a vertex has the properties of all its records. Where both systems
# give one, the later resource wins. Remove billing's row and load again: the CRM's email returns.
schema:
  metadata: {name: customers}
  graph:
    vertex_config:
      vertices:
        - name: Customer
          identity: [id]
          update_strategy: merge
          properties:
            - {name: id, type: INT}
            - name
            - email
            - {name: credit_limit, type: FLOAT, min: 0}
ingestion_model:
  resources:
    - name: crm
      sync: {key: [id]}
      pipeline: [{vertex: Customer}]
    - name: billing
      sync: {key: [account]}
      pipeline: [{vertex: Customer, from: {id: account, email: invoice_email}}]
bindings:
  connectors:
    - {resource_name: crm, regex: '^crm\.jsonl$'}
    - {resource_name: billing, regex: '^billing\.jsonl$'}
