"""Writes the same seeded rows in every encoding, codec and page version, and one row group with 1.5 GB of text."""
import datetime
import decimal
import itertools
import random
import sys

import pyarrow as pa
import pyarrow.parquet as pq

folder = sys.argv[1]
random.seed(3)
ROWS = 3000


def column(make):
    return [None if random.random() < 0.1 else make() for _ in range(ROWS)]


table = pa.table({
    "i": pa.array(column(lambda: random.randint(-2**31, 2**31 - 1)), pa.int32()),
    "l": pa.array(range(-2**40, -2**40 + ROWS), pa.int64()),
    "f": column(lambda: random.randint(-99, 99) / 8),
    "b": column(lambda: random.random() < 0.5),
    "s": column(lambda: "é" * random.randint(0, 3) + str(random.randint(0, 9))),
    "d": pa.array(column(lambda: decimal.Decimal(random.randint(-500, 500)) / 100), pa.decimal128(12, 2)),
    "day": column(lambda: datetime.date(2020, 1, random.randint(1, 28))),
    "list": column(lambda: [random.choice([None, 1, 2]) for _ in range(random.randint(0, 4))]),
    "pair": column(lambda: {"a": random.choice([None, 5]), "tags": ["x"] * random.randint(0, 2)}),
})
ENCODINGS = {
    "dictionary": {},
    "plain": {"use_dictionary": False},
    "delta": {"use_dictionary": False, "column_encoding": {
        "i": "DELTA_BINARY_PACKED", "l": "DELTA_BINARY_PACKED", "s": "DELTA_BYTE_ARRAY", "d": "DELTA_BYTE_ARRAY", "b": "RLE"}},
    "split": {"use_dictionary": False, "column_encoding": {
        "i": "BYTE_STREAM_SPLIT", "f": "BYTE_STREAM_SPLIT", "s": "DELTA_LENGTH_BYTE_ARRAY"}},
}
CODECS = ["none", "snappy", "gzip", "brotli", "lz4", "zstd"]
for n, (encoding, codec, version) in enumerate(itertools.product(ENCODINGS, CODECS, ["1.0", "2.0"])):
    pq.write_table(table, f"{folder}/{encoding}-{codec}-{version}.parquet", compression=codec, data_page_version=version,
                   row_group_size=1700, data_page_size=300, write_batch_size=100, write_page_index=n % 3 != 0,
                   **ENCODINGS[encoding])

text = pa.chunked_array([pa.array([f"{start + i:07}" + "x" * 1493 for i in range(10_000)]) for start in range(0, 1_000_000, 10_000)])
pq.write_table(pa.table({"text": text}), f"{folder}/large.pq")
