CREATE TABLE l (k INT, a INT, s STRING);
CREATE TABLE r (k INT, b INT);
CREATE TABLE link (a INT, b INT);
SELECT l.k FROM l, link, r WHERE l.a = link.a AND r.b = link.b;
