/** Functions on dates and timestamps, in UTC. */

import type { Call } from "../../expr/expr.ts";
import {
  BIGINT,
  DATE,
  type DataType,
  decimalType,
  INT,
  STRING,
  TIMESTAMP,
  type TimestampType,
} from "../../expr/types.ts";
import type { IntervalUnit } from "../calendar.ts";
import {
  addMonths,
  addToTimestamp,
  civilOf,
  dateOf,
  daysOf,
  fitsDate,
  fitTimestamp,
  splitTimestamp,
  ticksPerDay,
  ticksPerSecond,
  weekdayOf,
} from "../calendar.ts";
import { canPass } from "../coercion.ts";
import { always, badArgument, define, literalValue, overflow, type SqlFunction, typed } from "../function.ts";
import type { FunctionName } from "../names.ts";
import { divideFloor } from "../numbers.ts";

const dayOfYear = (days: number): number => days - daysOf(civilOf(days).year, 1, 1) + 1;

/** An ISO week belongs to the year of its Thursday. */
const weekOfYear = (days: number): number => Math.ceil(dayOfYear(days - weekdayOf(days) + 3) / 7);

const datePart = (name: FunctionName, part: (days: number) => number, aliases?: readonly string[]): SqlFunction =>
  define({ name, aliases, ...typed([DATE], INT), kernel: () => (args) => part(args[0] as number) });

/** A timestamp keeps its own unit. */
const asTimestamp = (type: DataType): DataType | undefined =>
  type.kind === "timestamp" ? type : canPass(type, TIMESTAMP) ? TIMESTAMP : undefined;

const timePart = (name: FunctionName, part: (secondOfDay: number) => number): SqlFunction =>
  define({
    name,
    takes: "(TIMESTAMP)",
    signature: (args) => {
      const type = args.length === 1 ? asTimestamp(args[0].type) : undefined;
      return type && { parameters: [type], returns: INT };
    },
    kernel: (call) => (args) => part(splitTimestamp(args[0] as bigint, call.args[0].type as TimestampType).second),
  });

const onDays = (
  name: FunctionName,
  second: DataType,
  returns: DataType,
  compute: (a: number, b: number) => number,
): SqlFunction =>
  define({
    name,
    ...typed([DATE, second], returns),
    canFail: ({ args }) => literalValue(args[1]) !== 0,
    kernel: (call) => (args: readonly number[]) => {
      const result = compute(args[0], args[1]);
      return fitsDate(result) ? result : overflow(call);
    },
  });

/** `timestamp + n * INTERVAL 1 unit`. No type holds an interval, so the binder makes these calls of the operator. */
const plusInterval = (unit: IntervalUnit, amountType: DataType): SqlFunction =>
  define({
    name: `+ ${unit}`,
    takes: "a timestamp and a whole number",
    signature: (args) => {
      const type = args.length === 2 && canPass(args[1].type, amountType) ? asTimestamp(args[0].type) : undefined;
      return type && { parameters: [type, amountType], returns: type };
    },
    canFail: always,
    kernel:
      (call) =>
      ([ticks, amount]: readonly bigint[]) =>
        fitTimestamp(addToTimestamp(ticks, call.type as TimestampType, BigInt(amount), unit)) ?? overflow(call),
  });

/** The unit of the interval that a call adds to a timestamp, if it is such a call. */
export const intervalUnitOf = ({ name }: Pick<Call, "name">): IntervalUnit | undefined =>
  name === "+ month" ? "month" : name === "+ microsecond" ? "microsecond" : undefined;

type Truncation = (ticks: bigint, type: TimestampType) => bigint;

const toDay =
  (first: (days: number) => number): Truncation =>
  (ticks, type) =>
    BigInt(first(splitTimestamp(ticks, type).days)) * ticksPerDay(type);

const toMonths = (months: number): Truncation =>
  toDay((days) => {
    const { year, month } = civilOf(days);
    return daysOf(year, month - ((month - 1) % months), 1);
  });

