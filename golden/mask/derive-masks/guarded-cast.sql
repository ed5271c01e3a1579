-- declines: derive-masks can-fail
CREATE TABLE docs (code STRING);
CREATE TABLE grants (doc BIGINT);
SELECT code FROM docs WHERE code <> 'none' AND CAST(code AS BIGINT) IN (SELECT doc FROM grants);
