-- declines: decorrelate-subqueries no-domain
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
INSERT INTO l VALUES (1, 1, '1'), (2, 0, '2'), (3, 4, 'x'), (NULL, 2, '0');
INSERT INTO r VALUES (1, 1), (1, 0), (2, 4), (NULL, 2), (5, NULL);
PLAN
Apply semi $k = k
  Scan l [k]
  Cte w
    Join inner n#1 < n#2
      CteScan w
      CteScan w
    Aggregate [b] count(*) AS n
      Scan r [b] refine=(k = $k);
