"""Writes the inputs of arrow-faults.test.ts into the folder that is given."""

import json
import sys
import warnings
from pathlib import Path

import pyarrow as pa
from pyarrow import feather, parquet

root = Path(sys.argv[1])
warnings.simplefilter("ignore")


def place(name):
    path = root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return str(path)


def write_batches(name, schema, batches, **options):
    new = pa.ipc.new_stream if name.endswith(".arrows") else pa.ipc.new_file
    with new(place(name), schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        for batch in batches:
            writer.write_batch(batch)


def write(name, columns, rows=None, **options):
    table = pa.table(columns)
    if name.endswith(".parquet"):
        parquet.write_table(table, place(name))
    else:
        write_batches(name, table.schema, table.to_batches(rows), **options)


def write_json(name, value):
    Path(place(name)).write_text(json.dumps(value))


def save_dataset(folder, files, **state):
    for name, row in files.items():
        write(f"{folder}/{name}", {"id": [row]})
    write(f"{folder}/cache-0123456789abcdef.arrow", {"indices": [0]})
    write_json(f"{folder}/dataset_info.json", {})
    write_json(f"{folder}/state.json", {"_data_files": [{"filename": name} for name in files], **state})


def hugging_face():
    save_dataset("hf/train", {"b.arrow": 2, "a.arrow": 1})
    write("hf/train/data-00002-of-00003.arrow", {"id": [9]})
    save_dataset("hf/test", {"a.arrow": 3}, _indices_data_files=None)
    save_dataset("hf/dropped", {"a.arrow": 9})
    write_json("hf/dataset_dict.json", {"splits": ["train", "test"]})
    save_dataset("hf-indices", {"a.arrow": 1}, _indices_data_files=[{"filename": "indices.arrow"}])
    save_dataset("hf-missing", {}, _data_files=[{"filename": "gone.arrow"}])
    write("hf-cache/0.0.0/docs-train.arrow", {"id": [1]})
    write("hf-cache/0.0.0/cache-0123456789abcdef_00000_of_00002.arrow", {"id": [9]})
    write("hf-cache/0.0.0/tmp3k_x9a0b", {"id": [9]})
    write_json("hf-cache/0.0.0/dataset_info.json", {})
    write("other-state/cache-1.arrow", {"id": [1]})
    write("other-state/data.arrow", {"id": [2]})
    write_json("other-state/state.json", {"step": 3})


def null_types():
    def one_map(key, value, kind):
        return pa.array([[(key, value)]], pa.map_(pa.string(), kind))

    files = [
        {"flat": [None], "list": [[None]], "deep": [{"a": None, "b": []}], "map": one_map("k", None, pa.null())},
        {"flat": [None], "list": [None], "deep": [{"a": 1, "b": None}]},
        {"flat": ["x"], "list": [[1]], "deep": [{"a": None, "b": [{"c": "y"}]}], "map": one_map("k", 5, pa.int32())},
        {"flat": [None], "list": [[]], "deep": [None], "map": one_map("j", None, pa.null())},
    ]
    for kind in ["arrow", "parquet"]:
        for number, columns in enumerate(files):
            write(f"nulls-{kind}/part-{number}.{kind}", {**columns, "never": [None]})
    for number, (kind, pair) in enumerate([(pa.null(), None), (pa.float32(), [3, 4])]):
        columns = {
            "vector": pa.array([pair], pa.list_(kind, 2)),
            "map": one_map("k", pair, pa.large_list(kind)),
        }
        write(f"null-items/part-{number}.arrow", columns)
    write("null-partition/day=4/part-0.arrow", {"day": [None], "id": [1]})


def null_elements():
    lists = [[1, None], None, [2, 3]]
    pair = pa.list_(pa.float32(), 2)
    vectors = pa.array(lists, pair)
    columns = {
        "v": vectors,
        "s": pa.StructArray.from_arrays([vectors], ["v"]),
        "ints": pa.array(lists, pa.list_(pa.int32(), 2)),
        "whole": pa.array([[3, 4], None, [0, 1]], pair),
    }
    write("null-element.arrow", columns)


def layouts():
    def runs(kind, values):
        return pa.RunEndEncodedArray.from_arrays(pa.array([2, 3, 4], kind), values)

    words = runs(pa.int32(), pa.array(["a", None, "b"]))
    nulls = pa.array([False, False, True, False])
    starts, sizes = [2, 0, 1, 1], [2, 3, 2, 0]
    views = pa.ListViewArray.from_arrays(starts, sizes, pa.array([1, None, 3, 4]), mask=nulls)
    offsets = [0, 1, 1, 3, 4]
    columns = {
        "runs": words,
        "short_runs": runs(pa.int16(), pa.array([[1], [], None])),
        "long_runs": runs(pa.int64(), pa.array(["x", "y", "x"]).dictionary_encode()),
        "views": views,
        "large_views": pa.LargeListViewArray.from_arrays(starts, sizes, words),
        "view_of_views": pa.ListViewArray.from_arrays(starts, sizes, views),
        "in_struct": pa.StructArray.from_arrays([words, views, pa.array([5, 6, 7, 8])], ["r", "v", "n"], mask=nulls),
        "in_list": pa.ListArray.from_arrays(offsets, words),
        "in_map": pa.MapArray.from_arrays(offsets, pa.array(list("klmn")), views),
        "in_fixed": pa.FixedSizeListArray.from_arrays(words, 1),
        "in_dictionary": pa.DictionaryArray.from_arrays(pa.array([3, 0, None, 1], pa.int8()), views),
        "strings": pa.array(["longer than twelve bytes", None, "", "z"], pa.string_view()),
        "last": pa.array([1, 2, 3, 4]),
    }
    write("layouts.arrow", columns)
    write("layouts-zstd.arrows", columns, rows=3, compression="zstd")
    write("layouts-lz4.arrow", columns, rows=1, compression="lz4")
    write_json("layouts.json", {name: values.to_pylist(maps_as_pydicts="strict") for name, values in columns.items()})


def unusual_forms():
    letters = {"x": ["a", "b"]}
    feather.write_feather(pa.table(letters), place("v1.feather"), version=1)
    write("legacy.arrows", letters, use_legacy_format=True)
    write("v4.arrow", letters, metadata_version=pa.ipc.MetadataVersion.V4)
    whole = pa.record_batch(letters)
    write_batches("empty-batches.arrow", whole.schema, [whole[:0], whole, whole[:0]], compression="zstd")
    write_batches("no-batches.arrow", whole.schema, [])
    growing = [pa.record_batch({"x": pa.DictionaryArray.from_arrays([i], ["a", "b"][: i + 1])}) for i in range(2)]
    write_batches("delta-dictionary.arrows", growing[0].schema, growing, emit_dictionary_deltas=True)
    for number, name in enumerate(["\ufeffname", "name"]):
        write(f"marks/part-{number}.arrow", {name: ["\ufeffa"], "s": [{name: "\ufeffb"}]})


hugging_face()
null_types()
null_elements()
layouts()
unusual_forms()
