/** Decimal arithmetic for DuckDB, which has other result types, and divides decimals as doubles. */

import { type DecimalType, decimalType } from "../../../expr/types.ts";
import { MAX_PRECISION } from "../../../functions/numbers.ts";
import type { Spelling } from "./spelling.ts";
import { castTo } from "./text.ts";

/** A decimal's text, and its type. */
export type Operand = readonly [text: string, type: DecimalType];

/** Up to this many digits DuckDB keeps a product in 64 bits, and fails where it needs more. */
export const SHORT_DIGITS = 18;

const powerOfTen = (digits: number, type: string): string => `CAST('1${"0".repeat(digits)}' AS ${type})`;

/** A decimal's digits as an integer. The way through text is slow, but needs no room for more digits. */
function unscaled([text, { precision, scale }]: Operand, integer: string): string {
  if (scale === 0) return `CAST(${text} AS ${integer})`;
  if (precision + scale >= MAX_PRECISION) return `CAST(replace(CAST(${text} AS VARCHAR), '.', '') AS ${integer})`;
  const room = precision + scale <= SHORT_DIGITS ? scale + 1 : Math.max(scale, SHORT_DIGITS) + 1;
  return `CAST(${text} * ${powerOfTen(scale, `DECIMAL(${room}, 0)`)} AS ${integer})`;
}

export function decimalSum(operator: string, [a, left]: Operand, [b, right]: Operand, type: DecimalType): Spelling {
  const scale = Math.max(left.scale, right.scale);
  // DuckDB finds a short type by itself, and after a cast it would check for overflow where bounds rule that out.
  if (scale === type.scale && type.precision <= SHORT_DIGITS) return `(${a} ${operator} ${b})`;
  if (scale === type.scale) return `(${castTo(type, a)} ${operator} ${castTo(type, b)})`;
  const wide = decimalType(MAX_PRECISION, scale);
  return { plain: `(${castTo(wide, a)} ${operator} ${castTo(wide, b)})` };
}

export function decimalProduct([a, left]: Operand, [b, right]: Operand, type: DecimalType): Spelling {
  if (left.scale + right.scale > MAX_PRECISION) return undefined;
  const needsRoom =
    Math.min(left.precision + right.precision, type.precision) > SHORT_DIGITS && left.precision <= SHORT_DIGITS;
  const text = `(${needsRoom ? castTo(decimalType(SHORT_DIGITS + 1, left.scale), a) : a} * ${b})`;
  return left.scale + right.scale === type.scale ? text : { plain: text };
}

/** Divides the unscaled integers to one more place than the type has. The cast to the type then rounds. */
export function decimalQuotient(dividend: Operand, divisor: Operand, type: DecimalType): Spelling {
  const [[, left], [, right]] = [dividend, divisor];
  const places = type.scale + 1;
  const shift = places + right.scale - left.scale;
  if (places > MAX_PRECISION || Math.abs(shift) > MAX_PRECISION) return undefined;
  const isShort = Math.max(left.precision + Math.abs(shift), right.precision, places + 1) <= SHORT_DIGITS;
  const [integer, digits] = isShort ? ["BIGINT", SHORT_DIGITS] : ["HUGEINT", MAX_PRECISION];
  const shifted = `${unscaled(dividend, integer)} ${shift < 0 ? "//" : "*"} ${powerOfTen(Math.abs(shift), integer)}`;
  const unit = castTo(decimalType(digits, places), `'0.${"0".repeat(places - 1)}1'`);
  const text = `(CAST((${shifted}) // ${unscaled(divisor, integer)} AS DECIMAL(${digits}, 0)) * ${unit})`;
  return left.precision + shift <= MAX_PRECISION ? text : { plain: text };
}

/** Whether DuckDB finds one decimal type for both, without which it takes a remainder of doubles. */
export const haveCommonType = (a: DecimalType, b: DecimalType): boolean =>
  Math.max(a.precision - a.scale, b.precision - b.scale) + Math.max(a.scale, b.scale) <= MAX_PRECISION;
