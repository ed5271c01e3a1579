/** The arithmetic operators. */

import { RowlessError } from "../../common/errors.ts";
import type { Call, Expr } from "../../expr/expr.ts";
import {
  BIGINT,
  DATE,
  type DataType,
  type DecimalType,
  DOUBLE,
  decimalType,
  INT,
  isFloating,
  isInteger,
  isNumeric,
} from "../../expr/types.ts";
import { commonType } from "../coercion.ts";
import { define, type Kernel, literalValue, overflow, type Signature, type SqlFunction } from "../function.ts";
import type { FunctionName } from "../names.ts";
import {
  abs,
  asDecimal,
  digitsOf,
  divideHalfUp,
  fitter,
  isHeldAsBigint,
  MAX_PRECISION,
  pow10,
  type Range,
  rangeOf,
  rescale,
  scaleOf,
  within,
} from "../numbers.ts";

/** The type in which a lone operand is a number. */
export function numberType(type: DataType): DataType | undefined {
  if (type.kind === "string" || type.kind === "null") return DOUBLE;
  return type.kind === "ubigint" ? asDecimal(type) : isNumeric(type) ? type : undefined;
}

/** An integer literal has only its own digits, so that `price * 2` does not gain ten. */
function decimalOperand(arg: Expr, common: DataType): DecimalType {
  const value = literalValue(arg) ?? null;
  if (isInteger(arg.type) && value !== null) return decimalType(digitsOf(BigInt(value as bigint)), 0);
  return asDecimal(isNumeric(arg.type) ? arg.type : common);
}

/** The types that the operands are converted to: one common type, or two decimals that each keep their own. */
function operandTypes(args: readonly Expr[]): readonly [DataType, DataType] | undefined {
  if (args.every((arg) => arg.type.kind === "string")) return undefined;
  const common = commonType(args[0].type, args[1].type);
  const type = common && numberType(common);
  if (type?.kind === "decimal") return [decimalOperand(args[0], type), decimalOperand(args[1], type)];
  return type && [type, type];
}

/** Caps a decimal type at 38 digits by reducing its scale, but not below six places. */
function bounded({ precision, scale }: DecimalType): DecimalType {
  if (precision <= MAX_PRECISION) return decimalType(precision, scale);
  return decimalType(MAX_PRECISION, Math.max(MAX_PRECISION - (precision - scale), Math.min(scale, 6)));
}

const wholeDigits = ({ precision, scale }: DecimalType): number => precision - scale;

const decimalOf = (whole: number, scale: number): DecimalType => decimalType(whole + scale, scale);

/** The values that an integer or decimal operand can have, unscaled. */
export function boundsOf(arg: Expr): Range {
  const value = literalValue(arg);
  if (value !== undefined) return [BigInt((value ?? 0) as bigint), BigInt((value ?? 0) as bigint)];
  const own = rangeOf(arg.type);
  if (arg.kind !== "Cast" || !isInteger(arg.operand.type) || scaleOf(arg.type) !== 0) return own;
  const inner = rangeOf(arg.operand.type);
  return inner.every((bound) => within(bound, own)) ? inner : own;
}

type Exact = (a: bigint, b: bigint) => bigint;

interface Operator {
  readonly name: FunctionName;
  readonly aliases?: readonly string[];
  /** The result's type before it is cut to 38 digits. */
  readonly decimal: (a: DecimalType, b: DecimalType) => DecimalType;
  /** The operation on unscaled values, given the scales of the operands and of the result. */
  readonly exact: (left: number, right: number, result: number) => Exact;
  /** The operation on doubles. It also serves integers up to 32 bits, whose results are exact unless they overflow. */
  readonly floating: (a: number, b: number) => number;
  readonly divides?: boolean;
  /** The signatures that it has apart from the usual numeric one. */
  readonly special?: (args: readonly Expr[], numeric: Signature | undefined) => Signature | undefined;
}

const aligned =
  (operate: Exact): Operator["exact"] =>
  (left, right, result) => {
    const scale = Math.max(left, right);
    return (a, b) => rescale(operate(rescale(a, left, scale), rescale(b, right, scale)), scale, result);
  };

