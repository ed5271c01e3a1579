/** What the table of functions holds for each, and the parts that entries are made from. */

import { RowlessError } from "../common/errors.ts";
import type { Call, Expr } from "../expr/expr.ts";
import { printType } from "../expr/print-type.ts";
import type { DataType, Value } from "../expr/types.ts";
import { canPass } from "./coercion.ts";
import type { FunctionName } from "./names.ts";

/** Written as a method so that a kernel may declare the types that its signature guarantees. */
export type Kernel = { run(args: readonly Value[]): Value }["run"];

export interface Signature {
  /** The type to convert each argument to. Arguments of these types give the same signature again. */
  readonly parameters: readonly DataType[];
  readonly returns: DataType;
}

export interface SqlFunction {
  readonly name: FunctionName;
  readonly aliases?: readonly string[];
  /** The accepted arguments in words, for the error when `signature` gives undefined. */
  readonly takes: string;
  readonly signature: (args: readonly Expr[]) => Signature | undefined;
  /** A null argument gives null. The kernel is then never called with one. */
  readonly strict: boolean;
  /** Whether the result is never null when no argument is. */
  readonly total: boolean;
  /** Whether the call itself can raise an error, apart from errors in its arguments. */
  readonly canFail: (call: Call) => boolean;
  /** Absent for the distances, whose one kernel is the executor's. */
  readonly kernel?: (call: Call) => Kernel;
}

type Usual = "strict" | "total" | "canFail";

/** Unless it says otherwise, a function is strict and total and cannot fail. */
export const define = (entry: Omit<SqlFunction, Usual> & Partial<Pick<SqlFunction, Usual>>): SqlFunction => ({
  strict: true,
  total: true,
  canFail: () => false,
  ...entry,
});

export const always = (): boolean => true;

/** A signature of fixed types, of which the first `required` must be given. */
export function typed(
  parameters: readonly DataType[],
  returns: DataType,
  required = parameters.length,
): Pick<SqlFunction, "takes" | "signature"> {
  return {
    takes: `(${parameters.map((type, i) => (i < required ? printType(type) : `[${printType(type)}]`)).join(", ")})`,
    signature: (args) =>
      args.length >= required &&
      args.length <= parameters.length &&
      args.every((a, i) => canPass(a.type, parameters[i]))
        ? { parameters: parameters.slice(0, args.length), returns }
        : undefined,
  };
}

/** The value of a literal, or undefined for any other expression. */
export const literalValue = (expr: Expr | undefined): Value | undefined =>
  expr?.kind === "Literal" ? expr.value : undefined;

export function overflow({ name, type }: Call): never {
  throw new RowlessError("overflow", `the result of ${name} does not fit in ${printType(type)}`);
}

export function badArgument(message: string): never {
  throw new RowlessError("bad-argument", message);
}
