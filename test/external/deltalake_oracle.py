"""delta-rs as an oracle. Each line in is a Python expression, and each line out is its value or its error, as JSON."""
import datetime, decimal, json, math, sys

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder, write_deltalake


def plain(value):
    if isinstance(value, dict):
        return [plain(each) for each in value.values()]
    if isinstance(value, (list, tuple)):
        return [plain(each) for each in value]
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, (datetime.date, datetime.datetime)):
        return value.isoformat()
    is_wide = isinstance(value, int) and abs(value) >= 2**53
    is_odd = isinstance(value, float) and not math.isfinite(value)
    return str(value) if is_wide or is_odd or isinstance(value, decimal.Decimal) else value


def sql(path, text):
    return pa.table(QueryBuilder().register("t", DeltaTable(path)).execute(text).read_all()).to_pylist()


def through_pyarrow(path):
    return DeltaTable(path).to_pyarrow_table().sort_by("id").to_pylist()


def append(path, *rows):
    schema = pa.schema([field.with_nullable(True) for field in pa.schema(DeltaTable(path).schema().to_arrow())])
    write_deltalake(path, pa.Table.from_pylist([dict(zip(schema.names, row)) for row in rows], schema), mode="append")


for line in sys.stdin:
    try:
        answer = {"value": plain(eval(line))}
    except Exception as error:
        answer = {"error": str(error)}
    print(json.dumps(answer), flush=True)
