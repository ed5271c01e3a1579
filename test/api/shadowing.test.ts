/** A user's function takes a built-in's name only in the user's own text. */
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { call, compare, defineRule, literal } from "../../src/rules.ts";
import { folderWith } from "../support/command.ts";

const tables = { t: [{ s: "a" }, { s: "b" }] };
const functions = { upper: () => "A", concat: () => "mine", sum: () => 7, count: () => 8, same: (s) => s };
const UPPER = "CREATE FUNCTION upper(STRING) RETURNS STRING;";
const open = (rules = []) => new Rowless({ tables, functions, rules });

async function givesDirectlyAndAsPlanText(sql, expected, options = {}, rules = []) {
  assert.equal(await open(rules).rows(sql, options), expected);
  const text = await open(rules).optimize(sql, options);
  assert.equal(await open().rows(text), expected, text);
}

test("a function shadows a scalar or an aggregate, but not an operator or a qualified call", async () => {
  await givesDirectlyAndAsPlanText(
    `${UPPER} CREATE FUNCTION concat(STRING, STRING) RETURNS STRING; CREATE FUNCTION sum(STRING) RETURNS INT;
    SELECT upper(s) AS a, builtin.upper(s) AS b, concat(s, s) AS c, s || s AS d, sum(s) AS e FROM t WHERE s = 'b'`,
    [{ a: "A", b: "B", c: "mine", d: "bb", e: 7 }],
  );
  const COUNT = "CREATE FUNCTION count(STRING) RETURNS INT;";
  await givesDirectlyAndAsPlanText(`${COUNT} SELECT builtin.count(*) AS n FROM t`, [{ n: 2 }]);
  await givesDirectlyAndAsPlanText(`${COUNT} SELECT builtin.count(*) OVER () AS n FROM t`, [{ n: 2 }, { n: 2 }]);
  await givesDirectlyAndAsPlanText(`${COUNT} SELECT (SELECT s FROM t WHERE s = 'a') IN (SELECT s FROM t) AS n`, [
    { n: true },
  ]);
});

test("a restriction keeps the built-in, in its subqueries too, and may call other functions", async () => {
  for (const t of ["upper(same(s)) = 'A'", "s IN (SELECT v FROM VALUES ('a'), ('b') AS x(v) WHERE upper(v) = 'A')"])
    await givesDirectlyAndAsPlanText(
      `${UPPER} CREATE FUNCTION same(STRING) RETURNS STRING; SELECT s FROM t`,
      [{ s: "a" }],
      { restrict: { t } },
    );
});

test("plan text keeps the built-in where an earlier call declared the function", async () => {
  const db = open();
  await db.query(UPPER);
  assert.equal(await db.rows(await db.optimize("SELECT s FROM t", { restrict: { t: "upper(s) = 'A'" } })), [
    { s: "a" },
  ]);
});

test("a rule's call keeps the built-in", async () => {
  const policy = defineRule({
    name: "only-a",
    summary: "Reads only a.",
    phase: "simplify",
    on: ["Scan"],
    changesRows: true,
    apply: (scan) => ({
      ...scan,
      refine: compare("=", call("upper", scan.columns[0]), literal("A", { kind: "string" })),
    }),
  });
  await givesDirectlyAndAsPlanText(`${UPPER} SELECT s FROM t`, [{ s: "a" }], {}, [policy]);
});

test("a stored CHECK keeps the built-in", async () => {
  const location = join(folderWith({}), "d");
  await open().query(`CREATE TABLE d (s STRING CHECK (upper(s) = 'A')) USING delta LOCATION '${location}'`);
  const insert = `${UPPER} CREATE TABLE d LOCATION '${location}'; INSERT INTO d SELECT s FROM t`;
  for (const text of [insert, await open().optimize(insert)])
    assert.is(
      await open()
        .query(text)
        .catch(({ code }) => code),
      "constraint",
      text,
    );
});

test("the library's hints name its options", async () => {
  const hint = (sql) =>
    open()
      .query(sql)
      .catch((error) => error.hint);
  assert.match(await hint("SELECT * FROM nowhere"), "in the option tables");
  assert.is(await hint("SELECT s FROM t WHERE s = :s"), "give it in the option params");
});

test.run();
