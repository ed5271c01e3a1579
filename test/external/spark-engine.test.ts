/** Spark must give what the local engine gives. `ROWLESS_SPARK_SERVER` names a server to use, and spares starting one. */
import { readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { engineAt } from "../../src/backends/index.ts";
import { parseAddress } from "../../src/backends/spark/connect/address.ts";
import { SparkClient } from "../../src/backends/spark/connect/client.ts";
import { sqlRelation } from "../../src/backends/spark/connect/protocol.ts";
import { batchesIn } from "../../src/backends/spark/results.ts";
import { findInputs } from "../../src/cli/golden/find.ts";
import { runGolden } from "../../src/cli/golden/run.ts";
import { rowsOf } from "../../src/columnar/values.ts";
import { Rowless, RowlessError, RowMask } from "../../src/index.ts";
import { operatorsOf } from "../../src/plan/tree.ts";
import { DryRun } from "../../src/session/dry-run.ts";
import { streamOf } from "../../src/session/session.ts";
import { folderWith, inProcess } from "../support/command.ts";
import { deleteRows } from "../support/deletions.ts";
import { addsAt, commitCount, created, field, foreignTable, listing, numbers, on } from "../support/delta.ts";
import { failure } from "../support/failure.ts";
import { judgeQueryOn } from "../support/proof/judge.ts";
import { worldOf } from "../support/proof/world.ts";
import { startSpark } from "../support/spark-server.js";

const { ROWLESS_CORPUS: corpus, ROWLESS_SPARK_ENV: prefix, ROWLESS_SPARK_SERVER: given } = process.env;
if (!corpus || !prefix)
  throw new Error("set ROWLESS_CORPUS, and ROWLESS_SPARK_ENV to a conda environment with pyspark 4.1");
const server = given ? undefined : await startSpark(prefix);
const engine = given ?? server.engine;
const path = (name: string): string => join(corpus, "tables", name);
const json = (name: string) => JSON.parse(readFileSync(path(name), "utf8"));
const valuesOf = (table) => table.toArray().map((row) => row.toArray());

/** Runs Spark's own SQL, with nothing of rowless between. */
async function rawly(sql: string, ...kinds: string[]): Promise<unknown[][]> {
  const client = new SparkClient(parseAddress(engine), { "spark.sql.ansi.enabled": "true" });
  await client.configure();
  const rows = [];
  for await (const batch of batchesIn(
    client.execute({ root: sqlRelation(sql) }),
    kinds.map((kind) => ({ kind })),
  ))
    rows.push(...rowsOf(batch));
  await client.close();
  return rows;
}

/** Distances agree to five digits, and zero has no sign. */
const textOf = (row: unknown): string =>
  JSON.stringify(row, (_, value) =>
    typeof value === "bigint"
      ? `${value}`
      : typeof value === "number"
        ? (value + 0).toPrecision(Number.isInteger(value) ? 17 : 5)
        : value,
  );

async function outcomeOf(rehearsal: DryRun, step): Promise<string[]> {
  const [plan, batches] = [step.compiled.trace.after, []];
  try {
    for await (const batch of (await rehearsal.start(plan)).batches) batches.push(batch);
  } catch (error) {
    if (error instanceof RowlessError) return [error.code === "engine" ? error.message : error.code];
    throw error;
  }
  await rehearsal.absorb(step, streamOf(batches));
  const rows = batches.flatMap(rowsOf).map(textOf);
  return operatorsOf(plan).some(({ kind }) => ["Join", "Aggregate", "GroupingSets"].includes(kind))
    ? rows.sort()
    : rows;
}

const MAY_DIFFER = [
  // Spark meets an error in a row past a limit, or in a subquery that no row needs.
  "push-filter-into-scan/check-is-a-barrier.plan",
  "share-repeated-queries/under-a-limit.sql",
  "decorrelate-subqueries/guarded-and-uncorrelated.sql",
  "push-filter-through-subquery/guarded-by-the-subquery.sql",
  // It has ties above a join.
  "search-by-distance/pairs.sql",
  // These have an Apply that no join can stand for, so Spark SQL is refused.
  "decorrelate-subqueries/check.sql",
  "decorrelate-subqueries/correlated-cte.sql",
];

test("every golden that can run gives the same rows, in the promised order, or the same error", async () => {
  const spark = await engineAt(engine);
  const faults: string[] = [];
  let compared = 0;
  for (const input of (await findInputs(["golden"])).filter((name) => !name.endsWith(".txt"))) {
    const { compilation } = await runGolden(input);
    if (!compilation?.script || MAY_DIFFER.some((name) => input.endsWith(name))) continue;
    const [here, there] = [undefined, spark].map((engine) => new DryRun(compilation, { lenient: true, engine }));
    const theirs = there.plans();
    for await (const step of here.plans()) {
      const [expected, actual] = [await outcomeOf(here, step), await outcomeOf(there, (await theirs.next()).value)];
      if (String(actual) !== String(expected))
        faults.push(`${input}:${step.compiled.line}\n  ${actual}\n  ${expected}`);
      compared++;
    }
  }
  await spark.connection.close();
  assert.is(faults.length, 0, faults.join("\n"));
  assert.ok(compared > 100);
});

test("generated queries give the same rows", async () => {
  const [first, count] = [process.env.ROWLESS_SEED ?? 0, process.env.ROWLESS_CASES ?? 50].map(Number);
  const [world, faults] = [await worldOf(first), [] as string[]];
  for (let seed = first; seed < first + count; seed++) {
    const { fault, text } = await judgeQueryOn(engine, world, seed);
    if (fault) faults.push(`seed ${seed}: ${fault}\n${text}`);
  }
  await world.db.close();
  assert.is(faults.length, 0, faults.join("\n\n"));
});

test("functions, casts and awkward text mean what they mean locally", async () => {
  const db = new Rowless();
  const name = `"a\`b \${env:HOME} 'é"`;
  await db.query(`CREATE TABLE t (${name} STRING, i INT, d DECIMAL(9, 2), x DOUBLE, at TIMESTAMP, day DATE, l ARRAY<INT>, s STRUCT<"x y": VECTOR(2)>, b BINARY);
    INSERT INTO t VALUES ('a\\'b\\\\ \${env:HOME}\\n😀', -7, 12.35, -2.5, TIMESTAMP '2024-02-29 23:59:58.5', DATE '1969-12-31', [1, NULL], named_struct('x y', [3, 4]), X'00ff'),
      (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)`);
  const items = `*; ${name} = 'a\\'b\\\\ \${env:HOME}\\n😀'; i / 2; i div 2; i % 4; pmod(i, 4); i - -1; d * d / 7; pmod(d, 1000); round(d, 1); round(x); floor(x); ceil(d);
    abs(i); sign(x); sqrt(x); ln(x); log(2, 8); power(x, 2); isnan(x); greatest(i, NULL, 1); nullif(i, -7L); i <=> NULL; i BETWEEN -7 AND NULL; i IN (1, NULL); x IN (-2.5, 0);
    length(${name}); substring(${name}, -2); upper(${name}); lpad(${name}, 30, 'ab'); trim('a', ${name}); instr(${name}, '😀'); position('b', ${name}); split_part(${name}, ' ', -1);
    concat_ws('-', ${name}, NULL); ${name} LIKE 'a_b\\\\\\\\%'; ${name} ILIKE 'A!%%' ESCAPE '!'; reverse(${name}); length(b); hour(at); extract(second FROM at); date_trunc('week', at);
    CAST(at AS DATE); CAST(at AS STRING); date_trunc('day', CAST(at AS TIMESTAMP_NTZ)); day + i; add_months(day, 2); datediff(day, at); dayofweek(day); weekofyear(day); l[0]; element_at(l, -1); size(l);
    array_contains(l, 2); CAST(l AS STRING); s."x y"; l2_distance(s."x y", [0, 0]); cosine_distance(s."x y", [0, 0]); dot_distance(s."x y", :q); CAST([i, 1] AS ARRAY<DOUBLE>); CAST(d AS UBIGINT); [_rowaddr];
    try_cast(i AS UBIGINT); CAST(x AS INT); CAST(x * 1e10 AS STRING); try_cast(${name} AS INT); i IN (SELECT i + 1 FROM t); i IN (SELECT 1 WHERE false); NULL`;
  const cellsOf = async (options: object) => {
    const table = await db.query(`SELECT ${items.split(";")} FROM t`, { params: { q: [1, 2] }, ...options });
    return table.schema.fields.map(({ name, type }, i) => `${name} ${type} ${textOf([...table.getChildAt(i)])}`);
  };
  assert.equal(await cellsOf({ engine }), await cellsOf({}));
  for (const [expr, code] of [
    ["1 / (i + 7)", "division-by-zero"],
    ["i * 2147483647", "overflow"],
    [`CAST(${name} AS INT)`, "bad-cast"],
    ["l[i]", "bad-argument"],
    ["CAST(i AS UBIGINT)", "overflow"],
    ["l2_distance(l, [1])", "bad-argument"],
  ] as const)
    for (const options of [{}, { engine }]) await failure(() => db.query(`SELECT ${expr} FROM t`, options), code);
  // Spark would push each of these divisions beneath what guards it.
  const guarded =
    "SELECT 1 FROM t a JOIN t b ON a.i = b.i + 1 WHERE 1 / (a.i + 7) > 0 UNION ALL SELECT 1 FROM t WHERE _rowaddr IN (1) AND 1 / (i + 7) > 0";
  assert.is((await db.query(guarded, { engine })).numRows, 0);
  await db.close();
});

test("subqueries stand in any clause, and a left join evaluates no row that a mask removed", async () => {
  const db = new Rowless();
  await db.query(
    "CREATE TABLE t (id INT, v VECTOR(1)); INSERT INTO t VALUES (1, [1]), (2, [2]), (3, [3]), (NULL, NULL)",
  );
  const chain = Array.from({ length: 110 }, (_, i) => `, c${i + 1} AS (SELECT id + 1 AS id FROM c${i} WHERE id > 0)`);
  for (const text of [
    "SELECT a.id FROM t a JOIN t b ON a.id = b.id WHERE coalesce(a.id, b.id) IN (SELECT id FROM t WHERE id > 2)",
    "SELECT a.id, b.id FROM t a LEFT JOIN t b ON a.id <= b.id AND a.id + b.id - 2 IN (SELECT id FROM t) ORDER BY 1, 2",
    "SELECT l2_distance(v, CASE WHEN id IN (SELECT id FROM t WHERE id > 2) THEN [1.0] ELSE [0.0] END) FROM t",
    "SELECT count(*) FROM t a LEFT JOIN t b ON a.id = b.id AND 1 / (b.id - 1) > 0",
    "SELECT count(*) FROM t a LEFT JOIN t b ON 1 / (b.id - 1) > 0",
    "SELECT try_cast(id || '.5' AS UBIGINT), CAST(named_struct('a', id) AS STRUCT<a: UBIGINT>).a FROM t",
    `WITH c0 AS (SELECT id FROM t)${chain.join("")} SELECT id FROM c110`,
  ]) {
    const rowsOn = async (options: object) =>
      textOf(valuesOf(await db.query(text, { masks: { t: RowMask.block([0]) }, ...options })));
    assert.is(await rowsOn({ engine }), await rowsOn({}), text);
  }
  await failure(
    () => db.query("SELECT CAST(named_struct('a', id - 2) AS STRUCT<a: UBIGINT>) FROM t", { engine }),
    "overflow",
  );
  await db.close();
});

test("a file or a column that Spark would pass over is still read", async () => {
  const [table, folder] = [await created("id INT, _metadata STRING"), folderWith({})];
  await on(table, "INSERT INTO t VALUES (1, 'a'), (2, 'b')");
  deleteRows(table, 1, [0]);
  assert.equal(await onSpark(table, "SELECT * FROM t"), [[2, "b"]]);
  for (const name of ["_a.parquet", "10:00.parquet"]) {
    await inProcess(["run", "-c", "SELECT 7 AS a", "--output", join(folder, name)]);
    assert.equal(await onSpark(join(folder, name), "SELECT a FROM t"), [[7]]);
  }
});

const oddLabels = RowMask.fromBytes(readFileSync(path("odd-labels.mask")), "allow");

test("the masked scans and searches of the digits give NumPy's answers, from a folder and from a URI", async () => {
  for (const [mode, digits] of [
    ["allow", path("digits")],
    ["block", pathToFileURL(path("digits")).href],
  ]) {
    const db = new Rowless({ tables: { digits }, engine });
    const options = {
      masks: { digits: mode === "allow" ? oddLabels : oddLabels.not() },
      params: { q: json("query.json") },
    };
    const { count, idSum, top10 } = json("expected.json")[mode];
    assert.equal(valuesOf(await db.query("SELECT count(*), sum(id) FROM digits", options)), [
      [BigInt(count), BigInt(idSum)],
    ]);
    for (const { metric, ids, distances } of top10) {
      const found = valuesOf(
        await db.query(`SELECT id, ${metric}(pixels, :q) AS far FROM digits ORDER BY far LIMIT 10`, options),
      );
      assert.equal(
        found.map(([id]) => Number(id)),
        ids,
      );
      assert.ok(found.every(([, far], i) => Math.abs(far - distances[i]) < 1e-5));
    }
    await db.close();
  }
});

async function onSpark(table: string, text: string, options = {}): Promise<unknown[][]> {
  const db = new Rowless({ tables: { t: table }, engine });
  return db
    .query(text, options)
    .then(valuesOf)
    .finally(() => db.close());
}

test("a Delta table needs no Delta jars, and a file with no eligible row is not read", async () => {
  const made = await created("a INT, p STRING", "PARTITIONED BY (p)");
  const table = `${made} [*] {a,b} %20+#?`;
  renameSync(made, table);
  await on(
    table,
    "INSERT INTO t VALUES (0, 'a b%'), (1, 'a b%'), (2, 'a b%'); INSERT INTO t VALUES (3, NULL); INSERT INTO t VALUES (4, 'x')",
  );
  deleteRows(table, 1, [1]);
  rmSync(join(table, addsAt(table, 3)[0].path));
  const masks = { t: RowMask.allow([1n, 2n, 1n << 32n]) };
  assert.equal(await onSpark(table, "SELECT a, p, _rowaddr FROM t", { masks }), [
    [2, "a b%", 2n],
    [3, null, 1n << 32n],
  ]);
  assert.equal(await onSpark(table, "SELECT count(*) FROM t WHERE a < 4"), [[3n]]);
  await failure(() => onSpark(table, "SELECT a FROM t"), "bad-table", /PATH_NOT_FOUND/);
  // So many files are told apart by a join on their paths.
  await on(table, `INSERT INTO t SELECT 10 + n, 'é %' || n FROM ${numbers(1)}`);
  const many = "SELECT a, p, _rowaddr FROM t WHERE p <> 'x'";
  assert.equal(await onSpark(table, many), await on(table, many));
});

test("a mask of ten million addresses works", async () => {
  const masks = { digits: RowMask.allow(new Uint32Array(10_000_000).map((_, i) => 3 * i)) };
  const db = new Rowless({ tables: { digits: path("digits") } });
  const [here, there] = [{}, { engine }].map((options) =>
    db.query("SELECT sum(id) FROM digits", { masks, ...options }),
  );
  assert.equal(valuesOf(await there), valuesOf(await here));
  await db.close();
});

test("a table of Spark's catalog is found by name, with addresses if it is Parquet", async () => {
  await rawly(
    "CREATE TABLE IF NOT EXISTS default.sales USING parquet AS SELECT /*+ COALESCE(1) */ id FROM range(0, 5, 1, 1)",
  );
  await rawly("CREATE OR REPLACE VIEW default.doubled AS SELECT 2 * id AS id FROM range(3)");
  const db = new Rowless({ engine });
  assert.equal(valuesOf(await db.query("SELECT id FROM sales", { masks: { sales: RowMask.allow([1, 3]) } })), [
    [1n],
    [3n],
  ]);
  assert.equal(valuesOf(await db.query('SELECT sum(id) FROM "default.doubled"')), [[6n]]);
  await failure(() => db.query("SELECT _rowaddr FROM doubled"), "unsupported", /no row addresses/);
  await failure(() => db.query("SELECT * FROM sails"), "unknown-table", /did you mean sales/);
  await failure(() => db.query("INSERT INTO sales VALUES (1)"), "unsupported");
  const delta = pathToFileURL(join(corpus, "delta-tables", "delta-0.8.0")).href;
  await failure(() => db.query(`CREATE TABLE d LOCATION '${delta}'`), "engine", /delta/);
  await db.close();
});

test("Spark writes the files of an insert, and rowless commits them at once", async () => {
  const columns = 'n INT NOT NULL CHECK (n >= 0), "x y" DOUBLE, v VECTOR(1), p STRING, at TIMESTAMP';
  const [ours, theirs] = [
    await created(columns, "PARTITIONED BY (p, at)"),
    await created(columns, "PARTITIONED BY (p, at)"),
  ];
  const insert = `INSERT INTO t SELECT n, CASE n WHEN 7 THEN CAST('NaN' AS DOUBLE) ELSE n END, [n], element_at(['a/b é', '', '__HIVE_DEFAULT_PARTITION__'], n % 3 + 1),
    TIMESTAMP '2024-01-01 00:00:00.5' FROM ${numbers(2)}`;
  assert.equal([await on(ours, insert), await onSpark(theirs, insert)], [[[100n]], [[100n]]]);
  assert.is(commitCount(theirs), 2);
  const all = 'SELECT n, "x y", v[0], p, at FROM t ORDER BY n';
  assert.equal(textOf(await on(theirs, all)), textOf(await on(ours, all)));
  assert.equal(await onSpark(ours, 'SELECT n FROM t WHERE "x y" > 1000'), [[7]]);
  const partitionsOf = (table: string) =>
    [...new Set(addsAt(table, 1).map((add) => JSON.stringify(add.partitionValues)))].sort();
  assert.equal(partitionsOf(theirs), partitionsOf(ours));
  const unbounded = addsAt(theirs, 1).filter(({ stats }) => !JSON.parse(stats).maxValues);
  assert.equal(
    unbounded.map(({ partitionValues }) => partitionValues.p),
    [null],
    "only the file with the NaN",
  );
  assert.equal(
    listing(theirs).filter((name) => /_SUCCESS|\.crc$/.test(name)),
    [],
  );
});

test("a violation on Spark names the constraint, commits nothing and leaves no folder", async () => {
  const table = await created("n INT NOT NULL, s ARRAY<VARCHAR(2)>, CONSTRAINT small CHECK (coalesce(n, 0) < 999)");
  const before = listing(table);
  for (const [items, text] of [
    ["n, NULL", /DELTA_VIOLATE_CONSTRAINT_WITH_VALUES\] CHECK constraint small .* with n = 999/],
    ["nullif(n, 999), NULL", /DELTA_NOT_NULL_CONSTRAINT_VIOLATED.* n = NULL/],
    ["0, [CAST(n AS STRING)]", /DELTA_EXCEED_CHAR_VARCHAR_LIMIT/],
  ] as const)
    await failure(() => onSpark(table, `INSERT INTO t SELECT ${items} FROM ${numbers(3)}`), "constraint", text);
  assert.equal(listing(table), before);
  const strict = foreignTable([field("l", { type: "array", elementType: "integer", containsNull: false })]);
  await failure(() => onSpark(strict, "INSERT INTO t VALUES ([1, NULL])"), "constraint", /NULL inside l/);
  assert.equal([await onSpark(strict, "INSERT INTO t SELECT [1] WHERE false"), listing(strict).length], [[[0n]], 2]);
});

