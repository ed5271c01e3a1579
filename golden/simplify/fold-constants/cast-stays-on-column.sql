-- id = 2^53 + 1 passes this test, and would fail id = 2^53.
CREATE TABLE big (id BIGINT);
SELECT id FROM big WHERE CAST(id AS DOUBLE) = 9007199254740992;
