/** The table of built-in functions and operators. None of them varies between calls. */
import { RowlessError } from "../../common/errors.ts";
import type { Call, Expr } from "../expr.ts";
import type { Aggregation } from "../operators.ts";
import { BIGINT, type DataType, DOUBLE, decimalType, isInteger, isNumeric } from "../types.ts";
import { isComparable } from "./compare.ts";
import { ARITHMETIC } from "./families/arithmetic.ts";
import { COLLECTIONS, DISTANCES } from "./families/collections.ts";
import { COMPARISONS } from "./families/comparisons.ts";
import { DATES } from "./families/dates.ts";
import { MATH } from "./families/math.ts";
import { STRINGS } from "./families/strings.ts";
import type { SqlFunction } from "./function.ts";
import { asDecimal, MAX_PRECISION } from "./numbers.ts";

export type { SqlFunction };

/** By name, and by each alias. */
export const FUNCTIONS: ReadonlyMap<string, SqlFunction> = new Map(
  [ARITHMETIC, MATH, STRINGS, DATES, COLLECTIONS, COMPARISONS, DISTANCES]
    .flat()
    .flatMap((entry) => [entry.name, ...(entry.aliases ?? [])].map((name) => [name, entry])),
);

export function functionOf({ name }: Pick<Call, "name">): SqlFunction {
  const entry = FUNCTIONS.get(name);
  if (entry === undefined)
    throw new RowlessError("bad-plan", `the plan calls ${name}, which is not a built-in function`);
  return entry;
}

export const isDistance = (expr: Expr): boolean =>
  expr.kind === "Call" && DISTANCES.some(({ name }) => name === expr.name);

/** Undefined if the aggregate does not take such an argument. Only `count` takes none. */
export function aggregationType(name: Aggregation["name"], argument: DataType | null): DataType | undefined {
  if (name === "count") return BIGINT;
  if (argument === null) return undefined;
  if (name === "min" || name === "max") return isComparable(argument) ? argument : undefined;
  if (!isNumeric(argument)) return undefined;
  if (argument.kind !== "decimal" && argument.kind !== "ubigint") {
    return name === "sum" && isInteger(argument) ? BIGINT : DOUBLE;
  }
  const { precision, scale } = asDecimal(argument);
  const [digits, places] = name === "sum" ? [10, 0] : [4, 4];
  return decimalType(Math.min(precision + digits, MAX_PRECISION), Math.min(scale + places, MAX_PRECISION));
}