test("a batch that is larger than a chunk arrives whole", async () => {
  const db = new Rowless({ engine });
  const table = await db.query("SELECT repeat('ab', n) FROM VALUES (6000000), (1) AS v(n)");
  assert.equal(
    valuesOf(table).map(([text]) => text.length),
    [12_000_000, 2],
  );
  await db.close();
});

const MASKED = [
  "--table",
  `digits=${path("digits")}`,
  "--allow",
  `digits=${path("odd-labels.mask")}`,
  "-c",
  "SELECT sum(id) FROM digits",
];

test("the printed Spark SQL runs as it is", async () => {
  const { stdout } = await inProcess(["optimize", "--format", "spark-sql", ...MASKED]);
  assert.equal(await rawly(stdout, "bigint"), [[BigInt(json("expected.json").allow.idSum)]]);
});

test("the printed Spark SQL reads the files, and has the types, that rowless does", async () => {
  const folder = folderWith({ "zip=02134/README.md": "", "zip=9/deeper/.keep": "" });
  await inProcess(["run", "-c", "SELECT 1L AS a, 'x' AS b", "--output", join(folder, "zip=9/deeper/1.parquet")]);
  await inProcess(["run", "-c", "SELECT 2 AS a", "--output", join(folder, "zip=02134/2.parquet")]);
  const { stdout } = await inProcess([
    "optimize",
    "--format",
    "spark-sql",
    "--table",
    `t=${folder}`,
    "-c",
    "SELECT * FROM t",
  ]);
  assert.equal(await rawly(stdout, "bigint", "string", "string"), [
    [1n, "x", "9"],
    [2n, null, "02134"],
  ]);
});

