-- declines: order-joins no-index
CREATE TABLE l (k INT, j BIGINT, s STRING, d DATE);
CREATE TABLE p (k INT, d DATE);
CREATE TABLE q (j BIGINT);
INSERT INTO l VALUES (1, 1, '1', DATE '2020-01-01'), (2, 2, '0', DATE '2020-01-31'), (9, 5, 'x', NULL), (NULL, 2, '3', NULL);
INSERT INTO p VALUES (1, DATE '2020-01-02'), (2, DATE '2020-02-01'), (NULL, NULL);
INSERT INTO q VALUES (2), (3), (NULL);
SELECT l.k, p.k FROM l LEFT JOIN p ON replace(l.s, CAST(p.k AS STRING), '') <> l.s;
