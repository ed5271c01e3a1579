-- declines: merge-projections too-large
CREATE TABLE t (a INT, b INT, s STRING, x DOUBLE);
SELECT x + x AS x FROM (SELECT x + x AS x FROM (SELECT x + x AS x FROM (SELECT x + x AS x FROM (SELECT x + x AS x FROM (SELECT x + x AS x FROM (SELECT x + x AS x FROM t))))));
