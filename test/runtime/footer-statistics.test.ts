import assert from "node:assert/strict";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { Decimal, makeData, makeVector, Table, tableFromArrays, Utf8, vectorFromArray } from "apache-arrow";
import { test } from "uvu";
import { compile } from "../../src/compiler/index.ts";
import { Rowless } from "../../src/index.ts";
import { analyze } from "../../src/session/analyze.ts";
import { decodeFooter, footerStart } from "../../src/storage/formats/parquet/footer.ts";
import { parquetOf, withChunks, withFooter } from "../support/parquet.ts";
import { folderWith } from "../support/temporary-folder.ts";

const path = join(folderWith({}), "t.parquet");
const db = new Rowless({ tables: { t: path } });

// Sixteen row groups. `tied` repeats across their edges, `gaps` has NULL in one group, and `f` has NaN in another.
const duck = await (await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" })).connect();
await duck.run(`COPY (SELECT i::INT AS id, (i // 3000)::INT AS tied, (i * 7919 % 32771)::INT AS mixed,
      CASE WHEN i NOT BETWEEN 9000 AND 9003 THEN i::INT END AS gaps, CASE WHEN i = 7000 THEN 'NaN'::DOUBLE ELSE i END AS f,
      i / 2 - 0.25 AS half, i / 2 AS from_zero, 'é' || (i * 7919 % 32771) AS word,
      lpad(i::VARCHAR, 6, '0') || repeat('x', 300) AS s FROM range(32768) r(i)) TO '${path}' (ROW_GROUP_SIZE 2048)`);
await duck.run(`CREATE VIEW t AS FROM '${path}'`);

const rowsOf = async (text) => (await db.query(text)).toArray().map((row) => [...row.toArray()].map(String));
const expected = async (text) => (await duck.runAndReadAll(text)).getRows().map((row) => row.map(String));
async function countsOf(text, location = path) {
  const script = `CREATE TABLE t USING parquet LOCATION '${location}'; ${text}`;
  const [metrics] = await analyze(await compile({ text: script }));
  return [...metrics].findLast(([node]) => node.kind === "Scan")[1].counts;
}

test("a top-k that skips row groups gives the first rows of a stable sort", async () => {
  for (const key of ["id", "tied", "mixed", "gaps", "f", "s"])
    for (const order of ["ASC NULLS FIRST", "ASC NULLS LAST", "DESC NULLS FIRST", "DESC NULLS LAST"])
      for (const [where, k] of [
        ["true", 10],
        ["true", 2500],
        ["mixed < 100", 10],
      ]) {
        const query = `SELECT id, tied, mixed, gaps FROM t WHERE ${where} ORDER BY ${key} ${order}`;
        assert.deepEqual(await rowsOf(`${query} LIMIT ${k}`), await expected(`${query}, id LIMIT ${k}`), query);
      }
});

test("a top-k of a sorted column reads one row group", async () => {
  assert.equal((await countsOf("SELECT id FROM t ORDER BY id DESC LIMIT 10")).get("row groups skipped"), 15);
});

test("min, max and count come from footers only where those are exact", async () => {
  for (const [query, isAnswered] of [
    ["SELECT min(mixed), max(gaps), count(gaps), count(*) FROM t", true],
    ["SELECT max(f) FROM t", false],
    ["SELECT min(half), max(half), max(from_zero) FROM t", true],
    ["SELECT min(from_zero) FROM t", false],
    ["SELECT min(word), max(word) FROM t", true],
    ["SELECT min(s), max(s) FROM t", false],
    ["SELECT count(DISTINCT tied) FROM t", false],
    ["SELECT max(id) FROM t WHERE mixed < 100", false],
  ]) {
    assert.deepEqual(await rowsOf(query), await expected(query), query);
    assert.equal((await countsOf(query)).has("row groups answered by statistics"), isAnswered, query);
  }
});

test("a row group whose bounds pass a filter is not tested, unless it may have NULL or NaN", async () => {
  for (const where of [
    "id >= 3000",
    "gaps > 100",
    "NOT (gaps < 100 OR tied = 7)",
    "gaps IS NOT NULL",
    "gaps > 100 OR id > 9001",
    "f < 1e9",
    "f > 5",
    "tied IN (2, 3)",
    "tied NOT IN (2, 3)",
    "tied NOT IN (2, NULL)",
    "id BETWEEN 100 AND 30000 AND s > '001'",
    "id >= tied",
    "gaps >= tied",
    "id > CAST(NULL AS INT) OR id < 9",
  ]) {
    const query = `SELECT count(*), sum(mixed) FROM t WHERE ${where}`;
    assert.deepEqual(await rowsOf(query), await expected(query), query);
  }
  assert.equal((await countsOf("SELECT sum(mixed) FROM t WHERE id >= 0")).has("mask misses"), false);
});

test("a column that is only counted is not read, unless it may have NULL", async () => {
  for (const list of [
    "count(s)",
    "count(upper(s)), count(nullif(id, 7)), count(id < gaps), count(coalesce(id, mixed))",
    "count(gaps), count(s)",
    "count(id), sum(id)",
    "count(DISTINCT mixed), count(mixed)",
  ]) {
    const query = `SELECT tied, ${list} FROM t WHERE mixed > 9 GROUP BY tied ORDER BY tied`;
    assert.deepEqual(await rowsOf(query), await expected(query), query);
  }
  const bytesOf = async (text) => {
    const [metrics] = await analyze(
      await compile({ text: `CREATE TABLE t USING parquet LOCATION '${path}'; ${text}` }),
    );
    return [...metrics].findLast(([node]) => node.kind === "Scan")[1].bytes;
  };
  assert.equal(await bytesOf("SELECT tied, count(s) FROM t GROUP BY tied"), 4 * 32768);
});

test("a footer that does not count NaN answers min, but not max", async () => {
  // pyarrow wrote NaN, 2.5 and -1.5, with 2.5 as the greatest.
  const base64 =
    "UEFSMRUAFTwVPCwVBhUAFQYVBhwYCAAAAAAAAARAGAgAAAAAAAD4vxYAKAgAAAAAAAAEQBgIAAAAAAAA+L8REQAAAAIAAAAGAQAAAAAAAPh/AAAAAAAABEAAAAAAAAD4vxUEGSw1ABgGc2NoZW1hFQIAFQolAhgBZgAWBhkcGRwmABwVChklBgAZGAFmFQAWBha6ARa6ASYIPBgIAAAAAAAABEAYCAAAAAAAAPi/FgAoCAAAAAAAAARAGAgAAAAAAAD4vxERABkcFQAVABUCADwpBhkmAAYAAAAWugEWBiYIFroBACggcGFycXVldC1jcHAtYXJyb3cgdmVyc2lvbiAyNS4wLjAZHBwAAACsAAAAUEFSMQ==";
  const location = join(folderWith({ "t.parquet": Buffer.from(base64, "base64") }), "t.parquet");
  const own = new Rowless({ tables: { t: location } });
  assert.deepEqual(await own.rows("SELECT max(f) AS f FROM t"), [{ f: "NaN" }]);
  assert.deepEqual(await own.rows("SELECT min(f) AS f FROM t"), [{ f: -1.5 }]);
  assert.ok((await countsOf("SELECT min(f) FROM t", location)).has("row groups answered by statistics"));
});

test("a writer that would let NaN show in its bounds answers max without a count", async () => {
  const bytes = parquetOf(tableFromArrays({ f: Float64Array.of(1.5, 2.5) }));
  const bytesOf = (value) => new Uint8Array(Float64Array.of(value).buffer);
  for (const [createdBy, max, isAnswered] of [
    ["parquet-mr version 1.15.2 (build 859eac1)", 2.5, true],
    ["parquet-mr version 1.15.2 (build 859eac1)", Number.NaN, false],
    ["parquet-mr version 1.8.3 (build aef7230)", 2.5, false],
    ["DuckDB version v1.5.6 (build 0b83e5d)", 2.5, true],
    ["DuckDB version v1.2.2 (build 7c03946)", 2.5, false],
    ["parquet-rs version 54.0.0", 2.5, false],
  ]) {
    const statistics = { field_12: { field_3: 0n, field_5: bytesOf(max), field_6: bytesOf(1.5) } };
    const t = withFooter(bytes, (footer) => ({ createdBy, ordered: true, groups: withChunks(footer, statistics) }));
    assert.deepEqual(await new Rowless({ tables: { t } }).rows("SELECT max(f) AS f FROM t"), [{ f: 2.5 }]);
    const counts = await countsOf("SELECT max(f) FROM t", t);
    assert.equal(counts.has("row groups answered by statistics"), isAnswered, createdBy);
  }
});

test("statistics that their writer is known to get wrong decide nothing", async () => {
  const bytesOf = (array) => new Uint8Array(array.buffer);
  const range = (min, max) => ({ field_3: 0n, field_5: max, field_6: min, field_7: true, field_8: true });
  const [floats, words] = [Float64Array, Uint32Array].map(
    (Type) => (min, max) => range(bytesOf(Type.of(min)), bytesOf(Type.of(max))),
  );
  const strings = (min, max) => range(Buffer.from(min), Buffer.from(max));
  const decimal = (value) => Buffer.from(BigInt.asUintN(104, value).toString(16).padStart(26, "0"), "hex");
  const decimals = makeData({
    type: new Decimal(0, 30, 128),
    length: 3,
    data: new Uint32Array(BigInt64Array.of(-5n, -1n, 1n, 0n, 9n, 0n).buffer),
  });
  const categories = vectorFromArray(["m", null, "z", null]);
  const text = vectorFromArray(["m", "n"], new Utf8());
  const mr = "parquet-mr version 1.15.2 (build 859eac1)";
  for (const [createdBy, x, statistics, where, metadata = []] of [
    ["Polars", Float64Array.of(5, Number.NaN, -100, 7), floats(5, 7), "x < 0"],
    ["Polars", Uint32Array.of(5, 2 ** 31, 1, 9), words(1, 9), "x > 9"],
    ["Polars", makeVector(decimals), range(decimal(1n), decimal(9n)), "x < 0"],
    ["Polars", vectorFromArray([true, null]), { ...range(Buffer.of(0), Buffer.of(1)), field_3: 1n }, "x"],
    ["Polars", categories, { ...strings("m", "z"), field_3: 4n }, "x = 'm'"],
    ["github.com/parquet-go/parquet-go version 0.25.1", makeVector(decimals), range(decimal(1n), decimal(9n)), "x < 0"],
    ["parquet-cpp-arrow version 5.0.0", categories, strings("m", "z"), "x >= 'm'"],
    ["parquet-cpp-arrow version 10.0.1", categories, { ...strings("m", "m"), field_3: 2n }, "x = 'z'"],
    ["DuckDB version v1.4.2 (build 68d7555)", text, strings("a", "z"), "x < 'n'"],
    [mr, Float64Array.of(1, Number.NaN, 2), floats(1, 2), "x > 2", [["original.created.by", "parquet-cpp-arrow"]]],
  ]) {
    const bytes = parquetOf(ArrayBuffer.isView(x) ? tableFromArrays({ x }) : new Table({ x }));
    const hints = decodeFooter(bytes.subarray(footerStart(bytes, bytes.length))).metadata;
    const answersBy = async (field_12, engine = undefined) => {
      const t = withFooter(bytes, (footer) => ({
        createdBy,
        ordered: true,
        metadata: new Map([...hints, ...metadata]),
        groups: withChunks(footer, { field_12 }),
      }));
      const own = new Rowless({ tables: { t } });
      const queries = ["min(x) FROM t", "max(x) FROM t", "count(x) FROM t", `count(*) FROM t WHERE ${where}`];
      const answers = await Promise.all(queries.map((query) => own.rows(`SELECT ${query}`)));
      answers.push(await own.rows(`SELECT x FROM t WHERE ${where}`, { engine }));
      await own.close();
      return answers;
    };
    const engine = createdBy === "Polars" ? "duckdb" : undefined;
    assert.deepEqual(await answersBy(statistics, engine), await answersBy({}), `${createdBy}: ${where}`);
  }
});

test("the greatest finite float in a footer does not answer min", async () => {
  // Its one value is infinity, and its least is the greatest finite double, as older releases of pyarrow wrote it.
  const base64 =
    "UEFSMRUAFRwVHCwVAhUAFQYVBhwYCAAAAAAAAPB/GAgAAAAAAADwfxYAKAgAAAAAAADwfxgIAAAAAAAA8H8REQAAAAIAAAACAQAAAAAAAPB/FQQZLDUAGAZzY2hlbWEVAgAVCiUCGAFmABYCGRwZHCYAHBUKGSUGABkYAWYVABYCFpoBFpoBJgg8GAgAAAAAAADwfxgIAAAAAAAA8H8WACgIAAAAAAAA8H8YCP///////+9/EREAGRwVABUAFQIAPCkGGSYAAgAAABaaARYCJggWmgEAKCBwYXJxdWV0LWNwcC1hcnJvdyB2ZXJzaW9uIDI1LjAuMBkcHAAAAKwAAABQQVIx";
  const t = join(folderWith({ "t.parquet": Buffer.from(base64, "base64") }), "t.parquet");
  assert.deepEqual(await new Rowless({ tables: { t } }).rows("SELECT min(f) AS f FROM t"), [{ f: "Infinity" }]);
});

test("a comparison of two columns skips the row groups whose ranges rule it out", async () => {
  for (const [left, right] of [
    ["id", "tied"],
    ["tied", "gaps"],
    ["gaps", "id"],
    ["id", "mixed"],
    ["f", "half"],
    ["s", "s"],
  ])
    for (const op of ["=", "<>", "<", "<=", ">", ">="])
      for (const not of ["", "NOT"]) {
        const query = `SELECT count(*), sum(id) FROM t WHERE ${not} (${left} ${op} ${right})`;
        assert.deepEqual(await rowsOf(query), await expected(query), query);
      }
  assert.equal((await countsOf("SELECT id FROM t WHERE id <= tied")).get("row groups skipped"), 15);
});

test.run();