const toMicroseconds =
  (microseconds: bigint): Truncation =>
  (ticks, type) => {
    const step = (microseconds * ticksPerSecond(type)) / 1_000_000n;
    return divideFloor(ticks, step) * step;
  };

const TRUNCATIONS = {
  year: toMonths(12),
  quarter: toMonths(3),
  month: toMonths(1),
  week: toDay((days) => days - weekdayOf(days)),
  day: toDay((days) => days),
  hour: toMicroseconds(3_600_000_000n),
  minute: toMicroseconds(60_000_000n),
  second: toMicroseconds(1_000_000n),
  millisecond: toMicroseconds(1000n),
  microsecond: toMicroseconds(1n),
};

type TruncationUnit = keyof typeof TRUNCATIONS;

const UNIT_ALIASES = new Map(Object.entries({ yyyy: "year", yy: "year", mon: "month", mm: "month", dd: "day" }));

/** The unit that a name stands for in `date_trunc`, if any. */
export function truncationUnitOf(name: string): TruncationUnit | undefined {
  const unit = UNIT_ALIASES.get(name.toLowerCase()) ?? name.toLowerCase();
  return Object.hasOwn(TRUNCATIONS, unit) ? (unit as TruncationUnit) : undefined;
}

function truncate(call: Call, name: string, ticks: bigint): bigint | null {
  const unit = truncationUnitOf(name);
  return unit ? (fitTimestamp(TRUNCATIONS[unit](ticks, call.type as TimestampType)) ?? overflow(call)) : null;
}

const MINUTE = 60_000_000n;

export const DATES: readonly SqlFunction[] = [
  datePart("year", (days) => civilOf(days).year),
  datePart("quarter", (days) => Math.ceil(civilOf(days).month / 3)),
  datePart("month", (days) => civilOf(days).month),
  datePart("day", (days) => civilOf(days).day, ["dayofmonth"]),
  datePart("dayofweek", (days) => weekdayOf(days + 1) + 1),
  datePart("dayofyear", dayOfYear),
  datePart("weekofyear", weekOfYear),
  timePart("hour", (second) => Math.floor(second / 3600)),
  timePart("minute", (second) => Math.floor(second / 60) % 60),
  timePart("second", (second) => second % 60),
  // The binder turns each other field into its own function. Unlike `second`, this one keeps the fraction.
  define({
    name: "date_part",
    takes: "a field's name as a literal, and a date or a timestamp",
    signature: (args) =>
      args.length === 2 && literalValue(args[0]) === "second" && canPass(args[1].type, TIMESTAMP)
        ? { parameters: [STRING, TIMESTAMP], returns: decimalType(8, 6) }
        : undefined,
    kernel: () => (args) => (((args[1] as bigint) % MINUTE) + MINUTE) % MINUTE,
  }),
  onDays("date_add", INT, DATE, (days, more) => days + more),
  onDays("date_sub", INT, DATE, (days, fewer) => days - fewer),
  onDays("datediff", DATE, INT, (end, start) => end - start),
  onDays("add_months", INT, DATE, addMonths),
  plusInterval("month", INT),
  plusInterval("microsecond", BIGINT),
  define({
    name: "date_trunc",
    takes: "(STRING, TIMESTAMP)",
    signature: (args) => {
      const type = args.length === 2 && canPass(args[0].type, STRING) ? asTimestamp(args[1].type) : undefined;
      return type && { parameters: [STRING, type], returns: type };
    },
    total: false,
    canFail: always,
    kernel: (call) => (args) => truncate(call, args[0] as string, args[1] as bigint),
  }),
  define({
    name: "make_date",
    ...typed([INT, INT, INT], DATE),
    canFail: always,
    kernel: () => (args: readonly number[]) =>
      dateOf(args[0], args[1], args[2]) ?? badArgument(`make_date(${args.join(", ")}) is not a date`),
  }),
];
