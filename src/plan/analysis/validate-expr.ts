/** The integrity of one node of an expression, for those that a rule built by hand. */
import { clip } from "../../common/source.ts";
import type { Call, Expr } from "../../expr/expr.ts";
import { printType } from "../../expr/print-type.ts";
import { operandsOf } from "../../expr/tree.ts";
import { BOOLEAN, type DataType, sameType } from "../../expr/types.ts";
import { canCast } from "../../functions/coercion.ts";
import { isHeldAsBigint, rangeOf, within } from "../../functions/numbers.ts";
import { FUNCTIONS } from "../../functions/scalar.ts";

/** A sentence that says what is invalid, or undefined if nothing is. */
export type Fault = string | undefined;

export function firstFault<T>(items: Iterable<T>, check: (item: T, index: number) => Fault): Fault {
  let index = 0;
  for (const item of items) {
    const fault = check(item, index++);
    if (fault) return fault;
  }
  return undefined;
}

export const mistyped = (what: string, type: DataType, expected: DataType): Fault =>
  sameType(type, expected) ? undefined : `${what} is ${printType(type)} where ${printType(expected)} is needed`;

const COMPARISONS: readonly string[] = ["=", "<>", "<", "<=", ">", ">="];

/** Whether a JavaScript value is how `Value` holds one of that type. */
function isValueOf(value: unknown, type: DataType): boolean {
  if (value === null) return true;
  switch (type.kind) {
    case "boolean":
    case "string":
      return typeof value === type.kind;
    case "tinyint":
    case "smallint":
    case "int":
      return Number.isInteger(value) && within(BigInt(value as number), rangeOf(type));
    case "bigint":
    case "ubigint":
    case "decimal":
      return typeof value === "bigint" && within(value, rangeOf(type));
    case "timestamp":
      return typeof value === "bigint";
    case "date":
      return Number.isInteger(value);
    case "float":
    case "double":
      return typeof value === "number";
    case "binary":
      return value instanceof Uint8Array;
    case "vector":
      return (value instanceof Float32Array || value instanceof Float64Array) && value.length === type.dimension;
    case "array":
      return Array.isArray(value) && value.every((item) => isValueOf(item, type.element));
    case "struct":
      return Array.isArray(value) && type.fields.every((field, i) => isValueOf(value[i], field.type));
    case "null":
    case "opaque":
      return false;
  }
}

function validateValue(value: unknown, type: DataType): Fault {
  const fits: boolean | undefined = isValueOf(value ?? Symbol.iterator, type);
  if (fits === undefined) return `${clip(JSON.stringify(type))} is no type; write one such as { kind: "string" }`;
  if (fits || value === null) return undefined;
  const advice = isHeldAsBigint(type) && typeof value === "number" ? "; write a bigint, such as 1n" : "";
  return `the ${typeof value} ${clip(String(value), 40)} is no value of ${printType(type)}${advice}`;
}

function validateCall({ name, args, type }: Call): Fault {
  const entry = FUNCTIONS.get(name);
  if (!entry) return `${clip(String(name))} is not a built-in function`;
  const signature = entry.signature(args);
  // An operator such as BETWEEN is typed by the binder, and a literal argument may have narrowed a result's type.
  if (!signature || name === "try_cast") return undefined;
  const differs = (given: DataType, wanted: DataType): boolean => given.kind !== wanted.kind && given.kind !== "null";
  const misfit = args.findIndex((arg, i) => arg.kind !== "Parameter" && differs(arg.type, signature.parameters[i]));
  if (misfit >= 0)
    return mistyped(`argument ${misfit + 1} of ${name}`, args[misfit].type, signature.parameters[misfit]);
  return differs(signature.returns, type) ? mistyped(`the result of ${name}`, type, signature.returns) : undefined;
}

/** The first thing wrong with the node itself. Its operands, and the names that it uses, are for the caller to check. */
export function validateExprNode(expr: Expr): Fault {
  switch (expr.kind) {
    case "Literal":
      return validateValue(expr.value, expr.type);
    case "Parameter":
      return typeof expr.name === "string" && expr.name !== "" && !expr.name.startsWith(":")
        ? validateValue(null, expr.type)
        : "a parameter needs a name, without its colon";
    case "InList":
      return firstFault(expr.values, (value) => validateValue(value, expr.operand.type));
    case "Cast":
      return canCast(expr.operand.type, expr.type)
        ? undefined
        : `${printType(expr.operand.type)} cannot be cast to ${printType(expr.type)}`;
    case "Compare":
      return COMPARISONS.includes(expr.op)
        ? mistyped(`the right side of ${expr.op}`, expr.right.type, expr.left.type)
        : `${clip(String(expr.op))} is no comparison; they are ${COMPARISONS.join(" ")}`;
    case "And":
    case "Or":
    case "Not":
      return firstFault(operandsOf(expr), (operand) => mistyped("a condition", operand.type, BOOLEAN));
    case "Case":
      return (
        firstFault(
          expr.branches,
          ({ when, result }) =>
            mistyped("a WHEN", when.type, expr.operand?.type ?? BOOLEAN) ?? mistyped("a THEN", result.type, expr.type),
        ) ?? mistyped("an ELSE", expr.otherwise.type, expr.type)
      );
    case "Coalesce":
      return firstFault(expr.args, (arg) => mistyped("an argument of coalesce", arg.type, expr.type));
    case "GetField": {
      const field = expr.operand.type.kind === "struct" ? expr.operand.type.fields[expr.index] : undefined;
      return field ? undefined : `${printType(expr.operand.type)} has no field ${expr.index}`;
    }
    case "Call":
      return validateCall(expr);
    case "Column":
    case "IsNull":
    case "InMask":
    case "InSubquery":
    case "UserCall":
      return undefined;
    default:
      return `${clip(String(Object(expr satisfies never).kind ?? expr))} is not an expression`;
  }
}
