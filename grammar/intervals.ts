/** The parts of an `INTERVAL` literal as amounts of months and microseconds. */
import { RowlessError } from "../src/common/errors.ts";
import { clip } from "../src/common/source.ts";
import { MICROSECONDS_IN } from "../src/functions/calendar.ts";
import { parseDecimal } from "../src/functions/numbers.ts";
import type { Interval } from "./syntax.ts";

const MONTHS_IN = { year: 12n, month: 1n } as const;

export type TimeUnit = keyof typeof MONTHS_IN | keyof typeof MICROSECONDS_IN;

/** An amount, as it is written, and its unit. */
export type IntervalPart = readonly [amount: string, unit: TimeUnit];

const isUnit = (word: string): word is TimeUnit =>
  Object.hasOwn(MONTHS_IN, word) || Object.hasOwn(MICROSECONDS_IN, word);

/** The unit that a word names, in the singular or the plural. */
export function timeUnitOf(word: string | undefined): TimeUnit | undefined {
  const singular = word?.toLowerCase().replace(/s$/, "") ?? "";
  return isUnit(singular) ? singular : undefined;
}

function invalid(text: string, at: number): never {
  const hint = "write it as INTERVAL '3' DAY, INTERVAL 1 YEAR 2 MONTHS or INTERVAL '1 12:30' DAY TO MINUTE";
  throw new RowlessError("type", `'${clip(text, 40)}' is not a valid interval`, { at, hint });
}

export function intervalOf(parts: readonly IntervalPart[], at: number): Interval {
  let months = 0n;
  let microseconds = 0n;
  let hasTime = false;
  for (const [written, unit] of parts) {
    const amount = written.trim();
    const form = unit === "second" ? /^[+-]?\d{1,19}(\.\d{1,6})?$/ : /^[+-]?\d{1,19}$/;
    if (!form.test(amount)) invalid(`${amount} ${unit}`, at);
    if (unit === "year" || unit === "month") months += BigInt(amount) * MONTHS_IN[unit];
    else {
      microseconds += unit === "second" ? (parseDecimal(amount, 6) as bigint) : BigInt(amount) * MICROSECONDS_IN[unit];
      hasTime ||= MICROSECONDS_IN[unit] < MICROSECONDS_IN.day;
    }
  }
  if (BigInt.asIntN(32, months) !== months || BigInt.asIntN(64, microseconds) !== microseconds)
    throw new RowlessError("type", "the interval is too long", { at });
  return { kind: "Interval", at, months, microseconds, hasTime };
}

/** The parts of `'1 year 2 months'`. */
export function partsInText(text: string, at: number): IntervalPart[] {
  const words = text.trim().split(/\s+/);
  const parts: IntervalPart[] = [];
  for (let i = 0; i < words.length; i += 2) parts.push([words[i], timeUnitOf(words[i + 1]) ?? invalid(text, at)]);
  return parts;
}

/** Each field of a `DAY TO SECOND` or a `YEAR TO MONTH`, and the bound that it stays under unless it comes first. */
const FIELD_RUNS: readonly (readonly (readonly [TimeUnit, number])[])[] = [
  [
    ["year", 0],
    ["month", 12],
  ],
  [
    ["day", 0],
    ["hour", 24],
    ["minute", 60],
    ["second", 60],
  ],
];

/** The parts of `'-1 12:30' DAY TO MINUTE`, whose sign is that of every field. */
export function partsInFields(text: string, from: TimeUnit, to: TimeUnit, at: number): IntervalPart[] {
  const run = FIELD_RUNS.find((fields) => fields.some(([unit]) => unit === from)) ?? [];
  const units = run.map(([unit]) => unit);
  const fields = run.slice(units.indexOf(from), units.indexOf(to) + 1);
  const [, sign, unsigned] = /^([+-]?)(.*)$/s.exec(text.trim()) as RegExpExecArray;
  const amounts = unsigned.split(from === "year" ? "-" : /[ :]/);
  const fits = (amount: string, i: number): boolean => /^\d/.test(amount) && (i === 0 || Number(amount) < fields[i][1]);
  if (amounts.length !== fields.length || !amounts.every(fits)) invalid(text, at);
  return amounts.map((amount, i) => [sign + amount, fields[i][0]]);
}
