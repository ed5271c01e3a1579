-- fires: derive-masks
CREATE TABLE docs (id BIGINT, lang STRING);
CREATE TABLE grants (doc BIGINT);
INSERT INTO docs VALUES (1, 'en'), (2, 'en'), (3, 'fr'), (NULL, 'en');
INSERT INTO grants VALUES (2), (3);
SELECT id FROM docs WHERE lang = 'en' AND id IN (SELECT doc FROM grants);
