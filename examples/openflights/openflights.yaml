# Airports, airlines and routes from OpenFlights. README.md says where to get the files.
schema:
  metadata: {name: openflights}
  graph:
    vertex_config:
      vertices:
        - name: Country
          identity: [name]
          properties: [{name: name, type: STRING}, {name: iso, type: STRING}]
        - name: Airport
          identity: [id]
          properties:
            - {name: id, type: INT}
            - {name: name, type: STRING}
            - {name: city, type: STRING}
            - {name: iata, type: STRING}
            - {name: icao, type: STRING}
            - {name: latitude, type: DOUBLE}
            - {name: longitude, type: DOUBLE}
            - {name: altitude, type: INT}
        - name: Airline
          identity: [id]
          properties:
            - {name: id, type: INT}
            - {name: name, type: STRING}
            - {name: iata, type: STRING}
            - {name: icao, type: STRING}
            - {name: callsign, type: STRING}
            - {name: active, type: BOOL}
        # A route joins three things, so it is a vertex. It is keyed by codes, as its ids may be null.
        - name: Route
          identity: [airline, src, dst]
          properties:
            - {name: airline, type: STRING}
            - {name: src, type: STRING}
            - {name: dst, type: STRING}
            - {name: codeshare, type: BOOL}
            - {name: stops, type: INT}
            - {name: equipment, type: STRING}
    edge_config:
      edges:
        # Some rows spell their country in a way that the list of countries lacks.
        - {source: Airport, relation: located_in, target: Country, on_missing_endpoint: create}
        - {source: Airline, relation: based_in, target: Country, on_missing_endpoint: create}
        # These wait for their ends: some routes name airports that the data no longer has.
        - {source: Route, relation: flown_by, target: Airline}
        - {source: Route, relation: departs_from, target: Airport}
        - {source: Route, relation: arrives_at, target: Airport}

ingestion_model:
  resources:
    - name: countries
      sync: {key: [name]}
      pipeline:
        - vertex: Country
    - name: airports
      sync: {key: [id]}
      pipeline:
        - vertex: Airport
        - {vertex: Country, from: {name: country}, lookup_only: true}
    - name: airlines
      sync: {key: [id]}
      pipeline:
        - vertex: Airline
        - {vertex: Country, from: {name: country}, lookup_only: true}
    - name: routes
      sync: {key: [airline, src, dst]}
      pipeline:
        - vertex: Route
        - {vertex: Airline, from: {id: airline_id}, lookup_only: true}
        - {vertex: Airport, from: {id: src_id}, lookup_only: true, role: origin}
        - {vertex: Airport, from: {id: dst_id}, lookup_only: true, role: destination}
        - edge: {source: Route, relation: departs_from, target: Airport, match_target: origin}
        - edge: {source: Route, relation: arrives_at, target: Airport, match_target: destination}

bindings:
  connectors:
    - {resource_name: countries, sub_path: data, regex: '^countries\.csv', null_values: ['\N']}
    - {resource_name: airports, sub_path: data, regex: '^airports\.csv', null_values: ['\N']}
    - {resource_name: airlines, sub_path: data, regex: '^airlines\.csv', null_values: ['\N']}
    - {resource_name: routes, sub_path: data, regex: '^routes\.csv', null_values: ['\N']}
