"""Each line in names a change and a Delta table, as JSON. It is made with delta-rs, and answered with a line."""
import json
import sys

import pyarrow.parquet as pq
from deltalake import DeltaTable

for line in sys.stdin:
    job = json.loads(line)
    table = DeltaTable(job["table"])
    if "where" in job:
        table.delete(job["where"])
    else:
        merge = table.merge(pq.read_table(job["source"]), "t.id = s.id", source_alias="s", target_alias="t")
        merge.when_matched_update_all().when_not_matched_insert_all().execute()
    print(table.version(), flush=True)
