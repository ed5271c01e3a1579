/** The three checkers. Each gives the rows ahead of the first violation by (row, constraint position), then throws. */
import { sliceBatch } from "../../columnar/gather.ts";
import { firstNull } from "../../columnar/validity.ts";
import { rowsOf } from "../../columnar/values.ts";
import type { Batch } from "../../columnar/vector.ts";
import { RowlessError } from "../../common/errors.ts";
import type { Column } from "../../expr/expr.ts";
import type { ColumnarCheck, ColumnarNotNullCheck, RowInvariantCheck } from "../../plan/operators.ts";
import type { Constraint } from "../../plan/tables.ts";
import { outputOf } from "../../plan/tree.ts";
import type { Batches, Execution, Rows } from "../execution.ts";
import { compilePredicate, compileVector } from "../expr/index.ts";
import { longestSuccess, mapRows } from "../streams.ts";
import { compileViolationFinder } from "./first-violation.ts";
import { firstOverlong } from "./length.ts";

/** How many rows at the start of a batch meet a constraint. It throws if evaluating it does. */
type Finder = (batch: Batch) => number;

function finderOf(constraint: Constraint, columns: readonly Column[], execution: Execution): Finder {
  if (constraint.kind === "Check") {
    const passing = compilePredicate(constraint.expr, columns, execution);
    return (batch) => {
      const rows = passing(batch);
      const gap = rows?.findIndex((row, i) => row !== i) ?? -1;
      return gap === -1 ? (rows ?? batch).length : gap;
    };
  }
  const read = compileVector(constraint.expr, columns, execution);
  if (constraint.kind === "Length") return (batch) => firstOverlong(read(batch), constraint.type, 0, batch.length);
  return (batch) => {
    const row = firstNull(read(batch).validity, batch.length);
    return row === -1 ? batch.length : row;
  };
}

const headOf = (batch: Batch, count: number): Batch => (count === batch.length ? batch : sliceBatch(batch, 0, count));

export async function* checkBatches(
  { input, constraints }: ColumnarNotNullCheck | ColumnarCheck,
  execution: Execution,
): Batches {
  const columns = outputOf(input);
  const finders = constraints.map((constraint) => finderOf(constraint, columns, execution));
  let seen = 0;
  for await (const batch of execution.batches(input)) {
    let good = batch.length;
    let unevaluated: RowlessError | undefined;
    for (let i = 0; i < finders.length && good > 0; i++) {
      const { result, failure } = longestSuccess(good, (count) => finders[i](headOf(batch, count)));
      good = result ?? 0;
      unevaluated = failure ?? unevaluated;
    }
    if (good > 0) yield headOf(batch, good);
    seen += good;
    if (good === batch.length) continue;
    compileViolationFinder(constraints, columns, execution)(rowsOf(sliceBatch(batch, good, good + 1))[0], seen + 1);
    throw unevaluated ?? new RowlessError("internal", `the checkers disagree on row ${seen + 1}`);
  }
}

export function checkRows({ input, constraints }: RowInvariantCheck, execution: Execution): Rows {
  const checkRow = compileViolationFinder(constraints, outputOf(input), execution);
  let seen = 0;
  return mapRows(execution.rows(input), (row) => {
    checkRow(row, ++seen);
    return row;
  });
}
