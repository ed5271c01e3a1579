/** `LATERAL VIEW explode(…)`. */

import type * as syntax from "../../../../grammar/syntax.ts";
import { RowlessError } from "../../../common/errors.ts";
import { counted } from "../../../common/source.ts";
import { type Column, compare, type Expr, literal, newColumn } from "../../../expr/expr.ts";
import { INT, isMap } from "../../../expr/types.ts";
import { elementOf } from "../../../functions/coercion.ts";
import type { Explode, Plan } from "../../../plan/operators.ts";
import { extend } from "../../../plan/select.ts";
import { builtIn } from "../expr/calls.ts";
import { convert, misuse, typeError } from "../expr/coercion.ts";
import { bindExpr } from "../expr/index.ts";
import { Scope } from "../scope.ts";
import { contextOver, type QueryContext } from "./context.ts";
import type { BoundRelation } from "./join.ts";

export function explode(input: Plan, array: Expr, name: string, at: number): Explode {
  if (array.type.kind !== "array") throw misuse("explode", "an array or a map", [array], at);
  return { kind: "Explode", input, array, column: newColumn(name, array.type.element) };
}

/** An array with no elements becomes one of a single NULL. */
function orOneNull(array: Column, at: number): Expr {
  const when = compare(">", builtIn("size", [array], at), literal(0, INT));
  return {
    kind: "Case",
    type: array.type,
    operand: null,
    branches: [{ when, result: array }],
    otherwise: literal([null], array.type),
  };
}

/** A map gives two columns, its keys and its values. */
export function bindLateralView(
  { array: written, isOuter, view, names, at }: syntax.LateralView,
  rows: BoundRelation,
  queryContext: QueryContext,
): BoundRelation {
  const given = bindExpr(written, contextOver(rows.plan, rows.scope, "LATERAL VIEW", queryContext));
  const element = isMap(given.type) ? given.type.element : elementOf(given.type);
  if (!element) throw misuse("explode", "an array or a map", [given], written.at);
  const defaults = isMap(given.type) ? ["key", "value"] : ["col"];
  if (names && names.length !== defaults.length)
    throw typeError(
      `this explode gives ${counted(defaults.length, "column")}, but has ${counted(names.length, "name")}`,
      names[0].at,
    );
  if (isOuter && isMap(given.type))
    throw new RowlessError("unsupported", "LATERAL VIEW OUTER of a map is not supported", { at });
  const nameOf = (i: number): string => names?.[i].text ?? defaults[i];
  // A projection computes the array, since only it may hold a subquery or a call of a user's function.
  const expr = isMap(given.type) ? given : convert(given, { kind: "array", element });
  const array = newColumn("array", expr.type);
  for (const { require } of rows.scope.entries) require?.();
  const input = extend(rows.plan, [{ column: array, expr }]);
  const exploded = explode(input, isOuter ? orOneNull(array, at) : array, isMap(given.type) ? "entry" : nameOf(0), at);
  const parts = (isMap(given.type) ? given.type.element.fields : []).map(({ type }, index) => ({
    column: newColumn(nameOf(index), type),
    expr: { kind: "GetField", type, operand: exploded.column, index } satisfies Expr,
  }));
  const columns = parts.length > 0 ? parts.map(({ column }) => column) : [exploded.column];
  const entries = columns.map((column) => ({ column, qualifier: view?.text }));
  return {
    plan: parts.length > 0 ? extend(exploded, parts) : exploded,
    scope: rows.scope.concat(new Scope(entries)),
    star: [...rows.star, ...entries],
  };
}
