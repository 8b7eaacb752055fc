CREATE TABLE customers (id integer PRIMARY KEY, name text NOT NULL, city text);
CREATE TABLE orders (
  id integer PRIMARY KEY,
  customer_id integer REFERENCES customers ON UPDATE CASCADE ON DELETE CASCADE,
  item text NOT NULL
);

INSERT INTO customers VALUES (1, 'Ada', 'Oslo'), (2, 'Bo', 'Bergen');
INSERT INTO orders VALUES (100, 1, 'loom'), (101, 1, 'wool'), (102, 2, 'needles');
