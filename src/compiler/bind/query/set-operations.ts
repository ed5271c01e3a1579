/** `UNION`, `INTERSECT` and `EXCEPT`, over inputs whose types already agree. To them NULL is a value like any other. */

import type * as syntax from "../../../../grammar/syntax.ts";
import { and, newColumn, notDistinct } from "../../../expr/expr.ts";
import { INT } from "../../../expr/types.ts";
import type { Plan } from "../../../plan/operators.ts";
import { aggregate, join, passOn, windowOver } from "../../../plan/operators.ts";
import { selectColumns } from "../../../plan/select.ts";
import { outputOf } from "../../../plan/tree.ts";
import { rankingCall } from "../../../plan/windows.ts";

export const distinctRows = (input: Plan): Plan => aggregate(input, outputOf(input).map(passOn), []);

/** Numbers the copies of each row, so that the nth on one side can be paired with the nth on the other. */
const numbered = (input: Plan): Plan =>
  windowOver(input, { partitionBy: outputOf(input), orderBy: [] }, [rankingCall(newColumn("copy", INT), "row_number")]);

export function setOperation({ op, all }: syntax.SetOperation, left: Plan, right: Plan): Plan {
  const kept = all ? numbered(left) : distinctRows(left);
  const tested = all ? numbered(right) : right;
  const others = outputOf(tested);
  const isSame = and(outputOf(kept).map((column, i) => notDistinct(column, others[i])));
  return selectColumns(join(op === "INTERSECT" ? "semi" : "anti", kept, tested, isSame), outputOf(left));
}
