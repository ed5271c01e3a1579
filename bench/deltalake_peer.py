"""Appends an Arrow file to each Delta table that is named on standard input, and answers with a line when it is done."""
import sys

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake

with pa.OSFile(sys.argv[1]) as source:
    rows = pa.ipc.open_file(source).read_all()

for line in sys.stdin:
    table = DeltaTable(line.strip())
    schema = table.schema().to_pyarrow()
    write_deltalake(table, pa.Table.from_arrays(rows.columns, schema=schema), mode="append", engine="rust")
    print(table.version(), flush=True)