test("explain reports on Spark's physical plan, in which the mask is a broadcast join", async () => {
  const { stdout, stderr } = await inProcess(["explain", "--engine", engine, "--format", "json", ...MASKED]);
  const [plan] = JSON.parse(stdout || assert.unreachable(stderr)).plans;
  assert.match(stdout, '"op":"BroadcastHashJoin"');
  // Each of the table's three files has a scan of its own, whose batches Spark turns into rows.
  assert.is(plan.transitions.before, 3);
  assert.equal(
    plan.causes.map(({ transition }) => transition),
    ["ColumnarToRow", "ColumnarToRow", "ColumnarToRow"],
  );
});

test("a LIMIT past 2^31 is idle on fewer rows, and an error on more", async () => {
  await rawly("CREATE OR REPLACE VIEW default.billions AS SELECT id FROM range(2147483650)");
  const db = new Rowless({ engine });
  for (const count of [2n ** 31n - 1n, 2n ** 63n - 1n]) {
    const few = `SELECT n FROM VALUES (3), (1), (2) AS v(n) ORDER BY n LIMIT ${count} OFFSET 1`;
    assert.equal(valuesOf(await db.query(few)), [[2], [3]]);
  }
  const counted = (limit: number) => db.query(`SELECT count(*) FROM (SELECT id FROM billions LIMIT ${limit})`);
  await failure(() => counted(2 ** 31 + 1), "limit", /LIMIT that ends past/);
  await db.close();
});

const ENDLESS = "SELECT max(id % 7) FROM endless";

test("a cancelled query frees the cluster", async () => {
  await rawly("CREATE OR REPLACE VIEW default.endless AS SELECT id FROM range(1000000000000000)");
  const db = new Rowless({ tables: { digits: path("digits") }, engine });
  await failure(() => db.query(ENDLESS, { signal: AbortSignal.timeout(4000) }), "aborted");
  for await (const _ of db.stream("SELECT a.id FROM digits a, digits b")) break;
  const signal = AbortSignal.timeout(60_000);
  assert.equal(valuesOf(await db.query("SELECT count(*) FROM digits", { signal })), [[1797n]]);
  await db.close();
});

if (server)
  test("a server that is killed midway gives a clear error", async () => {
    const db = new Rowless({ tables: { digits: path("digits") }, engine });
    await Promise.all([
      failure(() => db.query(ENDLESS), "engine", /has gone|failed/),
      setTimeout(3000).then(server.kill),
    ]);
    await failure(() => db.query("SELECT 1"), "engine", /cannot be reached/);
    await db.close();
  });

test.after(() => server?.kill());
test.run();
