/** rowless's own profile. */
import { userCallIn } from "../../plan/expr-tree.ts";
import type { Plan } from "../../plan/operators.ts";
import { type Layout, type Mode, type Profile, ROWS, transitionGraph } from "./profile.ts";

export const ARROW: Layout = "arrow";

/** More than a plan can have operators, so the fewest transitions win and an operator's own cost only breaks ties. */
const TRANSITION_COST = 1_000_000;

const ON_BATCHES: Mode = { gives: ARROW, takes: [ARROW], cost: 0 };
/** The later inputs are a `Subquery`'s queries, which give batches as every query does. */
const ON_ROWS: Mode = { gives: ROWS, takes: [ROWS, ARROW], cost: 1 };

const BATCHES_ONLY = [ON_BATCHES];
const ROWS_ONLY = [ON_ROWS];
const EITHER = [ON_BATCHES, ON_ROWS];

function modesOf(operator: Plan): readonly Mode[] {
  switch (operator.kind) {
    case "Filter":
      return userCallIn(operator.predicate) ? ROWS_ONLY : EITHER;
    case "Project":
      return operator.items.some((item) => userCallIn(item.expr)) ? ROWS_ONLY : EITHER;
    case "Limit":
    case "Subquery":
      return EITHER;
    case "RowInvariantCheck":
      return ROWS_ONLY;
    default:
      return BATCHES_ONLY;
  }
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
