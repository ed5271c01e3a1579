import { test } from "uvu";
import * as assert from "uvu/assert";
import { and, conjunctsOf } from "../../src/expr/expr.ts";
import { unenforced } from "../../src/plan/analysis/proofs.ts";
import { filter, write } from "../../src/plan/operators.ts";
import { operatorsOf } from "../../src/plan/tree.ts";
import { planOf } from "../support/bind.ts";

/** Proves a table's constraints from a filter on every second column, and counts the looks at the filter's terms. */
async function looksToProve(width: number): Promise<number> {
  const names = Array.from({ length: width }, (_, i) => `c${i}`);
  const tested = names.filter((_, i) => i % 2 === 0);
  const plan = await planOf(`
    CREATE TABLE w (${names.map((name) => `${name} INT NOT NULL CHECK (${name} > 0)`)});
    INSERT INTO w SELECT * FROM w WHERE ${tested.map((name) => `${name} > 0`).join(" AND ")}`);
  const { input, predicate } = operatorsOf(plan).find((node) => node.kind === "Filter");
  let looks = 0;
  const get = (term, key) => {
    looks++;
    return term[key];
  };
  const watched = and(conjunctsOf(predicate).map((term) => new Proxy(term, { get })));
  const open = unenforced(write(filter(input, watched), plan.table));
  assert.is(open.length, 2 * (width - tested.length));
  return looks;
}

test("ten times the constraints take ten times the steps to prove", async () => {
  const [few, many] = [await looksToProve(20), await looksToProve(200)];
  assert.ok(few > 0 && many <= 11 * few, `${few} and ${many}`);
});

test.run();
