import { test } from "uvu";
import * as assert from "uvu/assert";
import type { StoredSchema, SuppliedTable } from "../../src/compiler/bind/catalog.ts";
import { INT } from "../../src/expr/types.ts";
import { printScript } from "../../src/plan/print/script.ts";
import { operatorsOf } from "../../src/plan/tree.ts";
import { assertPlan, assertRefused, bind, planOf, type Refusal } from "../support/bind.ts";

const T = "Scan t [a, b, s]";
const N = "CREATE TABLE n (x INT NOT NULL, y INT NOT NULL);";

const SHAPES: [sql: string, plan: string][] = [
  ["INSERT INTO t SELECT * FROM t", `Write t < ${T}`],
  ["INSERT INTO u (c, a) SELECT a, b FROM t", `Write u < Project b AS a, CAST(a AS BIGINT) AS c < ${T}`],
  ["INSERT INTO t (s, a) VALUES ('x', 1)", "Write t < Values [a INT, b INT, s STRING] (1, NULL, 'x')"],
  [
    "CREATE TABLE k (p STRUCT<q: VARCHAR(2) NOT NULL> NOT NULL, a INT CHECK (a > 0), CONSTRAINT k_check_1 CHECK (a > 1));" +
      "INSERT INTO k SELECT * FROM k",
    "Write k < RowInvariantCheck CONSTRAINT k_check_2 CHECK (a > 0), CONSTRAINT k_check_1 CHECK (a > 1), " +
      "p NOT NULL, p.q NOT NULL, p.q VARCHAR(2) < Scan k [p, a]",
  ],
  [
    `${N} PLAN\nWrite n\n  ColumnarNotNullCheck y\n    Scan n`,
    "Write n < ColumnarNotNullCheck y < RowInvariantCheck x NOT NULL, y NOT NULL < Scan n [x, y]",
  ],
  [
    `${N} PLAN\nWrite n\n  ColumnarNotNullCheck x, y\n    Scan n`,
    "Write n < ColumnarNotNullCheck x, y < Scan n [x, y]",
  ],
];
for (const [sql, plan] of SHAPES) test(sql, () => assertPlan(sql, plan));

test("the checker stands between its transitions, above the subqueries", async () => {
  const plan = await planOf(`${N} INSERT INTO n SELECT a, b FROM t WHERE a IN (SELECT x FROM n)`);
  const kinds = operatorsOf(plan).map(({ kind }) => kind);
  assert.equal(kinds.slice(0, 5), ["Write", "RowToColumnar", "RowInvariantCheck", "ColumnarToRow", "Subquery"]);
});

const V = "CREATE TABLE v (e VECTOR(2));";
const P = "CREATE TABLE p (a INT) USING parquet LOCATION 'p';";
const REFUSALS: Refusal[] = [
  [`${N} INSERT INTO n (^x) VALUES (1)`, "constraint", /column y/],
  ["INSERT INTO u (a, ^A) VALUES (1, 2)", "duplicate-name", /twice/],
  ["INSERT INTO u ^SELECT a FROM t", "type", /takes 2 columns, but gets 1/],
  ["INSERT INTO u SELECT a, ^s FROM t", "type", /STRING in column c.*CAST/],
  [`${P} INSERT INTO ^p VALUES (1)`, "unsupported", /parquet/],
  [`${P} PLAN\nWrite p\n  Scan p`, "unsupported", /parquet/],
  ["CREATE TABLE ^T (a INT)", "duplicate-name", /already exists/],
  ["CREATE TABLE x (a INT, ^A INT)", "duplicate-name", /two columns/],
  ["CREATE TABLE x (^_ROWADDR INT)", "bad-table", /row address/],
  ["CREATE TABLE x (^a ARRAY<STRUCT<b: INT NOT NULL>>)", "unsupported", /inside an array/],
  ["CREATE TABLE x (a INT) USING ^parqet", "unsupported", /did you mean parquet/],
  ["CREATE TABLE x (a INT) PARTITIONED BY (^b)", "unknown-column", /column b/],
  ["CREATE TABLE x LOCATION ^'../gone'", "io", /^\/gone does not exist/],
  ["CREATE TABLE ^x USING delta", "bad-table", /columns or a LOCATION/],
  ["CREATE INDEX i ON t USING ivf (^a)", "type", /vector/],
  [`${V} CREATE INDEX i ON v USING ivf (e) WITH (metric = ^'cosin')`, "unsupported", /did you mean cosine/],
  [`${V} CREATE INDEX i ON v USING ivf (e) WITH (lists = ^0)`, "bad-argument", /whole number/],
];
for (const [sql, code, says] of REFUSALS) test(`refuses ${sql}`, () => assertRefused(sql, code, says));

const stored = (checks: StoredSchema["checks"] = []): StoredSchema => ({
  format: "delta",
  fields: [{ name: "id", type: INT, notNull: false }],
  partitionedBy: [],
  checks,
});
const given = (schema: StoredSchema): SuppliedTable => ({ name: "d", location: "/data/d", schema: async () => schema });
const unopened: SuppliedTable = { name: "d", location: "/data/d", schema: () => assert.unreachable("opened") };

test("an outside table is declared before its first use, and then need not be opened", async () => {
  const once = printScript((await bind("SELECT id FROM D", { tables: [given(stored())] })).statements, {});
  assert.match(once, /^CREATE TABLE IF NOT EXISTS d \(\s*id INT\s*\)\s+USING delta\s+LOCATION '\/data\/d';/);
  assert.is(printScript((await bind(once, { tables: [unopened] })).statements, {}), once);
});

test("an outside table at another location wins only over IF NOT EXISTS", async () => {
  const tables = [given(stored())];
  await assertPlan("CREATE TABLE IF NOT EXISTS d (other INT); SELECT * FROM d", "Scan d [id]", { tables });
  await assertRefused("CREATE TABLE ^d (other INT)", "duplicate-name", /outside/, { tables });
});

test("a stored CHECK is enforced, or else the table can only be read", async () => {
  const insert = "INSERT INTO d SELECT * FROM d";
  const tables = (sql: string): SuppliedTable[] => [given(stored([{ name: "c", sql }]))];
  const checked = "Write d < RowInvariantCheck CONSTRAINT c CHECK (id > 0) < Scan d [id]";
  await assertPlan(insert, checked, { tables: tables("id > 0") });
  await assertPlan("SELECT * FROM d", "Scan d [id]", { tables: tables("crc99(id) > 0") });
  await assertRefused(insert, "unsupported", /constraint c/, { tables: tables("crc99(id) > 0") });
});

test("a script declares what it uses of the lasting catalog, and leaves that unchanged", async () => {
  const { catalog } = await bind(
    "CREATE FUNCTION g(INT) RETURNS INT; CREATE TABLE a (x INT); CREATE TABLE b (x INT); CREATE MASK m ON a ALLOW VALUES (1)",
  );
  const { statements } = await bind("SELECT g(x) FROM a WHERE _rowaddr IN MASK m; CREATE TABLE c (x INT)", {}, catalog);
  const kinds = statements.map(({ kind }) => kind);
  assert.equal(kinds, ["CreateTable", "CreateMask", "CreateFunction", "Plan", "CreateTable"]);
  assert.equal(catalog.tables.names(), ["a", "b"]);
  const printed = printScript(statements, {});
  assert.is(printScript((await bind(printed, {}, catalog)).statements, {}), printed);
});

test.run();
