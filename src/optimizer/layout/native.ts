/** rowless's own profile. */

import { userCallIn } from "../../expr/tree.ts";
import { traitsOf } from "../../plan/operator-table.ts";
import type { Plan } from "../../plan/operators.ts";
import { exprsOf } from "../../plan/tree.ts";
import { type Layout, type Mode, type Profile, ROWS, transitionGraph } from "./profile.ts";

const ARROW: Layout = "arrow";

/** More than a plan can have operators, so the fewest transitions win and an operator's own cost only breaks ties. */
const TRANSITION_COST = 1_000_000;

const ON_BATCHES: Mode = { gives: ARROW, takes: [ARROW], cost: 0 };
/** The later inputs are a `Subquery`'s queries, which give batches as every query does. */
const ON_ROWS: Mode = { gives: ROWS, takes: [ROWS, ARROW], cost: 1 };

const BATCHES_ONLY = [ON_BATCHES];
const ROWS_ONLY = [ON_ROWS];
const EITHER = [ON_BATCHES, ON_ROWS];

function modesOf(operator: Plan): readonly Mode[] {
  const { layouts, callsUserFunctions } = traitsOf(operator);
  if (layouts === "batches") return BATCHES_ONLY;
  return layouts === "rows" || (callsUserFunctions && exprsOf(operator).some(userCallIn)) ? ROWS_ONLY : EITHER;
}

export const NATIVE: Profile = {
  name: "rowless",
  graph: transitionGraph([
    { name: "ColumnarToRow", from: ARROW, to: ROWS, cost: TRANSITION_COST },
    { name: "RowToColumnar", from: ROWS, to: ARROW, cost: TRANSITION_COST },
  ]),
  root: ARROW,
  printed: false,
  modesOf,
  newTransition: ({ to }, input) => ({ kind: to === ROWS ? "ColumnarToRow" : "RowToColumnar", input }),
};
