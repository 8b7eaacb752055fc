-- A comment.
CREATE FUNCTION f() AS $b$ ; $b$; SET x = 'it''s';
create or replace property graph if not exists s."g" /* ; */
  node tables ([a] AS v KEY (i, `j`) DEFAULT LABEL NO PROPERTIES, s.b,)
  relationship tables (e KEY (k) SOURCE KEY (y, x) REFERENCES v (j, i)
    DESTINATION KEY (z) REFERENCES b PROPERTIES (e.w AS "a""b") LABEL r)
  OPTIONS (x (y));
