-- fires: drop-proven-checks
-- Only the last check stays, since c + 1 may overflow.
CREATE TABLE src (b INT, d DATE, c INT);
CREATE TABLE dst (b BIGINT, d DATE, c INT, CONSTRAINT wide CHECK (b >= 0 AND b < 5000000000), CONSTRAINT recent CHECK (year(d) > 1990),
  CONSTRAINT optional CHECK (c IS NULL OR c <> 0), CONSTRAINT next CHECK (c + 1 > 0));
INSERT INTO src VALUES (0, DATE '1995-01-01', 1), (-1, DATE '1995-01-01', 1), (1, DATE '1980-01-01', 0);
INSERT INTO dst SELECT b, d, c FROM src WHERE b >= 0 AND year(d) = 1995 AND c > 0;
