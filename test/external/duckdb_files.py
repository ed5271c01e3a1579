"""Writes folders of Parquet files that DuckDB, left to itself, reads otherwise than rowless."""
import datetime as dt
import json
import os
import sys

import pyarrow as pa
import pyarrow.parquet as pq


def folder(name, *tables, spark=None):
    """With `spark`, the first file is written as that version of Spark writes it."""
    os.mkdir(f"{sys.argv[1]}/{name}")
    for i, table in enumerate(tables):
        path = f"{sys.argv[1]}/{name}/{i}.parquet"
        if spark and i == 0:
            with pq.ParquetWriter(path, table.schema, use_deprecated_int96_timestamps=True, store_schema=False) as out:
                out.write_table(table)
                out.add_key_value_metadata({"org.apache.spark.version": spark})
        else:
            pq.write_table(table, path)


NOON = dt.datetime(2024, 7, 1, 12, tzinfo=dt.timezone.utc)
moments = pa.table({"at": [NOON], "s": [{"at": NOON}], "l": [[NOON]]})
folder("int96-and-micros", moments, moments, spark="3.5.0")
folder("legacy-calendar", pa.table({"d": pa.array([-719164, 0], pa.date32())}), spark="2.4.8")
folder("infinite", pa.table({"at": pa.array([2**63 - 1, 1 - 2**63, 0], pa.timestamp("us", "UTC"))}))

numbers = [pa.array([0.5]), pa.array([1], pa.int32()), pa.array([2.75]), pa.nulls(1), pa.array([0.1], pa.float32())]
folder("number-types", *[pa.table({"x": values}) for values in numbers])
folder("zeros", pa.table({"x": [0.0, -0.0], "y": [1.0, float("nan")]}))
folder("column-order", pa.table({"a": [1], "b": [2]}), pa.table({"B": [3], "a": [4]}), pa.table({"b": [5]}))
folder("field-order", pa.table({"s": [{"a": 1, "b": 2}]}), pa.table({"s": [{"b": 3, "a": 4}]}))

folder("marked-name", pa.table({"\ufeffid": [1]}))
folder("empty-name", pa.table({"": [1], "C0": [2], "s": [{"": 3, "a": 4}]}))
folder("virtual-names", pa.table({"file_row_number": [7], "filename": ["a"]}))
folder("uuid", pa.table({"u": pa.array([bytes(range(16))], pa.uuid())}))
folder("json", pa.table({"j": pa.array(['{"a":  1}', "no JSON"], pa.json_())}))

folder("damaged")
damaged = f"{sys.argv[1]}/damaged/0.parquet"
pq.write_table(pa.table({"n": [1, 2], "s": ["north", "south"]}), damaged, compression="none", use_dictionary=False, write_page_checksum=True, write_statistics=False)
with open(damaged, "r+b") as file:
    file.seek(file.read().index(b"south"))
    file.write(b"m")

geo = {"version": "1.0.0", "primary_column": "g", "columns": {"g": {"encoding": "WKB", "geometry_types": []}}}
big_endian_point = bytes.fromhex("0000000001" + "4008000000000000" * 2)
folder("geo", pa.table({"g": [big_endian_point]}).replace_schema_metadata({"geo": json.dumps(geo)}))
