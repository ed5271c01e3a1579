import { partition } from "../common/lists.ts";
import type { Column, Expr } from "../expr/expr.ts";
import { FALSE, literal, onlyIf, TRUE, twinOf } from "../expr/expr.ts";
import { BOOLEAN, INT } from "../expr/types.ts";
import { copyPlan } from "./copy.ts";
import type { Aggregation } from "./operators.ts";
import { aggregate, type GroupingSets, join, type Plan, passOn, project, union, values } from "./operators.ts";
import { selectColumns } from "./select.ts";
import { outputOf } from "./tree.ts";

/**
 * The same rows from plain aggregates. Each input row is repeated for each set, with NULL for the keys outside it. An
 * empty set gives a row even from no input, so those sets read a copy of the input.
 */
export function withoutGroupingSets(node: GroupingSets): Plan {
  const { input, groups, sets, aggregations } = node;
  const [totals, keyed] = partition([...sets.keys()], (position) => sets[position].length === 0);
  const numbers = (positions: readonly number[], column: Column): Plan =>
    values(
      [column],
      positions.map((position) => [literal(position, INT)]),
    );
  const calls = (): Aggregation[] => aggregations.map((item) => ({ ...item, column: twinOf(item.column) }));
  const branches: Plan[] = [];
  if (keyed.length > 0) {
    const set = twinOf(node.setColumn);
    const keys = groups.map(({ column, expr }, group) => {
      const having = keyed.filter((position) => sets[position].includes(group));
      const hasKey: Expr =
        having.length === 0 ? FALSE : { kind: "InList", type: BOOLEAN, operand: set, values: having, hasNull: false };
      return { column: twinOf(column), expr: onlyIf(having.length === keyed.length ? TRUE : hasKey, expr) };
    });
    const results = calls();
    const grouped = aggregate(join("inner", input, numbers(keyed, set), TRUE), [...keys, passOn(set)], results);
    branches.push(selectColumns(grouped, [...keys, ...results].map(({ column }) => column).concat(set)));
  }
  if (totals.length > 0) {
    const set = twinOf(node.setColumn);
    const total = join("inner", copyPlan(aggregate(input, [], calls())), numbers(totals, set), TRUE);
    const nulls = groups.map(({ column }) => ({ column: twinOf(column), expr: literal(null, column.type) }));
    branches.push(project(total, [...nulls, ...outputOf(total).map(passOn)]));
  }
  return branches.length === 0 ? values(outputOf(node), []) : union(outputOf(node), branches);
}
