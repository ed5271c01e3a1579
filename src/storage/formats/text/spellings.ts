/** The ways in which people write numbers, dates and times, each turned into the text that `CAST` reads. */

import { RowlessError } from "../../../common/errors.ts";
import { printable } from "../../../common/source.ts";

export type DecimalMark = "." | ",";

export const MISSING = /^(?:#?N\/A|<?NA>?|NULL|\\N|)$/i;
export const NOT_FINITE = /^(?:nan|[+-]?inf(?:inity)?)$/i;
/** A double as programs print it. With four decimals or more, its point cannot separate thousands. */
export const LONG_FRACTION = /^-?(?:0|[1-9]\d{0,20})\.\d{4,30}$/;

const numberPattern = (mark: string, group: string): RegExp =>
  new RegExp(
    `^([-+\u2212]?)(0|[1-9]\\d*|[1-9]\\d{0,2}([${group} '\u2019\u00a0\u202f])\\d{3}(?:\\3\\d{3})*|[1-9]\\d?(?:${group}\\d\\d)+${group}\\d{3}|(?=${mark}))(?:${mark}(\\d+))?([eE][+-]?\\d{1,3})?$`,
  );
const NUMBERS = { ".": numberPattern("\\.", ","), ",": numberPattern(",", "\\.") };

/** A number without its thousands separators, and with a decimal point. */
export function plainNumber(cell: string, mark: DecimalMark): string | undefined {
  const match = NUMBERS[mark].exec(cell);
  if (!match) return undefined;
  const [, sign, whole, group, fraction, exponent = ""] = match;
  // With a plus, an integer may be a telephone number. `1234E5` is more often an identifier than a number.
  if (sign === "+" && !fraction) return undefined;
  if (exponent && !/[+-]/.test(exponent) && (whole.length > 1 || !fraction)) return undefined;
  // In `1.234e-05` the point separates no thousands.
  if (exponent && group && !fraction) return undefined;
  return `${sign && sign !== "+" ? "-" : ""}${whole.replace(/\D/g, "") || "0"}${fraction ? `.${fraction}` : ""}${exponent}`;
}

const MONTHS = "january february march april may june july august september october november december".split(" ");

const monthOf = (text: string): number =>
  Number(text) || MONTHS.findIndex((name) => text.length >= 3 && name.startsWith(text.toLowerCase())) + 1;

type DateParts = Partial<Record<"y" | "M" | "d" | "H" | "m" | "s" | "S" | "a" | "X", string>>;

function isoOf({ y = "1970", M = "1", d = "1", H, m = "0", s = "0", S, a, X = "" }: DateParts): string | undefined {
  const day = `${y.length === 2 ? `20${y}` : y}-${monthOf(M)}-${d}`;
  if (H === undefined) return day;
  // A timestamp keeps microseconds.
  if ((a && Number(H) > 12) || (S && /[1-9]/.test(S.slice(6)))) return undefined;
  const hour = a ? (Number(H) % 12) + (/p/i.test(a) ? 12 : 0) : H;
  return `${day} ${hour}:${m}:${s}${S ? `.${S}` : ""}${X.toUpperCase()}`;
}

const ZONE = String.raw`(?<X>Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?)`;
const TIME = String.raw`(?:(?:T|,? )(?<H>\d\d?):(?<m>\d\d)(?::(?<s>\d\d)(?:[.,](?<S>\d{1,9}))?)?(?:\s?(?<a>[AP]M))?(?: ?${ZONE})?)?$`;
const WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?";
const [YEAR_LAST, ...UNAMBIGUOUS] = [
  String.raw`(?<d>\d\d?)(?<mark>[-/.]) ?(?<M>\d\d?)\k<mark> ?(?<y>\d{4})`,
  String.raw`(?<y>\d{4})(?<mark>[-/.])(?<M>\d\d?)\k<mark>(?<d>\d\d?)`,
  String.raw`${WEEKDAY}(?<d>\d\d?)(?:st|nd|rd|th|\.)?[- /](?<M>[a-z]{3,9})\.?,?[- /](?<y>\d{4})`,
  String.raw`${WEEKDAY}(?<M>[a-z]{3,9})\.? (?<d>\d\d?)(?:st|nd|rd|th)?,? (?<y>\d{4})`,
].map((day) => new RegExp(`^${day}${TIME}`, "i"));

/** A date or a time as year, month and day, read with its day first and with its month first. Neither is checked against the calendar. */
export function isoReadings(cell: string, formats: readonly RegExp[]): (string | undefined)[] {
  for (const patterns of [formats, UNAMBIGUOUS])
    for (const pattern of patterns) {
      const parts = pattern.exec(cell)?.groups;
      if (parts) return Array(2).fill(isoOf(parts));
    }
  const parts = YEAR_LAST.exec(cell)?.groups;
  return parts ? [isoOf(parts), isoOf({ ...parts, d: parts.M, M: parts.d })] : [];
}

const twoDigits = (digits: string): string => digits.padStart(2, "0");

/**
 * Spells a date or a time as the kernels read it, with the digits of what `mark` gives, which is as long as the cell. Undefined
 * if the cell would be no date with any digits.
 */
export function momentTemplate(cell: string, mark: () => string, formats: readonly RegExp[]): string | undefined {
  const pattern = [...formats, ...UNAMBIGUOUS, YEAR_LAST].find((each) => each.test(cell));
  if (!pattern) return undefined;
  const marked = mark();
  const places = Object.entries(new RegExp(pattern, "di").exec(cell)?.indices?.groups ?? {});
  const parts: DateParts = Object.fromEntries(places.map(([name, place]) => [name, place && marked.slice(...place)]));
  const { y = "1970", M = "1", d = "1", H, m = "0", s = "0", S, a, X = "" } = parts;
  const month = twoDigits(/[a-z]/i.test(M) ? `${monthOf(M)}` : M);
  const day = pattern === YEAR_LAST ? `${d}/${M}/${y}` : `${y.padStart(4, "20")}-${month}-${twoDigits(d)}`;
  if (H === undefined) return day;
  const zone = X.replace(/^[a-z]+$/i, "Z").replace(/^[a-z]{3}/i, "");
  return `${day} ${H}:${twoDigits(m)}:${twoDigits(s)}${S ? `.${S}` : ""}${a ? ` ${a.toUpperCase()}` : ""}${zone}`;
}

function fieldPattern(letters: string): string | undefined {
  const [letter] = letters;
  if (letter === "y") return `(?<y>\\d{${letters.length === 2 ? 2 : 4}})`;
  if (letter === "M" && letters.length > 2) return "(?<M>[a-z]{3,9})";
  if ("MdHhms".includes(letter)) return `(?<${letter === "h" ? "H" : letter}>\\d\\d?)`;
  if ("XxZz".includes(letter)) return ZONE;
  return { S: "(?<S>\\d{1,9})", a: "(?<a>[AP]M)", E: "[a-z]{3,9}" }[letter];
}

/** One of Spark's datetime patterns, such as `dd/MM/yyyy`, as an expression for `isoReadings`. */
export function compileDateFormat(format: string): RegExp {
  const refuse = (): never => {
    throw new RowlessError("bad-table", printable(`the date format ${format} cannot be read`), {
      hint: "it may have each of y, M, d, E, H or h, m, s, S, a and X once, and other letters in single quotes",
    });
  };
  const source = format.replace(/'([^']*)'|([a-zA-Z])\2*|./gs, (token, quoted?: string, letter?: string) => {
    if (letter) return fieldPattern(token) ?? refuse();
    return { "[": "(?:", "]": ")?" }[token] ?? (quoted ?? token).replace(/\W/g, "\\$&");
  });
  try {
    return new RegExp(`^${source}$`, "i");
  } catch {
    return refuse();
  }
}
