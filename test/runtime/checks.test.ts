import { deepStrictEqual } from "node:assert";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { piecesOf } from "../../src/columnar/gather.ts";
import { batchOf, type Row } from "../../src/columnar/values.ts";
import type { Value } from "../../src/expr/types.ts";
import { columnarCheck, columnarNotNullCheck, rowInvariantCheck, values } from "../../src/plan/operators.ts";
import { type Constraint, isTopLevelNotNull } from "../../src/plan/tables.ts";
import { bind } from "../support/bind.ts";
import { type Outcome, onRows, outcomeOver } from "../support/execution.ts";

const script = await bind(`
  CREATE TABLE t (n INT NOT NULL, m INT NOT NULL, s VARCHAR(2), tags ARRAY<VARCHAR(1)>, p STRUCT<age: INT NOT NULL>,
    CONSTRAINT ordered CHECK (n >= m), CONSTRAINT share CHECK (10 div m > 0 OR p.age > 0));
  INSERT INTO t SELECT * FROM t`);
const [table] = script.statements.flatMap((it) =>
  it.kind === "Plan" && it.plan.kind === "Write" ? it.plan.table : [],
);
const SOURCE = values(table.columns, []);
const GOOD: Row = [5, 1, "😀é", ["😀", null], [30]];

const changed = (position: number, value: Value): Row => GOOD.with(position, value);

/** What the row checker gives, once the columnar ones have been seen to give the same. */
async function checked(constraints: readonly Constraint[], rows: readonly Row[], size = 33): Promise<Outcome> {
  const batches = [...piecesOf(batchOf(rows, table.columns), size)];
  const expected = await outcomeOver(
    onRows(SOURCE, (input) => rowInvariantCheck(input, constraints)),
    batches,
  );
  deepStrictEqual(await outcomeOver(columnarCheck(SOURCE, constraints), batches), expected);
  if (constraints.every(isTopLevelNotNull)) {
    deepStrictEqual(await outcomeOver(columnarNotNullCheck(SOURCE, constraints), batches), expected);
  }
  return expected;
}

test("an error names the class, the constraint, the row and the values, and follows the rows ahead of it", async () => {
  const cases: [Row, string][] = [
    [
      changed(0, 0),
      "constraint: [DELTA_VIOLATE_CONSTRAINT_WITH_VALUES] CHECK constraint ordered (n >= m) violated by row 71 with m = 1, n = 0",
    ],
    [
      changed(0, null),
      "constraint: [DELTA_VIOLATE_CONSTRAINT_WITH_VALUES] CHECK constraint ordered (n >= m) violated by row 71 with m = 1, n = NULL",
    ],
    [
      changed(4, null),
      "constraint: [DELTA_NOT_NULL_CONSTRAINT_VIOLATED] NOT NULL constraint violated by row 71 with p.age = NULL",
    ],
    [
      changed(2, "abc"),
      "constraint: [DELTA_EXCEED_CHAR_VARCHAR_LIMIT] length limit of s VARCHAR(2) exceeded by row 71 with 'abc'",
    ],
    [
      changed(3, ["a", "😀😀"]),
      "constraint: [DELTA_EXCEED_CHAR_VARCHAR_LIMIT] length limit of tags ARRAY<VARCHAR(1)> exceeded by row 71 with '😀😀'",
    ],
  ];
  const good = new Array<Row>(70).fill(GOOD);
  for (const [bad, error] of cases) {
    deepStrictEqual(await checked(table.constraints, [...good, bad, changed(1, 9)]), { rows: good, error });
  }
  const { error } = await checked(table.constraints, [GOOD, changed(1, 0), changed(0, 0)]);
  assert.match(error ?? "", /^division-by-zero: .* share .* row 2 with m = 0, p.age = 30$/);
});

test("the three checkers agree on random rows and constraints", async () => {
  const faults = [
    changed(0, null),
    changed(1, null),
    changed(0, 0),
    changed(1, 0),
    changed(2, "abc"),
    changed(2, null),
    changed(3, ["ab"]),
    changed(4, null),
    changed(4, [null]),
    [null, null, "long", null, null],
  ];
  const row = fc.oneof(
    { arbitrary: fc.constant(GOOD), weight: 30 },
    { arbitrary: fc.constantFrom(...faults), weight: 1 },
  );
  const constraints = fc.oneof(
    fc.shuffledSubarray([...table.constraints]),
    fc.shuffledSubarray(table.constraints.filter(isTopLevelNotNull)),
  );
  const rows = fc.array(row, { maxLength: 100, size: "max" });
  const agree = fc.asyncProperty(constraints, rows, fc.integer({ min: 1, max: 100 }), async (...given) => {
    await checked(...given);
  });
  await fc.assert(agree, { seed: 4, numRuns: 150 });
});

test.run();
