/**
 * What a writer stores is what the query gave. DuckDB runs each generated query itself, and compares its rows with what
 * it reads from the written file. Arrow IPC reaches it through arrow-rs, so rowless reads nothing back.
 */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { Table, tableFromIPC, tableToIPC } from "apache-arrow";
import * as arrowRs from "parquet-wasm/node";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Random } from "../../src/fuzz/generator/random.ts";
import { Rowless } from "../../src/index.ts";
import { folderWith, inProcess } from "../support/command.ts";
import { addsAt, commitCount, newPath } from "../support/delta.ts";
import { fakeSpark, stopAll } from "../support/fake-spark.ts";

const duck = await (await DuckDBInstance.create(":memory:", { threads: "1" })).connect();
const newFile = (name: string): string => join(folderWith({}), name);

/** The source table's columns in DuckDB's SQL, for the row number `i`. */
const SOURCE_COLUMNS = {
  id: "i",
  small: "(i % 100)::SMALLINT",
  whole: "(i * 3 + 1)::INT",
  sparse: "CASE WHEN i % 3 <> 1 THEN i * 1000003 END",
  ratio: "i::DOUBLE / 8 + 0.5",
  price: "(i + 0.25)::DECIMAL(12, 2)",
  flag: "i % 3 = 0",
  born: "DATE '2020-01-01' + (i % 999)::INT",
  seen: "make_timestamptz(1700000000000000 + i * 1000001)",
  label: "'label ' || i",
  kind: "CASE WHEN i % 5 <> 2 THEN 'kind ' || (i % 3) END",
  blank: "''",
  pair: "[i, i + 7]",
  point: "{'x': i + 11, 'y': i * 0.5::DOUBLE}",
};

async function sourceOf(rows: number): Promise<string> {
  const path = newFile("source.parquet");
  const items = Object.entries(SOURCE_COLUMNS).map(([name, value]) => `${value} AS ${name}`);
  await duck.run(`COPY (SELECT ${items} FROM range(${rows}) AS r (i)) TO '${path}' (ROW_GROUP_SIZE 16384)`);
  return path;
}

/** An expression in rowless's SQL, and in DuckDB's. */
type Item = readonly [ours: string, theirs: string];

const inBoth = (text: string): Item => [text, text];

const CONSTANTS = ["CAST(7 AS BIGINT)", "'constant'", "true", "CAST(NULL AS BIGINT)", "DATE '2024-05-01'"];

function itemOf(random: Random): Item {
  const column = random.pick(Object.keys(SOURCE_COLUMNS));
  return random.oneOf<Item>(
    () => inBoth(column),
    () => inBoth(column),
    () => inBoth(random.pick(["point.x", "point.y", "CAST(id AS BIGINT)", "coalesce(id, 0)", "substring(label, 3)"])),
    () => inBoth(random.pick(CONSTANTS)),
    () => [`named_struct('a', ${column}, 'b', ${column})`, `{'a': ${column}, 'b': ${column}}`],
    () => [`array(${column})`, `[${column}]`],
  );
}

interface Query {
  /** They read the table `source`, and name their columns c0, c1 and so on. */
  readonly ours: string;
  readonly theirs: string;
}

function queryOf(random: Random, rows: number): Query {
  const items = random.some(1, 4, () => itemOf(random)).flatMap((item) => random.some(1, 3, () => item));
  items.push(...random.some(0, 2, () => random.pick(items)));
  const rest = random.pick([
    "",
    "",
    `LIMIT ${1 + random.below(rows)} OFFSET ${random.below(rows)}`,
    "WHERE id % 2 = 0",
    `ORDER BY id DESC LIMIT ${1 + random.below(rows)}`,
  ]);
  const [ours, theirs] = [0, 1].map(
    (dialect) => `SELECT ${items.map((item, i) => `${item[dialect]} AS c${i}`).join(", ")} FROM source ${rest}`,
  );
  return { ours, theirs };
}

function parquetFromStream(stream: Uint8Array): string {
  const path = newFile("stream.parquet");
  writeFileSync(path, arrowRs.writeParquet(arrowRs.Table.fromIPCStream(stream)));
  return path;
}

async function outputOf(source: string, query: string, name: string): Promise<string> {
  const [script, path] = [newFile("query.sql"), newFile(name)];
  writeFileSync(script, query);
  const { status, stderr } = await inProcess(["run", script, "--table", `source=${source}`, "--output", path]);
  assert.is(status, 0, stderr);
  return path;
}

/** The new files of the last commit. An `add` with a deletion vector is an earlier file, whose rows were replaced. */
const lastAddedFiles = (table: string): string[] =>
  addsAt(table, commitCount(table) - 1)
    .filter(({ deletionVector }) => !deletionVector)
    .map(({ path }) => join(table, decodeURIComponent(path)));

