/** Functions that compare their arguments, on batches. Each is rewritten to comparisons, and so serves every type. */

import type { ColumnVector } from "../../../columnar/vector.ts";
import {
  and,
  type Case,
  cast,
  coalesce,
  compare,
  type Expr,
  isNull,
  literal,
  newColumn,
  not,
  or,
} from "../../../expr/expr.ts";
import { rangeKernel } from "../compare.ts";
import { isExact } from "../exact.ts";
import type { VectorForm } from "../kernel.ts";
import { castKernelOf } from "./casts.ts";

const choose = (when: Expr, result: Expr, otherwise: Expr): Case => ({
  kind: "Case",
  type: result.type,
  operand: null,
  branches: [{ when, result }],
  otherwise,
});

/** Of values that compare as equal, such as 0.0 and -0.0, the first wins. */
const extreme =
  (beats: "<" | ">"): VectorForm =>
  ({ args, type }, context) => {
    const pair = [newColumn("best", type), newColumn("next", type)];
    const better = context.rewritten(pair, ([best, next]) =>
      choose(or([compare(beats, next, best), isNull(best)]), next, best),
    );
    return (operands, length) => {
      let best: ColumnVector | undefined = operands[0];
      for (let i = 1; i < args.length && best; i++) best = better([best, operands[i]], length);
      return best;
    };
  };

const between: VectorForm = ({ args }, context) => {
  const [least, most] = [context.constantOf(args[1]), context.constantOf(args[2])];
  const isRange = isExact(args[0].type) && least !== undefined && most !== undefined;
  return (
    (isRange ? rangeKernel(args[0].type, [BigInt(least as bigint), BigInt(most as bigint)]) : undefined) ??
    context.rewritten(args, ([value, low, high]) => and([compare(">=", value, low), compare("<=", value, high)]))
  );
};

export const equalsAny = (value: Expr, items: readonly Expr[]): Expr =>
  or(items.map((item) => compare("=", value, item)));

export const COMPARISON_FORMS = {
  greatest: extreme(">"),
  least: extreme("<"),
  "<=>": ({ args }, context) =>
    context.rewritten(args, ([a, b]) => coalesce([compare("=", a, b), and([isNull(a), isNull(b)])])),
  between,
  in: ({ args }, context) => context.rewritten(args, ([value, ...items]) => equalsAny(value, items)),
  nullif: ({ args, type }, context) =>
    context.rewritten(args, ([a, b]) => {
      const isSame = compare("=", cast(a, b.type), b);
      return choose(and([not(isNull(b)), isSame]), literal(null, type), a);
    }),
  try_cast: ({ args, type }, context) => castKernelOf(args[0], type, context, true),
} satisfies Record<string, VectorForm>;
