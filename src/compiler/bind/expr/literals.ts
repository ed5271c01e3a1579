/** The type and the value of each literal. */
import type { NumberLiteral, NumberSuffix, TypedLiteral } from "../../../../grammar/syntax.ts";
import { RowlessError } from "../../../common/errors.ts";
import { clip } from "../../../common/source.ts";
import { type Literal, literal } from "../../../expr/expr.ts";
import { printType } from "../../../expr/print-type.ts";
import {
  BIGINT,
  type DataType,
  DOUBLE,
  decimalType,
  FLOAT,
  INT,
  SMALLINT,
  STRING,
  TINYINT,
} from "../../../expr/types.ts";
import { conversion } from "../../../functions/cast.ts";
import { digitsOf, MAX_PRECISION, parseDecimal, RANGES, within } from "../../../functions/numbers.ts";

const SUFFIXES: Readonly<Partial<Record<NumberSuffix, DataType>>> = {
  Y: TINYINT,
  S: SMALLINT,
  L: BIGINT,
  F: FLOAT,
  D: DOUBLE,
};

/** A bare whole number that a double holds exactly. */
const wholeLiteral = (value: number): Literal =>
  (value | 0) === value ? literal(value | 0, INT) : literal(BigInt(value), BIGINT);

export function bindNumber({ text, suffix, at }: NumberLiteral): Literal {
  const isWhole = suffix === "" && /^-?\d+$/.test(text);
  if (isWhole && text.length <= 15) return wholeLiteral(Number(text));
  const type = SUFFIXES[suffix] ?? (suffix === "" && /e/i.test(text) ? DOUBLE : undefined);
  if (type !== undefined) {
    const value = conversion(STRING, type)(text);
    if (value !== undefined && value !== Infinity && value !== -Infinity) return literal(value, type);
    throw new RowlessError("type", `${clip(text, 40)} does not fit in ${printType(type)}`, { at });
  }
  const [mantissa, exponent = 0] = text.split(/e/i);
  const scale = Math.max(0, (mantissa.split(".")[1]?.length ?? 0) - Number(exponent));
  const value = scale <= MAX_PRECISION ? parseDecimal(text, scale) : undefined;
  if (value === undefined) {
    const hint = "end it with D to make it a DOUBLE";
    throw new RowlessError("type", `${clip(text, 50)} has more than ${MAX_PRECISION} digits`, { at, hint });
  }
  if (isWhole && within(value, RANGES.int)) return literal(Number(value), INT);
  if (isWhole && within(value, RANGES.bigint)) return literal(value, BIGINT);
  return literal(value, decimalType(Math.max(digitsOf(value), scale), scale));
}

export function bindTypedLiteral({ text, type, at }: TypedLiteral): Literal {
  const value = conversion(STRING, type)(text);
  if (value !== undefined) return literal(value, type);
  const hint = type.kind === "date" ? "write it as '2024-01-31'" : "write it as '2024-01-31 23:59:00'";
  throw new RowlessError("type", `'${clip(text, 40)}' is not a valid ${printType(type)}`, { at, hint });
}
