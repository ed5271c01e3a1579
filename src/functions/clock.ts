/**
 * `now()` and its like. In a plan each is a parameter whose value the session supplies, so it is fixed for one run of a
 * statement, no rule folds it, and a prepared statement reads the clock at every run.
 */
import type { Parameter } from "../expr/expr.ts";
import { DATE, type DataType, TIMESTAMP, type Value } from "../expr/types.ts";
import { MICROSECONDS_IN } from "./calendar.ts";

export const CLOCK_FUNCTIONS: ReadonlyMap<string, DataType> = new Map([
  ["now", TIMESTAMP],
  ["current_timestamp", TIMESTAMP],
  ["localtimestamp", { ...TIMESTAMP, zoned: false }],
  ["current_date", DATE],
  ["curdate", DATE],
]);

/** Its name is its text, such as `now()`. */
export const clockParameter = (name: string, type: DataType): Parameter => ({
  kind: "Parameter",
  type,
  name: `${name}()`,
  isClock: true,
});

export function clockValue({ type }: Parameter, epochMilliseconds: number): Value {
  const microseconds = BigInt(epochMilliseconds) * MICROSECONDS_IN.millisecond;
  return type.kind === "date" ? Number(microseconds / MICROSECONDS_IN.day) : microseconds;
}
