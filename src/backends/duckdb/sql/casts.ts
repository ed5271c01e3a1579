/** Casts in DuckDB's SQL. DuckDB's casts round to an integer, accept '1.5' as one, and match struct fields by name. */

import { printType } from "../../../expr/print-type.ts";
import { type DataType, DOUBLE, INT, isFloating, isInteger, STRING, sameType } from "../../../expr/types.ts";
import { elementOf } from "../../../functions/coercion.ts";
import type { Body, Spelling, Variables } from "./spelling.ts";
import { castTo, fieldSql, fromUtc, inUtc, raise, stringSql, structSql } from "./text.ts";

interface Target {
  readonly to: DataType;
  /** Set for `TRY_CAST`. */
  readonly lenient: boolean;
  readonly variables: Variables;
}

const converted = (text: string, { to, lenient }: Target): string => `${lenient ? "TRY_" : ""}${castTo(to, text)}`;

const badCast = ({ to, lenient }: Target, ...shown: string[]): string =>
  lenient ? "NULL" : raise("bad-cast", "cannot cast ", ...shown, stringSql(` to ${printType(to)}`));

type Parser = (text: string, target: Target) => string;

const DOUBLE_FORM = String.raw`(?i)^(?:([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)[df]?|([+-]?inf(?:inity)?|nan))$`;
const DATE_FORM = String.raw`(?s)^([+-]?\d{4,7})(?:-(\d\d?)(?:-(\d\d?)(?:[ T].*)?)?)?$`;

/** DuckDB reads other forms than rowless does, so it is given only the parts that a pattern finds. NULL is for no match. */
const PARSERS: Partial<Record<DataType["kind"], Parser>> = {
  boolean: (text) =>
    `CASE WHEN lower(${text}) IN ('t', 'true', 'y', 'yes', '1') THEN TRUE WHEN lower(${text}) IN ('f', 'false', 'n', 'no', '0') THEN FALSE END`,
  double: (text) =>
    `TRY_CAST(${[1, 2].map((group) => `regexp_extract(${text}, '${DOUBLE_FORM}', ${group})`).join(" || ")} AS DOUBLE)`,
  float: (text, target) => fromFloating((PARSERS.double as Parser)(text, target), target) as string,
  date(text) {
    const part = (group: number): string => `TRY_CAST(regexp_extract(${text}, '${DATE_FORM}', ${group}) AS INT)`;
    return `TRY_CAST(printf('%05d-%d-%d', ${part(1)}, coalesce(${part(2)}, 1), coalesce(${part(3)}, 1)) AS DATE)`;
  },
};

function fromString(text: string, target: Target): Spelling {
  const { to, variables } = target;
  if (to.kind === "binary") return `encode(${text})`;
  const parsed = (parse: Body): string =>
    variables.bind([text], (value) => {
      const trimmed = `regexp_replace(${value}, '^[\\x00- ]+|[\\x00- ]+$', '', 'g')`;
      const failure = badCast(target, "''''", `left(${value}, 40)`, "''''");
      return `coalesce(${parse(trimmed)}, CASE WHEN ${value} IS NOT NULL THEN ${failure} END)`;
    });
  if (isInteger(to)) return parsed((value) => `TRY_${castTo(to, `regexp_extract(${value}, '^[+-]?[0-9]+$')`)}`);
  const parse = PARSERS[to.kind];
  return parse && { plain: parsed((value) => parse(value, target)) };
}

/** The year has a sign where it is below 0 or has five digits, and DuckDB would write "(BC)". */
const dateText = (day: string): string =>
  `CASE WHEN year(${day}) < 0 THEN '-' WHEN year(${day}) > 9999 THEN '+' ELSE '' END || printf('%04d-%02d-%02d', abs(year(${day})), month(${day}), day(${day}))`;

/** The shortest digits that read back as a finite double. They have no exponent, with which DuckDB may round wrongly. */
export function shortestDigits(double: string, variables: Variables): string {
  return variables.bind([castTo(STRING, double)], (text) => {
    const digits = `regexp_replace(${text}, '[-.]|e.*', '', 'g')`;
    const exponent = `CAST(split_part(${text}, 'e', 2) AS INT)`;
    const spread = `if(${exponent} < 0, '0.' || repeat('0', -1 - ${exponent}) || ${digits}, rpad(${digits}, ${exponent} + 1, '0'))`;
    return `if(contains(${text}, 'e'), regexp_extract(${text}, '^-') || ${spread}, ${text})`;
  });
}

