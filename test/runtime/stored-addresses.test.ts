/** `Take` and `MaskFilter` on a column that is not the scanned row's own address. */
import { test } from "uvu";
import * as assert from "uvu/assert";
import { RULES } from "../../rules/index.ts";
import { compile } from "../../src/compiler/index.ts";
import { type QueryOptions, Rowless, RowMask } from "../../src/index.ts";
import { describeVerification, verify } from "../../src/session/verify/index.ts";

/** Each row of `t` refers to the other, and the first row of `links` to the second of `t`. */
const SETUP = `CREATE TABLE t (x INT, ref UBIGINT); INSERT INTO t VALUES (1, 1), (-5, 0);
  CREATE TABLE links (ref UBIGINT); INSERT INTO links VALUES (1), (0);
  CREATE TABLE positive (x INT, CHECK (x > 0)); CREATE TABLE required (x INT NOT NULL);
  CREATE TABLE short (s VARCHAR(2)); CREATE MASK head ON t ALLOW VALUES (0);`;

const RULE_SETS = [[], RULES.map(({ name }) => name)];

async function firstColumn(text: string, options: QueryOptions): Promise<unknown[]> {
  const db = new Rowless();
  await db.query(SETUP);
  return [...(await db.query(text, options)).getChildAt(0)];
}

const READS: readonly [name: string, plan: string, expected: unknown[]][] = [
  ["a reference in another table", "Take t [x] address=ref\n Scan links [ref]", [1]],
  ["a reference in the same table", "Take t [x] address=ref\n Scan t [ref]", []],
  ["a reference that is called _rowaddr", "Take t [x]\n Project ref AS _rowaddr\n  Scan links [ref]", [1]],
  ["a union of own and stored addresses", "Take t [x] address=a\n Union [a]\n  Scan t [_rowaddr]\n  Scan t [ref]", [1]],
  ["a mask on a reference", "MaskFilter (NOT head) address=ref\n Scan t [x, ref]", [1]],
  ["a mask on a reference in a refine", "Scan links [ref] refine=(ref IN MASK head)", [0n]],
];

for (const [name, plan, expected] of READS)
  test(`a blocked row stays out: ${name}`, async () => {
    for (const disable of RULE_SETS)
      assert.equal(await firstColumn(`PLAN\n${plan}`, { masks: { t: RowMask.block([1]) }, disable }), expected);
  });

const WRITES = [
  "Write positive\n Take t [x] address=ref\n  Scan t [ref] refine=(x > 0)",
  "Write positive\n Take t [x]\n  Project ref AS _rowaddr\n   Scan t [ref] refine=(x > 0)",
  "Write required\n Take t [x]\n  Join left FALSE\n   Values [n INT] (1)\n   Scan t [_rowaddr] refine=(x > 0)",
];

for (const plan of WRITES)
  test(`a refine proves nothing of another row: ${plan.replace(/\n */g, " < ")}`, async () => {
    for (const disable of RULE_SETS)
      assert.is((await firstColumn(`PLAN\n${plan}`, { disable }).catch((error) => error)).code, "constraint");
  });

test("a fetched address is printed so that it is not read back as the scan's own", async () => {
  const text = `${SETUP} PLAN\nTake t [t._rowaddr] address=ref\n Scan t [ref]`;
  const printed = await new Rowless().optimize(text);
  assert.equal([...(await new Rowless().query(printed)).getChildAt(0)], [1n, 0n]);
});

/** The verdict on an insert whose plans lack their checks, as a wrong proof would leave them. */
async function verdictWithoutChecks(table: string, type: string, value: string) {
  const text = `${SETUP} CREATE TABLE free (x ${type}); INSERT INTO ${table} VALUES (${value}); INSERT INTO free VALUES (${value})`;
  const compilation = await compile({ text }, {});
  const [checked, free] = compilation.plans.slice(-2);
  const plan = { ...checked.trace.before, input: free.trace.before.input };
  const plans = compilation.plans.with(-2, {
    ...checked,
    trace: { ...checked.trace, before: plan, baseline: plan, after: plan, fired: [] },
  });
  const verdicts = [];
  for await (const verdict of verify({ ...compilation, plans })) verdicts.push(verdict);
  return verdicts.at(-2);
}

for (const [table, type, good, bad, message] of [
  ["positive", "INT", "5", "-5", /CHECK .* x = -5$/],
  ["required", "INT", "5", "NULL", /NOT NULL .* x = NULL$/],
  ["short", "STRING", "'ab'", "'abc'", /length limit .* 'abc'$/],
] as const)
  test(`--verify tests the rows themselves, though both plans agree: ${table}`, async () => {
    assert.is((await verdictWithoutChecks(table, type, good)).kind, "same");
    const verdict = await verdictWithoutChecks(table, type, bad);
    assert.is(verdict.kind, "different");
    assert.match(describeVerification(verdict), /^a row would be written past a constraint: /);
    assert.match(describeVerification(verdict), message);
  });

test.run();
