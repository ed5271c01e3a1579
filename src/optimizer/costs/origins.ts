/** What is known of the stored column behind a plan's column. */

import { memoized } from "../../common/memoized.ts";
import { and, type Column, type Expr } from "../../expr/expr.ts";
import { isFloating, isInteger } from "../../expr/types.ts";
import type { TableDefinition } from "../../plan/tables.ts";
import { hasFineSteps } from "./sampled-fields.ts";
import { SampledRows } from "./sampled-rows.ts";
import { type Origin, type OriginOf, sampledRowsPassing, selectivityOf } from "./selectivity.ts";
import type { SampledColumn, TableStatistics } from "./statistics.ts";

const originsIn = memoized((_: TableStatistics) => new Map<string, Origin>());

export function storedOrigin({ name, type }: Column, table: TableDefinition, statistics: TableStatistics): Origin {
  let origin = originsIn(statistics).get(name);
  if (!origin) {
    const tableRows = Math.max(1, statistics.rows);
    const field = table.fields.findIndex((each) => each.name === name);
    const { range, nullShare, distinct } = field >= 0 ? statistics.column(field) : {};
    const width = range && !isFloating(type) ? range[1] - range[0] + 1 : Infinity;
    const most = Math.min(type.kind === "boolean" ? 2 : width, distinct ?? Infinity);
    const isCounted = distinct !== undefined || (most < Infinity && !hasFineSteps(type));
    // All origins have the same properties, since a spread that adds one gives each copy a hidden class of its own.
    origin = {
      range,
      nullShare,
      tableRows,
      distinct: Math.min(tableRows, most),
      isCounted,
      width,
      declaredKey: undefined,
      sampled: undefined,
      scan: undefined,
      ownShare: 1,
    };
    originsIn(statistics).set(name, origin);
  }
  const keys = table.keys?.length ? table.keys.filter(({ fields }) => fields.includes(name)) : undefined;
  if (!keys?.length) return origin;
  const isUnique = keys.some(({ fields }) => fields.length === 1);
  return isUnique ? { ...origin, distinct: origin.tableRows, isCounted: true } : { ...origin, declaredKey: keys[0] };
}

/** A conversion, or adding a constant, keeps a column's values apart. Among integers their range is known too. */
export function computedOrigin(expr: Expr, originOf: OriginOf): Origin | undefined {
  const isSum = expr.kind === "Call" && (expr.name === "+" || expr.name === "-") && isInteger(expr.type);
  const added = isSum && expr.args[1].kind === "Literal" ? Number(expr.args[1].value) : undefined;
  const operand = expr.kind === "Cast" ? expr.operand : isSum && added !== undefined ? expr.args[0] : undefined;
  const origin = operand && originOf(operand);
  if (!origin) return undefined;
  if (!isInteger(expr.type) || !isInteger(operand.type))
    return { ...origin, range: undefined, width: Infinity, sampled: undefined, scan: undefined };
  const shift = (isSum && expr.name === "-" ? -1 : 1) * (added ?? 0);
  const range = origin.range && ([origin.range[0] + shift, origin.range[1] + shift] as const);
  return { ...origin, range, sampled: undefined, scan: undefined };
}

const distinctInTable = new WeakMap<SampledColumn, number>();

export function withSample(stored: Origin, sampled: SampledColumn, scan: Origin["scan"]): Origin {
  const { range, nullShare, tableRows, width, declaredKey } = stored;
  let found = distinctInTable.get(sampled);
  if (found === undefined) {
    found = SampledRows.of(sampled.size).distinctOf([sampled], tableRows);
    distinctInTable.set(sampled, found);
  }
  const distinct = Math.min(stored.distinct, found);
  return { range, nullShare, tableRows, distinct, isCounted: true, width, declaredKey, sampled, scan, ownShare: 1 };
}

/**
 * A column's values once the terms that test it alone have passed. Without this, a filter that is copied to both sides
 * of a join's equality would be counted twice.
 */
export function afterOwnTerms(origin: Origin, terms: readonly Expr[], originOf: OriginOf): Origin {
  const { sampled, scan, tableRows } = origin;
  const share = selectivityOf(and(terms), originOf);
  const passing = scan && sampledRowsPassing(terms, scan, originOf);
  const found = sampled && passing ? passing.distinctOf([sampled], tableRows * share) : Infinity;
  return { ...origin, ownShare: share, distinct: Math.max(1, Math.min(origin.distinct * share, found)) };
}
