/** Functions that compare their arguments, and `try_cast`. */

import type { Call, Expr } from "../../expr/expr.ts";
import { BOOLEAN, type DataType, type Value } from "../../expr/types.ts";
import { castCanFail, castKernel, conversion } from "../cast.ts";
import { commonTypeOf } from "../coercion.ts";
import { type Comparator, comparator, isComparable } from "../compare.ts";
import { define, type Kernel, type SqlFunction } from "../function.ts";
import type { FunctionName } from "../names.ts";

function comparedIn(args: readonly Expr[]): DataType | undefined {
  const common = args.length >= 2 ? commonTypeOf(args) : undefined;
  return common && isComparable(common) ? common : undefined;
}

const comparing = (
  name: FunctionName,
  returns: DataType | "same",
  compute: (args: readonly Value[], compare: Comparator) => Value,
  arity?: number,
): SqlFunction =>
  define({
    name,
    takes: "two or more values of one type",
    signature: (args) => {
      const type = args.length === (arity ?? args.length) ? comparedIn(args) : undefined;
      return type && { parameters: args.map(() => type), returns: returns === "same" ? type : returns };
    },
    strict: false,
    kernel: (call) => {
      const compare = comparator(call.args[0].type);
      return (args) => compute(args, compare);
    },
  });

const extreme = (name: FunctionName, sign: 1 | -1): SqlFunction =>
  comparing(name, "same", (args, compare) =>
    args.reduce((best, value) => (best === null || (value !== null && sign * compare(value, best) > 0) ? value : best)),
  );

function between([value, low, high]: readonly Value[], compare: Comparator): Value {
  if (value === null) return null;
  if ((low !== null && compare(value, low) < 0) || (high !== null && compare(value, high) > 0)) return false;
  return low === null || high === null ? null : true;
}

function isAmong(args: readonly Value[], compare: Comparator): Value {
  if (args[0] === null) return null;
  const found = args.some((item, i) => i > 0 && item !== null && compare(args[0], item) === 0);
  return found || (args.includes(null) ? null : false);
}

/** The result has the first argument's own type, so that argument is converted here, only to be compared. */
function nullIf({ args: [first, second] }: Call): Kernel {
  const convert = castKernel(first.type, second.type);
  const compare = comparator(second.type);
  return ([a, b]) => (a !== null && b !== null && compare(convert(a), b) === 0 ? null : a);
}

export const COMPARISONS: readonly SqlFunction[] = [
  extreme("greatest", 1),
  extreme("least", -1),
  comparing("<=>", BOOLEAN, ([a, b], compare) => (a === null || b === null ? a === b : compare(a, b) === 0), 2),
  comparing("between", BOOLEAN, between, 3),
  comparing("in", BOOLEAN, isAmong),
  define({
    name: "nullif",
    takes: "two values of one type",
    signature: (args) => {
      const common = args.length === 2 ? comparedIn(args) : undefined;
      if (common === undefined) return undefined;
      const returns = args[0].type.kind === "null" ? common : args[0].type;
      return { parameters: [returns, common], returns };
    },
    strict: false,
    total: false,
    canFail: ({ args }) => castCanFail(args[0].type, args[1].type),
    kernel: nullIf,
  }),
  define({
    name: "try_cast",
    takes: "(value AS type)",
    // The result type of `try_cast` is written in the query, so the binder builds the call itself.
    signature: () => undefined,
    total: false,
    kernel: ({ args, type }) => {
      const convert = conversion(args[0].type, type);
      return ([value]) => convert(value) ?? null;
    },
  }),
];