const exactOf = (operator: Operator, { args, type }: Call): Exact =>
  operator.exact(scaleOf(args[0].type), scaleOf(args[1].type), scaleOf(type));

const storedAs = (type: DataType): DataType => (type.kind === "date" ? INT : type);

function uncheckedKernel(operator: Operator, call: Call): Kernel {
  const { floating } = operator;
  if (call.type.kind === "double") return ([a, b]: readonly number[]) => floating(a, b);
  if (call.type.kind === "float") return ([a, b]: readonly number[]) => Math.fround(floating(a, b));
  if (isHeldAsBigint(call.type)) {
    const exact = exactOf(operator, call);
    const fit = fitter(call.type);
    return ([a, b]: readonly bigint[]) => fit(exact(a, b)) ?? overflow(call);
  }
  const [least, most] = rangeOf(storedAs(call.type)).map(Number);
  return ([a, b]: readonly number[]) => {
    const result = floating(a, b);
    return result >= least && result <= most ? result | 0 : overflow(call);
  };
}

function kernelOf(operator: Operator, call: Call): Kernel {
  const kernel = uncheckedKernel(operator, call);
  if (!operator.divides) return kernel;
  return (args) => {
    if (args[1] === 0 || args[1] === 0n) throw new RowlessError("division-by-zero", "division by zero");
    return kernel(args);
  };
}

/** Whether it is `nullif(x, 0)`. */
const isNeverZero = (arg: Expr): boolean =>
  arg.kind === "Call" && arg.name === "nullif" && Number(literalValue(arg.args[1]) ?? 1) === 0;

/** A sum, a product, and a quotient by a literal are extreme where their operands are. Other quotients are at ±1. */
function canOverflow(operator: Operator, call: Call): boolean {
  const [left, right] = call.args.map((arg, i): Range => {
    if (operator.divides && i === 1 && arg.kind !== "Literal") return [-1n, 1n];
    return arg.type.kind === "date" && arg.kind !== "Literal" ? rangeOf(INT) : boundsOf(arg);
  });
  const exact = exactOf(operator, call);
  const range = rangeOf(storedAs(call.type));
  return left.some((a) => right.some((b) => !within(exact(a, b), range)));
}

function canFail(operator: Operator, call: Call): boolean {
  if (call.args.some((arg) => literalValue(arg) === null)) return false;
  if (operator.divides && !isNeverZero(call.args[1])) {
    const divisor = literalValue(call.args[1]);
    if (divisor === undefined || divisor === 0 || divisor === 0n) return true;
  }
  if (isFloating(call.type) || operator.name === "%") return false;
  if (operator.name !== "pmod") return canOverflow(operator, call);
  const { type } = call.args[1];
  return (
    type.kind === "decimal" && wholeDigits(type) + Math.max(type.scale, scaleOf(call.args[0].type)) > MAX_PRECISION
  );
}

function binary(operator: Operator): SqlFunction {
  const { name, aliases, special } = operator;
  const numeric = (args: readonly Expr[]): Signature | undefined => {
    const parameters = operandTypes(args);
    if (parameters === undefined) return undefined;
    const [a, b] = parameters;
    return { parameters, returns: a.kind === "decimal" ? bounded(operator.decimal(a, b as DecimalType)) : a };
  };
  return define({
    name,
    aliases,
    takes: TAKES[name] ?? "two numbers",
    signature: (args) => (args.length !== 2 ? undefined : special ? special(args, numeric(args)) : numeric(args)),
    canFail: (call) => canFail(operator, call),
    kernel: (call) => kernelOf(operator, call),
  });
}

const TAKES: Readonly<Record<string, string>> = {
  "+": "two numbers, or a date and an integer",
  "-": "two numbers, or a date and an integer (datediff subtracts dates)",
  div: "two integers or decimals",
};

export const isCount = ({ type }: Expr): boolean => isInteger(type) || type.kind === "null";

const dateAndDays = ([date, days]: readonly Expr[]): Signature | undefined =>
  date.type.kind === "date" && isCount(days) ? { parameters: [DATE, INT], returns: DATE } : undefined;

