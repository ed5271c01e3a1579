import { isLiteral } from "../../src/expr/expr.ts";
import { idsOf } from "../../src/expr/tree.ts";
import { isEmpty } from "../../src/plan/operators.ts";
import {
  assignColumns,
  decline,
  defineRule,
  holdsCheck,
  JOIN_TYPES,
  type Join,
  literal,
  type Outcome,
  outputOf,
  type Plan,
  type Union,
  values,
} from "../../src/rules.ts";

/**
 * Filter FALSE over x  →  Values with no rows
 *
 * Emptiness then climbs the tree. It stops at an aggregate with no groups, since `count(*)` of nothing is a row that
 * holds 0, and a left join with an empty right side still gives its left rows.
 */
export const pruneEmptyPlans = defineRule({
  name: "prune-empty-plans",
  summary: "Replace what can give no rows with an empty plan.",
  phase: "simplify",
  on: [
    "Scan",
    "Filter",
    "Project",
    "Aggregate",
    "Window",
    "GroupTopK",
    "Join",
    "Apply",
    "Sort",
    "Limit",
    "TopK",
    "Union",
    "MaskFilter",
    "FlatKnn",
    "AnnSearch",
    "Take",
  ],
  declines: {
    "global-aggregate": "An aggregate with no groups gives one row even from no input.",
    "holds-check": "The part that would be dropped holds a check, whose violation must still be reported.",
  },
  apply(node) {
    switch (node.kind) {
      case "Scan":
        return node.refine && isLiteral(node.refine, false) ? emptied(node) : node;
      case "Filter":
        return isLiteral(node.predicate, false) || isEmpty(node.input) ? emptied(node) : node;
      case "Limit":
        return node.count === 0 || isEmpty(node.input) ? emptied(node) : node;
      case "TopK":
      case "FlatKnn":
      case "AnnSearch":
        return node.k === 0 || isEmpty(node.input) ? emptied(node) : node;
      case "Aggregate":
        if (!isEmpty(node.input)) return node;
        return node.groups.length > 0
          ? emptied(node)
          : decline("global-aggregate", "an aggregate with no groups gives one row even though its input is empty");
      case "Join":
        return pruneJoin(node);
      case "Union":
        return pruneUnion(node);
      default:
        return isEmpty(node.input) ? emptied(node) : node;
    }
  },
});

const emptied = (node: Plan): Outcome =>
  holdsCheck(node)
    ? decline("holds-check", `${node.kind} gives no rows, but a check beneath it may still find a violation`)
    : values(outputOf(node), []);

function pruneJoin(join: Join): Outcome {
  if (!isEmpty(join.left) && !isEmpty(join.right)) return join;
  const other = isEmpty(join.left) ? "right" : "left";
  if (!JOIN_TYPES[join.type][other].keepsUnmatched || isEmpty(join[other])) return emptied(join);
  const kept = idsOf(outputOf(join[other]));
  const exprs = outputOf(join).map((column) => (kept.has(column.id) ? column : literal(null, column.type)));
  return assignColumns(join[other], outputOf(join), exprs);
}

function pruneUnion(union: Union): Outcome {
  if (!union.inputs.some(isEmpty)) return union;
  const inputs = union.inputs.filter((input) => !isEmpty(input));
  return inputs.length === 0 ? emptied(union) : { ...union, inputs };
}
