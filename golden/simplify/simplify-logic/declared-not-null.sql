-- Nothing enforces NOT NULL on a file, so a stored null must still be found.
CREATE TABLE stored (b INT NOT NULL);
SELECT b FROM stored WHERE b IS NULL;
