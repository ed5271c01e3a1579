/** Casts for DuckDB, whose own round to an integer, read '1.5' as one, and match a struct's fields by name. */

import { elementOf } from "../../../plan/functions/coercion.ts";
import { printType } from "../../../plan/print/type.ts";
import { type DataType, DOUBLE, INT, isFloating, isInteger, STRING, sameType } from "../../../plan/types.ts";
import type { Body, Spelling, Variables } from "./spelling.ts";
import { castTo, fieldOf, fromUtc, inUtc, raise, stringOf, structOf } from "./text.ts";

interface Target {
  readonly to: DataType;
  /** Set for `TRY_CAST`. */
  readonly lenient: boolean;
  readonly variables: Variables;
}

const converted = (text: string, { to, lenient }: Target): string => `${lenient ? "TRY_" : ""}${castTo(to, text)}`;

const badCast = ({ to, lenient }: Target, ...shown: string[]): string =>
  lenient ? "NULL" : raise("bad-cast", "cannot cast ", ...shown, stringOf(` to ${printType(to)}`));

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
  const differs = `text that is not in the usual form of a ${printType(to)}`;
  return { near: parsed((value) => `TRY_${castTo(to, value)}`), differs };
}

function toText(text: string, from: DataType): Spelling {
  if (isInteger(from) || from.kind === "boolean") return castTo(STRING, text);
  // Where a decimal has no whole digits, DuckDB prints none.
  if (from.kind === "decimal") return `regexp_replace(${castTo(STRING, text)}, '^(-?)[.]', '\\10.')`;
  if (from.kind === "binary") return { near: `decode(${text})`, differs: "bytes that are not UTF-8" };
  if (from.kind !== "date" && from.kind !== "timestamp") return undefined;
  return { near: castTo(STRING, inUtc(text, from)), differs: "a year before 1 or after 9999" };
}

function fromFloating(text: string, target: Target): Spelling {
  const { to, variables } = target;
  if (to.kind === "double") return castTo(to, text);
  if (to.kind === "float")
    return variables.bind([text], (x) => `coalesce(TRY_${castTo(to, x)}, ${castTo(to, `${x} * 'inf'::DOUBLE`)})`);
  const unlessNaN = (change: Body): string =>
    variables.bind([text], (x) => `if(isnan(${x}), ${badCast(target, "'NaN'")}, ${converted(change(x), target)})`);
  if (isInteger(to)) return unlessNaN((x) => `trunc(${x})`);
  const near = unlessNaN((x) => castTo(STRING, castTo(DOUBLE, x)));
  return to.kind === "decimal" ? { near, differs: "a number that prints with an exponent" } : undefined;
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
      const fields = from.fields.map((field, i) => part(fieldOf(value, field), field.type, to.fields[i].type));
      return `CASE WHEN ${value} IS NOT NULL THEN ${structOf(to, fields)} END`;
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
  if (to.kind === "string") return toText(text, from);
  if (from.kind === "string") return fromString(text, target);
  if (from.kind === "struct" || elementOf(from)) return fromNested(text, from, target);
  if (from.kind === "date" || from.kind === "timestamp") {
    if (to.kind === "date") return castTo(to, inUtc(text, from));
    return to.kind === "timestamp" ? fromUtc(`CAST(${inUtc(text, from)} AS TIMESTAMP)`, to) : undefined;
  }
  if (to.kind === "boolean") return `(${text} <> 0)`;
  return isFloating(from) ? fromFloating(text, target) : fromExact(text, from, target);
}
