CREATE PROPERTY GRAPH bank
  VERTEX TABLES (
    people KEY (id) LABEL Person PROPERTIES (id, name AS full_name),
    accounts KEY (id) LABEL Account PROPERTIES ARE ALL COLUMNS EXCEPT (owner)
  )
  EDGE TABLES (
    accounts AS owns SOURCE KEY (owner) REFERENCES people DESTINATION KEY (id) REFERENCES accounts NO PROPERTIES,
    transfers SOURCE KEY (src) REFERENCES accounts (id) DESTINATION KEY (dst) REFERENCES accounts (id)
      LABEL paid PROPERTIES (amount)
  );
