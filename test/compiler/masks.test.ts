import { test } from "uvu";
import * as assert from "uvu/assert";
import type { BindEnvironment } from "../../src/compiler/bind/binder.ts";
import { printScript } from "../../src/plan/print/script.ts";
import { assertPlan, assertRefused, bind, planOf, type Refusal, TABLES } from "../support/bind.ts";

const U = "Scan u [a, c, _rowaddr]";
const M = "CREATE MASK m ON u ALLOW VALUES (1);";
const file = (name: string, path = "/job/odd-labels.mask"): Partial<BindEnvironment> => ({
  masks: [{ kind: "file", name, mode: "allow", path }],
  checkMaskFile: async () => {},
});

const RESTRICTED: [sql: string, plan: string][] = [
  ["INSERT INTO u SELECT * FROM u LIMIT 1", `Write u < Project a, c < Limit 1 < MaskFilter odd_labels < ${U}`],
  [
    "WITH w AS (SELECT a FROM u) SELECT * FROM w UNION ALL SELECT * FROM w",
    `Union [a]${` < Project a < MaskFilter odd_labels < ${U}`.repeat(2)}`,
  ],
  ["SELECT * FROM t", "Scan t [a, b, s]"],
  ["CREATE MASK mine ON u ALLOW FROM 'odd-labels.mask'; SELECT a FROM u", `Project a < MaskFilter mine < ${U}`],
  ["CREATE MASK mine ON u BLOCK FROM 'odd-labels.mask'; SELECT a FROM u", `Project a < MaskFilter odd_labels < ${U}`],
  ["SELECT a FROM u; CREATE MASK odd_labels ON u ALLOW VALUES (1)", `Project a < MaskFilter odd_labels_2 < ${U}`],
  ["PLAN\nScan u [a]", "Project a < MaskFilter odd_labels < Scan u [a, _rowaddr]"],
  ["PLAN\nScan u [a] refine=(a > 1)", "Scan u [a] mask=odd_labels refine=(a > 1)"],
  [
    `${M} CREATE MASK o ON u ALLOW FROM 'odd-labels.mask'; PLAN\nScan u [_rowaddr] mask=(o OR m)`,
    "MaskFilter o < Scan u [_rowaddr] mask=(o OR m)",
  ],
  [
    `${M} CREATE MASK o ON u ALLOW FROM 'odd-labels.mask'; PLAN\nScan u [a] mask=(m AND o)`,
    "Scan u [a] mask=(m AND o)",
  ],
  [
    "PLAN\nTake u [a]\n  Values [_rowaddr UBIGINT] (7)",
    "Take u [a] < MaskFilter odd_labels < Values [_rowaddr UBIGINT] (7)",
  ],
];
for (const [sql, plan] of RESTRICTED) test(`a mask on u in ${sql}`, () => assertPlan(sql, plan, file("U")));

const LIBRARY: Partial<BindEnvironment> = { masks: [{ kind: "external", name: "u" }] };
for (const [kind, outside] of Object.entries({ file: file("u"), library: LIBRARY })) {
  test(`a script with a ${kind} mask binds again to the same text`, async () => {
    const print = async (text: string): Promise<string> => printScript((await bind(text, outside)).statements, {});
    const once = await print(
      `${TABLES} SELECT x.a FROM u AS x JOIN u AS y ON x.a = y.c WHERE x.a IN (SELECT a FROM u)`,
    );
    assert.is(once.match(/MaskFilter/g)?.length, 3);
    assert.is(await print(once), once);
  });
}

test("a library mask under the name of an EXTERNAL one restricts nothing by itself", async () => {
  const outside: Partial<BindEnvironment> = { masks: [{ kind: "external", name: "E" }] };
  const sql = "CREATE MASK e ON u ALLOW EXTERNAL; SELECT * FROM u";
  await assertPlan(sql, "Scan u [a, c]", outside);
  const { externalMasks } = await bind(TABLES + sql, outside);
  assert.equal(
    Array.from(externalMasks, ([{ name }, key]) => [name, key]),
    [["e", "E"]],
  );
});

test("a mask for an unknown table is refused", () =>
  assertRefused("CREATE TABLE docs (a INT); SELECT 1", "unknown-table", /did you mean docs/, file("dosc")));

test("an outside mask's file is checked, whether or not its table is read", async () => {
  const { masks } = file("u");
  await assertRefused("SELECT 1 FROM ^u", "io", /odd-labels/, { masks });
  await assertRefused("SELECT 1", "io", /odd-labels/, { masks });
});

test("an address is followed through aliases, groups and unions", async () => {
  const addresses = "SELECT _rowid AS r FROM u GROUP BY 1 UNION ALL SELECT u._rowaddr FROM t, u";
  assert.is((await planOf(`${M} SELECT r FROM (${addresses}) WHERE r IN MASK m`)).kind, "Filter");
});

const REFUSALS: Refusal[] = [
  [`${M} SELECT 1 FROM t WHERE _rowaddr IN MASK m`, "type", /on u, but this is a row address of t/],
  [`${M} SELECT 1 FROM (SELECT _rowaddr r FROM u UNION ALL SELECT _rowaddr FROM t) WHERE r IN MASK m`, "type", /of t/],
  [`${M} SELECT 1 FROM u WHERE CAST(c AS UBIGINT) IN MASK m`, "type", /not a row address/],
  [`${M} PLAN\nScan t mask=m`, "type", /\bu\b/],
  [`${M} SELECT 1 FROM u WHERE _rowaddr IN MASK ^mm`, "unknown-mask", /did you mean m\?/],
  ["CREATE MASK m ON u ALLOW FROM ^'cut.mask'", "io", /\/job\/cut\.mask/],
  ["CREATE MASK m ON ^uu ALLOW VALUES (1)", "unknown-table", /did you mean u\?/],
  [`${M} CREATE MASK ^m ON u ALLOW VALUES (1)`, "duplicate-name", /already exists/],
];
for (const [sql, code, says] of REFUSALS) test(`refuses ${sql}`, () => assertRefused(sql, code, says));

test.run();
