-- A function that runs only on rows keeps the row checker between its two transitions.
CREATE FUNCTION is_isbn(STRING) RETURNS BOOLEAN;
CREATE TABLE offers (isbn STRING, price DOUBLE);
CREATE TABLE books (isbn STRING NOT NULL, CONSTRAINT valid_isbn CHECK (is_isbn(isbn)));
INSERT INTO books SELECT isbn FROM offers WHERE price > 0;