function toText(text: string, from: DataType, variables: Variables): Spelling {
  if (isInteger(from) || from.kind === "boolean") return castTo(STRING, text);
  // Where a decimal has no whole digits, DuckDB prints none.
  if (from.kind === "decimal") return `regexp_replace(${castTo(STRING, text)}, '^(-?)[.]', '\\10.')`;
  if (from.kind === "date") return { plain: `(${variables.bind([text], dateText)})` };
  if (from.kind !== "timestamp") return undefined;
  const timestampText = (at: string): string => `(${dateText(at)} || ' ' || CAST(CAST(${at} AS TIME) AS VARCHAR))`;
  return { plain: variables.bind([inUtc(text, from)], timestampText) };
}

function fromFloating(text: string, target: Target): Spelling {
  const { to, variables } = target;
  if (to.kind === "double") return castTo(to, text);
  if (to.kind === "float")
    return variables.bind([text], (x) => `coalesce(TRY_${castTo(to, x)}, ${castTo(to, `${x} * 'inf'::DOUBLE`)})`);
  const unlessNaN = (change: Body): string =>
    variables.bind([text], (x) => `if(isnan(${x}), ${badCast(target, "'NaN'")}, ${converted(change(x), target)})`);
  if (isInteger(to)) return unlessNaN((x) => `trunc(${x})`);
  return to.kind === "decimal" ? { plain: unlessNaN((x) => shortestDigits(castTo(DOUBLE, x), variables)) } : undefined;
}

/** DuckDB rounds a decimal of more digits twice on its way to a double, but reads text exactly. */
const EXACT_DIGITS = 15;

function fromExact(text: string, from: DataType, target: Target): Spelling {
  const { to } = target;
  if (to.kind === "timestamp") return undefined;
  if (from.kind === "boolean") return converted(castTo(INT, text), target);
  const isDecimal = from.kind === "decimal";
  if (isFloating(to))
    return castTo(to, castTo(DOUBLE, isDecimal && from.precision > EXACT_DIGITS ? castTo(STRING, text) : text));
  return converted(isDecimal && isInteger(to) ? `trunc(${text})` : text, target);
}

function fromNested(text: string, from: DataType, target: Target): Spelling {
  const { to, variables } = target;
  let isExact = true;
  const part = (value: string, source: DataType, type: DataType): string => {
    const spelling = castSpelling(value, source, { ...target, to: type });
    isExact &&= typeof spelling === "string";
    return spelling as string;
  };
  const sql = variables.bind([text], (value) => {
    if (from.kind === "struct" && to.kind === "struct") {
      const fields = from.fields.map((field, i) => part(fieldSql(value, field), field.type, to.fields[i].type));
      return `CASE WHEN ${value} IS NOT NULL THEN ${structSql(to, fields)} END`;
    }
    const list = variables.map(value, (item) => part(item, elementOf(from) as DataType, elementOf(to) as DataType));
    if (to.kind !== "vector") return list;
    const misfits = `len(${value}) <> ${to.dimension} OR list_count(${value}) <> ${to.dimension}`;
    return `if(${misfits}, ${badCast(target, "'an array'")}, ${list})`;
  });
  return isExact ? castTo(to, sql) : undefined;
}

export function castSpelling(text: string, from: DataType, target: Target): Spelling {
  const { to } = target;
  if (from.kind === "null") return castTo(to, "NULL");
  if (sameType(from, to)) return text;
  if (to.kind === "string") return toText(text, from, target.variables);
  if (from.kind === "string") return fromString(text, target);
  if (from.kind === "struct" || elementOf(from)) return fromNested(text, from, target);
  if (from.kind === "date" || from.kind === "timestamp") {
    if (to.kind === "date") return castTo(to, inUtc(text, from));
    return to.kind === "timestamp" ? fromUtc(`CAST(${inUtc(text, from)} AS TIMESTAMP)`, to) : undefined;
  }
  if (to.kind === "boolean") return `(${text} <> 0)`;
  return isFloating(from) ? fromFloating(text, target) : fromExact(text, from, target);
}