const open = (source: string): Rowless => new Rowless({ tables: { source } });

/** Each writes the query's rows, and gives Parquet files that hold them. */
const WRITERS: Record<string, (source: string, query: string) => Promise<string[]>> = {
  "a Parquet file": async (source, query) => [await outputOf(source, query, "out.parquet")],
  "an Arrow file": async (source, query) => [
    parquetFromStream(tableToIPC(tableFromIPC(readFileSync(await outputOf(source, query, "out.arrow"))))),
  ],
  "a Delta table": async (source, query) => {
    const table = newPath();
    await open(source).query(`CREATE TABLE t USING delta LOCATION '${table}' AS ${query}`);
    return lastAddedFiles(table);
  },
  "a Delta table, from a table in memory": async (source, query) => {
    const table = newPath();
    const db = new Rowless({ tables: { source: await open(source).query("SELECT * FROM source") } });
    await db.query(`CREATE TABLE t USING delta LOCATION '${table}' AS ${query}`);
    return lastAddedFiles(table);
  },
  "a result that the user serializes": async (source, query) => [
    parquetFromStream(tableToIPC(await open(source).query(query))),
  ],
  "a stream that the user serializes": async (source, query) => {
    const batches = [];
    for await (const batch of open(source).stream(query)) batches.push(batch);
    return [parquetFromStream(tableToIPC(new Table(batches)))];
  },
  "the rows that are sent to Spark": async (source, query) => {
    const spark = await fakeSpark({});
    const db = new Rowless({ tables: { sent: await open(source).query(query) } });
    await db.query("SELECT * FROM sent", { engine: spark.engine });
    await db.close();
    spark.stop();
    const relations = spark.seen.flatMap(({ plan }) => plan?.command?.createDataframeView?.input.localRelation ?? []);
    // Spark is also sent each row's position, which is no column of the query.
    const fields = (table: Table) => table.select(table.schema.names.filter((name) => /^_f\d+$/.test(name)));
    return relations.map(({ data }) => parquetFromStream(tableToIPC(fields(tableFromIPC(data)))));
  },
};

async function assertHolds(files: readonly string[], source: string, query: Query): Promise<void> {
  await duck.run(`CREATE OR REPLACE VIEW source AS FROM '${source}'`);
  const stored = `SELECT * FROM read_parquet([${files.map((file) => `'${file}'`)}])`;
  const differences = await duck.runAndReadAll(`
    WITH expected AS MATERIALIZED (${query.theirs}), stored AS MATERIALIZED (${stored})
    (SELECT 'missing', * FROM (FROM expected EXCEPT ALL FROM stored) LIMIT 2) UNION ALL
    (SELECT 'unexpected', * FROM (FROM stored EXCEPT ALL FROM expected) LIMIT 2)`);
  assert.equal(differences.getRowsJson(), [], query.ours);
}

const SIZES = [1, 2, 1000];
const QUERIES_PER_SIZE = 5;
const sources = await Promise.all(SIZES.map(sourceOf));

for (const [seed, [name, write]] of Object.entries(WRITERS).entries())
  test(`generated queries keep their values in ${name}`, async () => {
    const random = new Random(seed);
    for (const [i, source] of sources.entries())
      for (let left = QUERIES_PER_SIZE; left > 0; left--) {
        const query = queryOf(random, SIZES[i]);
        await assertHolds(await write(source, query.ours), source, query);
      }
  });

test("a repeated column keeps its values in a row group that a thread encodes", async () => {
  const source = await sourceOf(140_000);
  const text = "SELECT id AS a, id AS b, price AS c, price AS d, kind AS e, kind AS f, point.x AS g, point FROM source";
  const query = { ours: `${text} WHERE id > 5`, theirs: `${text} WHERE id > 5` };
  process.env.ROWLESS_THREADS = "2";
  await assertHolds(await WRITERS["a Parquet file"](source, query.ours), source, query);
});

for (const statement of [
  "UPDATE t SET previous = balance",
  "MERGE INTO t USING (SELECT id, id + 100 AS v FROM source) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET balance = s.v, previous = s.v",
  "INSERT INTO t SELECT id, balance, balance FROM t",
])
  test(`one value goes into two columns by ${statement.split(" ")[0]}`, async () => {
    for (const source of sources) {
      const table = newPath();
      await open(source).query(`
        CREATE TABLE t USING delta LOCATION '${table}' TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')
        AS SELECT id, id + 100 AS balance, id * 0 AS previous FROM source; ${statement}`);
      const theirs = "SELECT id, id + 100, id + 100 FROM source";
      await assertHolds(lastAddedFiles(table), source, { ours: statement, theirs });
    }
  });

test.after(stopAll);
test.run();
