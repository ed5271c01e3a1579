/**
 * Decimal arithmetic in 64 bits, where the bounds of the files being read prove that it fits. A product of two
 * `DECIMAL(15, 2)` has 31 digits by its type, and DuckDB computes and sums such values several times more slowly.
 */

import type { Column, Expr } from "../../expr/expr.ts";
import { distinctColumnsIn, mapOperands, operandsOf } from "../../expr/tree.ts";
import { decimalType, isInteger } from "../../expr/types.ts";
import { abs, pow10, rangeOf, scaleOf } from "../../functions/numbers.ts";
import { failsByItself } from "../../plan/analysis/properties.ts";
import type { Aggregation, Plan } from "../../plan/operators.ts";
import { inputsOf, operatorsOf, outputIdsOf, transformPlan } from "../../plan/tree.ts";
import { fieldOf } from "../../runtime/scan/reader.ts";
import type { Inputs } from "../backend.ts";
import { SHORT_DIGITS } from "./sql/decimals.ts";

/** By column id, a number that no unscaled value exceeds in size. */
type Magnitudes = ReadonlyMap<number, bigint>;

/** The footers of a table with more files are not read, since the scan may skip most of them. */
const MAX_OPENED = 256;

const greater = (a: bigint, b: bigint): bigint => (a > b ? a : b);

const isLong = ({ type }: Expr): boolean => type.kind === "decimal" && type.precision > SHORT_DIGITS;

/** Undefined unless the expression is made of sums, products and casts that are exact, and all fit in 64 bits. */
function magnitudeOf(expr: Expr, known: Magnitudes): bigint | undefined {
  if (expr.type.kind !== "decimal" && !isInteger(expr.type)) return undefined;
  if (expr.kind === "Column") return isLong(expr) ? undefined : (known.get(expr.id) ?? rangeOf(expr.type)[1] + 1n);
  if (expr.kind === "Literal") return isLong(expr) ? undefined : abs(BigInt((expr.value ?? 0) as bigint));
  const operator = expr.kind === "Call" ? expr.name : expr.kind;
  const scale = scaleOf(expr.type);
  if (expr.type.kind !== "decimal" || scale >= SHORT_DIGITS || !["+", "-", "*", "Cast"].includes(operator))
    return undefined;
  if (operator === "Cast" && failsByItself(expr)) return undefined;
  let total = operator === "*" ? 1n : 0n;
  let productScale = 0;
  for (const operand of operandsOf(expr)) {
    const [magnitude, own] = [magnitudeOf(operand, known), scaleOf(operand.type)];
    if (magnitude === undefined || own > scale) return undefined;
    total = operator === "*" ? total * magnitude : total + magnitude * pow10(scale - own);
    productScale += own;
  }
  return total < pow10(SHORT_DIGITS) && (operator !== "*" || productScale === scale) ? total : undefined;
}

const shortened = (expr: Expr): Expr =>
  isLong(expr)
    ? ({ ...mapOperands(expr, shortened), type: decimalType(SHORT_DIGITS, scaleOf(expr.type)) } as Expr)
    : expr;

async function storedMagnitudeOf(column: Column, node: Plan, inputs: Inputs): Promise<bigint | undefined> {
  if (node.kind !== "Scan") {
    const input = node.kind !== "Union" && inputsOf(node).find((each) => outputIdsOf(each).has(column.id));
    return input ? storedMagnitudeOf(column, input, inputs) : undefined;
  }
  const field = fieldOf(node.table, column);
  const fragments = inputs.snapshots.get(node.table)?.fragments;
  if (field < 0 || !fragments?.every(({ file }) => file) || fragments.length > MAX_OPENED) return undefined;
  let most = 0n;
  for (const fragment of fragments) {
    for (const group of await fragment.rowGroups()) {
      const { min, max, mayHaveValues } = group.bounds(field) ?? {};
      if (mayHaveValues === false) continue;
      if (min === undefined || max === undefined) return undefined;
      most = greater(most, greater(abs(BigInt(min as bigint)), abs(BigInt(max as bigint))));
    }
  }
  return most;
}

/** The plan with short types for the operands of its sums and means. Its results keep their types. */
export async function withShortDecimals(plan: Plan, inputs: Inputs): Promise<Plan> {
  const changed = new Map<Aggregation, Aggregation>();
  for (const node of operatorsOf(plan)) {
    if (node.kind !== "Aggregate") continue;
    const known = new Map<number, bigint>();
    for (const aggregation of node.aggregations) {
      const { name, argument } = aggregation;
      if ((name !== "sum" && name !== "avg") || !argument || !isLong(argument)) continue;
      const columns = distinctColumnsIn([argument]);
      // The least values that columns can have show whether any bounds could do.
      if (magnitudeOf(argument, new Map(columns.map(({ id }) => [id, 0n]))) === undefined) continue;
      for (const column of columns.filter(({ id }) => !known.has(id))) {
        const magnitude = await storedMagnitudeOf(column, node.input, inputs);
        if (magnitude !== undefined) known.set(column.id, magnitude);
      }
      if (magnitudeOf(argument, known) !== undefined)
        changed.set(aggregation, { ...aggregation, argument: shortened(argument) });
    }
  }
  if (changed.size === 0) return plan;
  return transformPlan(plan, (node) =>
    node.kind === "Aggregate" ? { ...node, aggregations: node.aggregations.map((it) => changed.get(it) ?? it) } : node,
  );
}