const daysAndDate = ([days, date]: readonly Expr[]): Signature | undefined =>
  dateAndDays([date, days]) && { parameters: [INT, DATE], returns: DATE };

const widerScale = (a: DecimalType, b: DecimalType): number => Math.max(a.scale, b.scale);

const sumType: Operator["decimal"] = (a, b) =>
  decimalOf(Math.max(wholeDigits(a), wholeDigits(b)) + 1, widerScale(a, b));

const quotientType: Operator["decimal"] = (a, b) =>
  decimalOf(wholeDigits(a) + b.scale, Math.max(6, a.scale + b.precision + 1));

const OPERATORS: readonly Operator[] = [
  {
    name: "+",
    decimal: sumType,
    exact: aligned((a, b) => a + b),
    floating: (a, b) => a + b,
    special: (args, numeric) => numeric ?? dateAndDays(args) ?? daysAndDate(args),
  },
  {
    name: "-",
    decimal: sumType,
    exact: aligned((a, b) => a - b),
    floating: (a, b) => a - b,
    special: (args, numeric) => numeric ?? dateAndDays(args),
  },
  {
    name: "*",
    decimal: (a, b) => decimalType(a.precision + b.precision + 1, a.scale + b.scale),
    exact: (left, right, result) => (a, b) => rescale(a * b, left + right, result),
    floating: (a, b) => a * b,
  },
  {
    name: "/",
    divides: true,
    decimal: quotientType,
    exact: (left, right, result) => (a, b) => divideHalfUp(a * pow10(right + result), b * pow10(left)),
    floating: (a, b) => a / b,
    special: (_, numeric) =>
      numeric && (numeric.returns.kind === "decimal" ? numeric : { parameters: [DOUBLE, DOUBLE], returns: DOUBLE }),
  },
  {
    name: "div",
    divides: true,
    decimal: quotientType,
    exact: (left, right) => (a, b) => (a * pow10(right)) / (b * pow10(left)),
    floating: (a, b) => Math.trunc(a / b),
    special: (args, numeric) => {
      if (numeric?.returns.kind === "decimal") return { ...numeric, returns: BIGINT };
      const isWhole = (numeric && isInteger(numeric.returns)) || args.every(isCount);
      return isWhole ? { parameters: [BIGINT, BIGINT], returns: BIGINT } : undefined;
    },
  },
  {
    name: "%",
    aliases: ["mod"],
    divides: true,
    decimal: (a, b) => decimalOf(Math.min(wholeDigits(a), wholeDigits(b)), widerScale(a, b)),
    exact: aligned((a, b) => a % b),
    floating: (a, b) => a % b,
  },
  {
    name: "pmod",
    divides: true,
    // Not the narrower operand's digits, as for `%`: pmod(-1, 1000) is 999.
    decimal: (a, b) => decimalOf(wholeDigits(b), widerScale(a, b)),
    exact: aligned((a, b) => (a % b < 0n ? ((a % b) + b) % b : a % b)),
    floating: (a, b) => (a % b < 0 ? ((a % b) + b) % b : a % b),
  },
];

function unary(name: FunctionName, exact: (value: bigint) => bigint, floating: (value: number) => number): SqlFunction {
  return define({
    name,
    takes: "a number",
    signature: (args) => {
      const type = args.length === 1 ? numberType(args[0].type) : undefined;
      return type && { parameters: [type], returns: type };
    },
    canFail: ({ args, type }) => isInteger(type) && !within(-boundsOf(args[0])[0], rangeOf(type)),
    kernel: (call) => {
      if (isFloating(call.type)) return ([value]: readonly number[]) => floating(value);
      const fit = fitter(call.type);
      return ([value]: readonly bigint[]) => fit(exact(BigInt(value))) ?? overflow(call);
    },
  });
}

export const ARITHMETIC: readonly SqlFunction[] = [
  ...OPERATORS.map(binary),
  unary(
    "negative",
    (value) => -value,
    (value) => -value,
  ),
  unary("abs", abs, Math.abs),
];
