"""tpc_data.py tpch|tpcds SCALE FOLDER: writes a suite's tables as Parquet, and its queries as queries.json."""
import json
import os
import sys

import duckdb

suite, scale, folder = sys.argv[1:]
os.makedirs(folder, exist_ok=True)
connection = duckdb.connect(config={"autoinstall_known_extensions": False})
generator = {"tpch": "dbgen", "tpcds": "dsdgen"}[suite]
connection.sql(f"CALL {generator}(sf = {float(scale)})").fetchall()
for row in connection.sql("SELECT table_name FROM duckdb_tables()").fetchall():
    connection.table(row[0]).write_parquet(os.path.join(folder, row[0] + ".parquet"))

# The queries are written last, so their file shows that the folder is complete.
queries = connection.sql(f"SELECT 'q' || query_nr, query FROM {suite}_queries() ORDER BY query_nr").fetchall()
with open(os.path.join(folder, "queries.json"), "w") as out:
    json.dump(dict(queries), out)
