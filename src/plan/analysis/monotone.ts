/** Expressions that rise or fall with a distance, such as `1 - cosine_distance(v, :q)`. */

import type { Call, Expr } from "../../expr/expr.ts";
import { isFloating } from "../../expr/types.ts";
import { isDistance } from "../../functions/scalar.ts";
import { type Metric, metricOf } from "../indexes.ts";
import type { SortKey } from "../operators.ts";
import { isConstant } from "./properties.ts";

/** Rounding can give two distances one value, but never reverses them. It is NULL where the distance is. */
export interface Monotone {
  readonly distance: Call;
  readonly rises: boolean;
  /** The bounds of the expression's values. */
  readonly least: number;
  readonly most: number;
}

const RANGES: Readonly<Record<Metric, readonly [number, number]>> = {
  l2: [0, Infinity],
  cosine: [0, 2],
  dot: [-Infinity, Infinity],
};

function mapped({ distance, rises, least, most }: Monotone, keepsOrder: boolean, f: (x: number) => number): Monotone {
  if (keepsOrder) return { distance, rises, least: f(least), most: f(most) };
  return { distance, rises: !rises, least: f(most), most: f(least) };
}

function withNumber(name: string, x: Monotone, c: number, isFirst: boolean): Monotone | undefined {
  if (name === "+") return mapped(x, true, (value) => value + c);
  if (name === "-") return mapped(x, isFirst, (value) => (isFirst ? value - c : c - value));
  if (c === 0) return undefined;
  if (name === "*") return mapped(x, c > 0, (value) => value * c);
  if (name === "/" && isFirst) return mapped(x, c > 0, (value) => value / c);
  if (name === "/") return x.least > 0 || x.most < 0 ? mapped(x, c < 0, (value) => c / value) : undefined;
  if (name !== "power") return undefined;
  if (!isFirst) return c > 0 && c !== 1 ? mapped(x, c > 1, (value) => c ** value) : undefined;
  return x.least > 0 || (x.least === 0 && c > 0) ? mapped(x, c > 0, (value) => value ** c) : undefined;
}

const LOGARITHMS = new Map([
  ["ln", Math.log],
  ["log10", Math.log10],
  ["log2", Math.log2],
]);

function ofOne(name: string, x: Monotone): Monotone | undefined {
  if (name === "negative") return mapped(x, false, (value) => -value);
  if (name === "exp") return mapped(x, true, Math.exp);
  if (name === "sqrt") return x.least >= 0 ? mapped(x, true, Math.sqrt) : undefined;
  const logarithm = LOGARITHMS.get(name);
  return logarithm && x.least > 0 ? mapped(x, true, logarithm) : undefined;
}

export function monotoneOf(expr: Expr): Monotone | undefined {
  if (expr.kind === "Cast" && isFloating(expr.type)) {
    const x = monotoneOf(expr.operand);
    return x && expr.type.kind === "float" ? mapped(x, true, Math.fround) : x;
  }
  if (expr.kind !== "Call" || !isFloating(expr.type)) return undefined;
  if (isDistance(expr)) {
    const [least, most] = RANGES[metricOf(expr)];
    return { distance: expr, rises: true, least, most };
  }
  const [first, second] = expr.args;
  const isFirst = !second || isConstant(second);
  const x = first && expr.args.length <= 2 && (isFirst || isConstant(first)) && monotoneOf(isFirst ? first : second);
  if (!x) return undefined;
  if (!second) return ofOne(expr.name, x);
  const other = isFirst ? second : first;
  const c = other.kind === "Literal" ? other.value : undefined;
  if (typeof c === "number") return Number.isFinite(c) ? withNumber(expr.name, x, c, isFirst) : undefined;
  return undefined;
}

/** The distance by which a key puts the nearest rows first, if it does. */
export function nearestFirstBy({ expr, descending, nullsFirst }: SortKey): Call | undefined {
  const monotone = monotoneOf(expr);
  return monotone && monotone.rises !== descending && !nullsFirst ? monotone.distance : undefined;
}
