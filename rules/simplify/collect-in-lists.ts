import { and, conjunctsOf, literal } from "../../src/expr/expr.ts";
import { BOOLEAN, isFloating, STRING } from "../../src/expr/types.ts";
import { call } from "../../src/optimizer/builders.ts";
import { OPERATORS_WITH_EXPRS } from "../../src/plan/operator-table.ts";
import { type Column, defineRule, type Expr, mapExprs, or, transformExpr, type Value } from "../../src/rules.ts";

/** The fewest values worth an `IN` list: two comparisons are as quick as one lookup. */
const MIN_LIST_LENGTH = 3;

/** A shorter list of rows is as quick to test term by term, and says more to the other rules. */
const MIN_LISTED_ROWS = 32;

/**
 * x = 1 OR x = 2 OR x = 3  →  x IN (1, 2, 3)
 *
 * One lookup replaces a chain of comparisons. The list stands where the first of them stood: at the last one's place it
 * would stop guarding the cast in `s = '*' OR CAST(s AS INT) > 0 OR s = '?' OR s = '-'`. A filter on a long list
 * of rows, as `(x, y) IN ((1, 2), …)` is, becomes a list of structs.
 */
export const collectInLists = defineRule({
  name: "collect-in-lists",
  summary: "Turn a chain of equalities on one column into an IN list.",
  phase: "simplify",
  on: OPERATORS_WITH_EXPRS,
  onExprs: ["Or"],
  ignoresInputs: true,
  apply: (node) =>
    mapExprs(node, (expr) => transformExpr(node.kind === "Filter" ? withListedRows(expr) : expr, collect)),
});

function asEquality(term: Expr): { column: Column; value: Value } | undefined {
  if (term.kind !== "Compare" || term.op !== "=") return undefined;
  const [column, constant] = term.left.kind === "Column" ? [term.left, term.right] : [term.right, term.left];
  const fits = column.kind === "Column" && constant.kind === "Literal" && typeof constant.value !== "object";
  return fits ? { column, value: constant.value } : undefined;
}

const listOf = (operand: Expr, values: Value[]): Expr => ({
  kind: "InList",
  type: BOOLEAN,
  operand,
  values,
  hasNull: false,
});

/** Where a field is NULL the list of structs is false, and not NULL. The list of each column lets a scan skip rows. */
function asListedRows(term: Expr): Expr[] | undefined {
  if (term.kind !== "Or" || term.terms.length < MIN_LISTED_ROWS) return undefined;
  const rows = term.terms.map((row) => conjunctsOf(row).map(asEquality));
  const columns = rows[0].flatMap((cell) => (cell && !isFloating(cell.column.type) ? cell.column : []));
  const fits = (row: (typeof rows)[0]): boolean =>
    row.length === columns.length && row.every((cell, i) => cell?.column.id === columns[i].id);
  if (columns.length < 2 || !rows.every(fits)) return undefined;
  const values = rows.map((row) => row.map((cell) => cell?.value as Value));
  const struct = call("named_struct", ...columns.flatMap((column, i) => [literal(`c${i}`, STRING), column]));
  return [
    ...columns.map((column, i) => listOf(column, [...new Set(values.map((row) => row[i]))])),
    listOf(struct, values),
  ];
}

function withListedRows(predicate: Expr): Expr {
  const terms = conjunctsOf(predicate);
  const listed = terms.flatMap((term) => asListedRows(term) ?? term);
  return listed.length === terms.length ? predicate : and(listed);
}

function collect(expr: Expr): Expr {
  if (expr.kind !== "Or" || expr.terms.length < MIN_LIST_LENGTH) return expr;
  const equalities = expr.terms.map(asEquality);
  const lists = new Map<number, { first: number; values: Value[] }>();
  for (const [i, equality] of equalities.entries()) {
    if (!equality) continue;
    const list = lists.get(equality.column.id) ?? { first: i, values: [] };
    list.values.push(equality.value);
    lists.set(equality.column.id, list);
  }
  const terms = expr.terms.flatMap((term, i): Expr[] => {
    const operand = equalities[i]?.column;
    const list = operand && lists.get(operand.id);
    if (!list || list.values.length < MIN_LIST_LENGTH) return [term];
    return list.first === i ? [listOf(operand, list.values)] : [];
  });
  return terms.length === expr.terms.length ? expr : or(terms);
}
