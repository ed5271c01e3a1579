/** Text as values, as `CAST(string AS …)` reads them. Each reader gives undefined for text that is not of its type. */
import type { TimestampType } from "../expr/types.ts";
import { dateOf, fitTimestamp, fractionDigits, ticksPerSecond } from "./calendar.ts";
import { parseDecimal } from "./numbers.ts";

/** Spaces and ASCII control characters. `String.trim` would take a no-break space too. */
export function trimBlanks(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && text.charCodeAt(start) <= 32) start++;
  while (end > start && text.charCodeAt(end - 1) <= 32) end--;
  return text.slice(start, end);
}

export function parseBoolean(text: string): boolean | undefined {
  if (/^(?:t|true|y|yes|1)$/i.test(text)) return true;
  return /^(?:f|false|n|no|0)$/i.test(text) ? false : undefined;
}

export const parseInteger = (text: string): bigint | undefined =>
  /^[+-]?\d+$/.test(text) ? parseDecimal(text, 0) : undefined;

export function parseDouble(text: string): number | undefined {
  if (/^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?[df]?$/i.test(text)) return Number.parseFloat(text);
  if (/^[+-]?inf(?:inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  return /^nan$/i.test(text) ? Number.NaN : undefined;
}

const DATE = /^([+-]?\d{4,7})(?:-(\d\d?)(?:-(\d\d?)(?:[ T](.*))?)?)?$/s;
const TIME = /^(\d\d?)(?::(\d\d?)(?::(\d\d?)(?:\.(\d*))?(?: ?(Z|UTC|GMT)?(?:([+-])(\d\d?)(?::?(\d\d))?)?))?)?$/;

function splitDate(text: string): { days: number; time: string | undefined } | undefined {
  const match = DATE.exec(text);
  if (match === null) return undefined;
  const [, year, month = "1", day = "1", time] = match;
  const days = dateOf(Number(year), Number(month), Number(day));
  return days === undefined ? undefined : { days, time };
}

export const parseDate = (text: string): number | undefined => splitDate(text)?.days;

export function parseTimestamp(text: string, type: TimestampType): bigint | undefined {
  const date = splitDate(text);
  const match = date && TIME.exec(date.time ?? "0");
  if (!date || !match) return undefined;
  const [, hours, minutes, seconds, fraction = "", , sign, zoneHours, zoneMinutes] = match;
  const [h, m, s, zh, zm] = [hours, minutes, seconds, zoneHours, zoneMinutes].map((part) => Number(part ?? 0));
  if (h > 23 || m > 59 || s > 59 || zm > 59 || zh * 60 + zm > 18 * 60) return undefined;
  const offset = type.zoned ? (sign === "-" ? -60 : 60) * (zh * 60 + zm) : 0;
  const whole = BigInt(date.days * 86_400 + h * 3600 + m * 60 + s - offset);
  const digits = fractionDigits(type);
  return fitTimestamp(whole * ticksPerSecond(type) + BigInt(fraction.slice(0, digits).padEnd(digits, "0")));
}
