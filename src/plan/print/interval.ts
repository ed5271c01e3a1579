import { type IntervalUnit, MICROSECONDS_IN } from "../../functions/calendar.ts";

/** An interval in the longest unit that divides it. Spark reads the same text. */
export function printInterval(amount: bigint, unit: IntervalUnit): string {
  if (unit === "month") return `INTERVAL ${amount} MONTH`;
  const [name, length] = Object.entries(MICROSECONDS_IN).find(
    ([name, length]) => name !== "week" && amount % length === 0n,
  ) as [string, bigint];
  return `INTERVAL ${amount / length} ${name.toUpperCase()}`;
}
