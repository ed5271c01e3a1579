/** The number of distinct values that some columns are expected to have together in an operator's rows. */

import { partition } from "../../common/lists.ts";
import { memoized } from "../../common/memoized.ts";
import type { Column, Expr } from "../../expr/expr.ts";
import { and, conjunctsOf } from "../../expr/expr.ts";
import { columnsIn } from "../../expr/tree.ts";
import type { CteScan, Plan, Scan } from "../../plan/operators.ts";
import { inputsOf, outputOf } from "../../plan/tree.ts";
import { type OriginOf, selectivityOf } from "./selectivity.ts";

export interface Estimates {
  rowsOf(node: Plan): number;
  readonly originOf: OriginOf;
  queryOf(cte: string): Plan | undefined;
}

/** Where statistics bound nothing, a column is taken to have as many values as the square root of its table's rows. */
function storedDistinct(column: Column, scan: Scan, { originOf }: Estimates): number {
  const origin = originOf(column);
  if (!origin) return Number.NaN;
  const all = origin.isCounted ? origin.distinct : Math.sqrt(origin.tableRows);
  const isOwn = (term: Expr): boolean => columnsIn(term).every(({ id }) => id === column.id);
  const own = scan.refine ? conjunctsOf(scan.refine).filter(isOwn) : [];
  return own.length > 0 ? Math.max(1, all * selectivityOf(and(own), originOf)) : all;
}

/** Without it, queries that each read the one before twice would take exponential time. */
const countsOfCte = memoized((_: CteScan) => new Map<string, number>());

function beforeCap(columns: readonly Column[], node: Plan, estimates: Estimates): number {
  const within = (input: Plan, exprs: readonly Expr[]): number => distinctOf(exprs, input, estimates);
  const atSamePlaces = (input: Plan): number => {
    const own = outputOf(node);
    return within(
      input,
      columns.flatMap(({ id }) => outputOf(input)[own.findIndex((each) => each.id === id)] ?? []),
    );
  };
  switch (node.kind) {
    case "Scan":
      return columns.reduce((product, column) => product * storedDistinct(column, node, estimates), 1);
    case "Project":
    case "Aggregate":
    case "GroupingSets": {
      const items = node.kind === "Project" ? node.items : node.groups;
      const exprs = columns.flatMap(({ id }) => items.find(({ column }) => column.id === id)?.expr ?? []);
      return exprs.length < columns.length ? Infinity : within(node.input, exprs);
    }
    case "Join": {
      const [left, right] = partition(columns, ({ id }) => outputOf(node.left).some((each) => each.id === id));
      return within(node.left, left) * within(node.right, right);
    }
    case "Union":
      return node.inputs.reduce((sum, input) => sum + atSamePlaces(input), 0);
    case "CteScan": {
      const query = estimates.queryOf(node.name);
      if (!query) return Infinity;
      const known = countsOfCte(node);
      const key = columns.map(({ id }) => id).join();
      if (!known.has(key)) known.set(key, atSamePlaces(query));
      return known.get(key) as number;
    }
    default: {
      const input = inputsOf(node).at(0);
      const isPassedOn = input && columns.every(({ id }) => outputOf(input).some((each) => each.id === id));
      return isPassedOn ? within(input, columns) : Infinity;
    }
  }
}

/** Columns are taken to be independent, but no operator on their way up has more values of them than it has rows. */
export function distinctOf(keys: readonly Expr[], node: Plan, estimates: Estimates): number {
  const columns = [...new Map(keys.flatMap((key) => columnsIn(key)).map((column) => [column.id, column])).values()];
  if (columns.length === 0) return 1;
  const rows = estimates.rowsOf(node);
  const count = beforeCap(columns, node, estimates);
  return count < rows ? count : rows;
}
