"""Writes Parquet files of many types with pyarrow, each beside the Arrow file of what pyarrow reads back from it."""
import datetime as dt
import sys
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

MOMENTS = [dt.datetime(1969, 12, 31, 23, 59, 59), dt.datetime(2031, 5, 6, 7, 8, 9)]
TEXTS = ["é", "longer than a view holds inline"]
BYTES = [b"\xff\x00", b"ab"]

# Two values of each type.
LEAVES = {
    pa.bool_(): [True, False],
    pa.int8(): [-128, 127],
    pa.int16(): [-32768, 32767],
    pa.int64(): [-(2**63), 2**63 - 1],
    pa.uint8(): [0, 255],
    pa.uint16(): [1, 65535],
    pa.uint32(): [1, 2**32 - 1],
    pa.uint64(): [1, 2**64 - 1],
    pa.float16(): [1.5, -2.0],
    pa.float32(): [1.5, -2.0],
    pa.float64(): [0.1, -1e300],
    pa.decimal128(5, 2): [Decimal("-999.99"), Decimal("1.28")],
    pa.decimal128(18, 0): [Decimal(1 - 10**18), Decimal(255)],
    pa.decimal128(38, 0): [Decimal(1 - 10**38), Decimal(10**38 - 1)],
    pa.decimal256(50, 0): [Decimal(-(10**49)), Decimal(7)],
    pa.string(): TEXTS,
    pa.large_string(): TEXTS,
    pa.string_view(): TEXTS,
    pa.binary(): BYTES,
    pa.large_binary(): BYTES,
    pa.binary(2): BYTES,
    pa.date32(): [dt.date(1, 1, 1), dt.date(9999, 12, 31)],
    pa.date64(): [dt.date(1, 1, 1), dt.date(9999, 12, 31)],
    pa.time32("ms"): [dt.time(0, 0, 1), dt.time(23, 59)],
    pa.time64("ns"): [dt.time(0, 0, 1), dt.time(23, 59)],
    pa.duration("us"): [-1, 2**40],
    pa.timestamp("s"): MOMENTS,
    pa.timestamp("s", "Asia/Tokyo"): MOMENTS,
    pa.timestamp("us", "Asia/Tokyo"): MOMENTS,
    pa.timestamp("ns"): MOMENTS,
    pa.null(): [None, None],
}

OFFSETS = [0, 2, None, 2, 4]

# Each puts four values into four rows.
NESTINGS = {
    "flat": lambda values: values,
    "struct": lambda values: pa.StructArray.from_arrays([values], ["x"], mask=pa.array([False, False, False, True])),
    "list": lambda values: pa.ListArray.from_arrays(OFFSETS, values),
    "large_list": lambda values: pa.LargeListArray.from_arrays(OFFSETS, values),
    "map": lambda values: pa.MapArray.from_arrays(OFFSETS, list("abcd"), values),
    "map_of_lists": lambda values: NESTINGS["map"](NESTINGS["large_list"](values)),
    "fixed_list": lambda values: pa.FixedSizeListArray.from_arrays(values.take([0, 2, 2, 0, 0, 0, 3, 2]), 2),
}

OPTIONS = {
    "default": {},
    "bare": {"store_schema": False, "store_decimal_as_integer": True, "use_compliant_nested_type": False},
    "v2": {"data_page_version": "2.0", "compression": "zstd", "use_dictionary": False, "data_page_size": 1},
    "int96": {"use_deprecated_int96_timestamps": True},
}

columns = {str(kind): pa.array([a, None, b, a], kind) for kind, (a, b) in LEAVES.items()}
for kind in ["bool", "int64", "string", "decimal128(5, 2)", "timestamp[ns]"]:
    columns[f"dictionary of {kind}"] = columns[kind].dictionary_encode()

folder = sys.argv[1]
for nesting, nest in NESTINGS.items():
    # pyarrow cannot write every slice of a view.
    table = pa.table({k: nest(v) for k, v in columns.items() if nesting == "flat" or k != "string_view"})
    for name, options in OPTIONS.items():
        path = f"{folder}/{nesting}-{name}"
        pq.write_table(table, f"{path}.parquet", **options)
        read = pq.read_table(f"{path}.parquet")
        with pa.ipc.new_stream(f"{path}.arrow", read.schema) as writer:
            writer.write_table(read)

lists = [[1, None], None, [3, 4]]
layouts = {
    "view": pa.array(lists, pa.list_view(pa.int32())),
    "large_view": pa.array(lists, pa.large_list_view(pa.int32())),
    "fixed": pa.array(lists, pa.list_(pa.int32(), 2)),
    "vector": pa.array([[1, 2], None, [3, 4]], pa.list_(pa.float32(), 2)),
}
pq.write_table(pa.table(layouts), f"{folder}/layouts.parquet")

for codec in ["none", "snappy", "gzip", "brotli", "lz4", "zstd"]:
    pq.write_table(pa.table({"id": [1, 2, 3]}), f"{folder}/{codec}.parquet", compression=codec)
