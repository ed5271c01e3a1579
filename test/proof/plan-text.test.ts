/** `ROWLESS_CASES=5000` runs more cases, and `ROWLESS_SEED` says which is the first. */
import { test } from "uvu";
import * as assert from "uvu/assert";
import { OPERATORS } from "../../src/fuzz/generator/plan-operators.ts";
import { Random } from "../../src/fuzz/generator/random.ts";
import { judgePlan } from "../support/proof/plan-judge.ts";

const CASES = Number(process.env.ROWLESS_CASES ?? 200);
const FIRST_SEED = Number(process.env.ROWLESS_SEED ?? 0);

test("plan text reads no forbidden row and writes no violating row, under any set of rules", async () => {
  const shares = { rows: 0, empty: 0, written: 0, violation: 0 };
  const unused = new Set(Object.keys(OPERATORS));
  const faults: string[] = [];
  for (let seed = FIRST_SEED; seed < FIRST_SEED + CASES; seed++) {
    const { text, outcome, fault } = await judgePlan(new Random(seed));
    shares[outcome] += 1 / CASES;
    for (const [operator] of text.matchAll(/(?<=^ *)\w+/gm)) unused.delete(operator);
    if (fault) faults.push(`seed ${seed}, ${fault}\n${text}`);
  }
  const shortest = faults.sort((a, b) => a.length - b.length).slice(0, 8);
  assert.is(faults.length, 0, `${faults.length} of ${CASES} cases are wrong:\n\n${shortest.join("\n\n")}`);
  assert.equal([...unused], []);
  assert.ok(shares.rows > 0.25 && shares.written > 0.08 && shares.violation > 0.08, JSON.stringify(shares));
});

test.run();
