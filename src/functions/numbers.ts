/** Exact numbers: the ranges of the integer types, and decimals as unscaled bigints. */
import { type DataType, type DecimalType, decimalType, type IntegerKind } from "../expr/types.ts";

export const MAX_PRECISION = 38;

const POWERS = Array.from({ length: 3 * MAX_PRECISION }, (_, n) => 10n ** BigInt(n));

export const pow10 = (n: number): bigint => POWERS[n] ?? 10n ** BigInt(n);

export const abs = (value: bigint): bigint => (value < 0n ? -value : value);

export const digitsOf = (value: bigint): number => abs(value).toString().length;

export type Range = readonly [least: bigint, most: bigint];

export const RANGES: Readonly<Record<IntegerKind, Range>> = {
  tinyint: [-128n, 127n],
  smallint: [-32768n, 32767n],
  int: [-(2n ** 31n), 2n ** 31n - 1n],
  bigint: [-(2n ** 63n), 2n ** 63n - 1n],
  ubigint: [0n, 2n ** 64n - 1n],
};

/** The range of an integer type, or of a decimal's unscaled value. */
export const rangeOf = (type: DataType): Range =>
  type.kind === "decimal" ? [1n - pow10(type.precision), pow10(type.precision) - 1n] : RANGES[type.kind as IntegerKind];

export const within = (value: bigint, [least, most]: Range): boolean => value >= least && value <= most;

export const isHeldAsBigint = ({ kind }: DataType): boolean =>
  kind === "bigint" || kind === "ubigint" || kind === "decimal";

export const scaleOf = (type: DataType): number => (type.kind === "decimal" ? type.scale : 0);

/** Turns an exact result into a value of an integer or decimal type, or undefined if it does not fit. */
export function fitter(type: DataType): (value: bigint) => number | bigint | undefined {
  const [least, most] = rangeOf(type);
  return isHeldAsBigint(type)
    ? (value) => (value >= least && value <= most ? value : undefined)
    : (value) => (value >= least && value <= most ? Number(value) : undefined);
}

/** The decimal type that holds every value of an integer or decimal type. Spark gives a bigint 20 digits. */
export function asDecimal(type: DataType): DecimalType {
  if (type.kind === "decimal") return type;
  return decimalType(type.kind === "bigint" ? 20 : digitsOf(rangeOf(type)[1]), 0);
}

/** Halves round away from zero. */
export function divideHalfUp(dividend: bigint, divisor: bigint): bigint {
  const quotient = dividend / divisor;
  if (abs(dividend % divisor) * 2n < abs(divisor)) return quotient;
  return dividend < 0n === divisor < 0n ? quotient + 1n : quotient - 1n;
}

export function divideFloor(dividend: bigint, positiveDivisor: bigint): bigint {
  const quotient = dividend / positiveDivisor;
  return dividend % positiveDivisor < 0n ? quotient - 1n : quotient;
}

export const rescale = (value: bigint, from: number, to: number): bigint =>
  to === from ? value : to > from ? value * pow10(to - from) : divideHalfUp(value, pow10(from - to));

/** Converts by way of text, which rounds once where a division would round twice. */
export const decimalToDouble = (value: bigint, scale: number): number => Number(`${value}e${-scale}`);

const DECIMAL_TEXT = /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i;

/** The unscaled value of a number's text, rounded to `scale`. Undefined if it is no number, or has over `most` digits. */
export function parseDecimal(text: string, scale: number, most = MAX_PRECISION): bigint | undefined {
  const match = DECIMAL_TEXT.exec(text);
  if (match === null) return undefined;
  const [, sign, whole, fraction = "", exponent = "0"] = match;
  if (whole === "" && fraction === "") return undefined;
  const digits = (whole + fraction).replace(/^0+/, "");
  const kept = digits.length - fraction.length + Number(exponent) + scale;
  if (digits === "" || kept < 0) return 0n;
  if (kept > most) return undefined;
  const magnitude = BigInt(digits.slice(0, kept).padEnd(kept, "0")) + (digits.charAt(kept) >= "5" ? 1n : 0n);
  return sign === "-" ? -magnitude : magnitude;
}
