-- fires: order-joins
CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
CREATE TABLE link (a INT, b INT);
SELECT * FROM l, r, link WHERE l.a = link.a AND r.b = link.b AND r.k > 0;
