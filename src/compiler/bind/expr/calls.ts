/** Calls of built-in, declared and aggregate functions. */

import type * as Syntax from "../../../../grammar/syntax.ts";
import { didYouMean, RowlessError } from "../../../common/errors.ts";
import { clip } from "../../../common/source.ts";
import { type Call, type Expr, literal } from "../../../plan/expr.ts";
import { AGGREGATES, aggregateOf, isAggregateName } from "../../../plan/functions/aggregate.ts";
import { CLOCK_FUNCTIONS, clockParameter } from "../../../plan/functions/clock.ts";
import { canPass } from "../../../plan/functions/coercion.ts";
import { isComparable } from "../../../plan/functions/compare.ts";
import { evaluateConstant } from "../../../plan/functions/evaluate.ts";
import { dimensionOf } from "../../../plan/functions/families/collections.ts";
import { literalValue } from "../../../plan/functions/function.ts";
import { FUNCTIONS, functionOf } from "../../../plan/functions/scalar.ts";
import type { Aggregation } from "../../../plan/operators.ts";
import { DATE, type DataType, DOUBLE, nameKey, STRING, TIMESTAMP, unconstrained } from "../../../plan/types.ts";
import { checkTypeSize } from "../size.ts";
import {
  asCondition,
  checkedCast,
  convert,
  isUntyped,
  resolveUntyped,
  showType,
  typeError,
  unify,
} from "./coercion.ts";
import type { DeclaredFunction, ExprContext } from "./context.ts";
import { refusalOf } from "./unsupported.ts";

export type Bind = (syntax: Syntax.Expr, context: ExprContext) => Expr;

function showArgument(arg: Expr): string {
  const dimension = arg.type.kind === "array" ? dimensionOf(arg) : undefined;
  return showType(arg.type) + (dimension === undefined ? "" : ` of ${dimension}`);
}

const misuse = (name: string, takes: string, args: readonly Expr[], at: number): RowlessError =>
  typeError(`${name} takes ${takes}, not (${clip(args.slice(0, 20).map(showArgument).join(", "), 120)})`, at);

const SPELLINGS: Readonly<Record<string, string>> = { negative: "-", "[]": "a subscript" };

export function builtIn(name: string, given: readonly Expr[], at: number): Expr {
  const entry = functionOf({ name });
  const guess = given.some(isUntyped) ? entry.signature(given) : undefined;
  const args = guess ? given.map((arg, i) => resolveUntyped(arg, guess.parameters[i])) : given;
  const isConstructor = name === "array" || name === "named_struct";
  const signature = args.some(({ type }) => type.kind === "opaque") ? undefined : entry.signature(args);
  if (signature === undefined) throw misuse(SPELLINGS[name] ?? name, entry.takes, given, at);
  if (isConstructor) checkTypeSize(signature.returns, at);
  const converted = args.map((arg, i) => convert(arg, signature.parameters[i]));
  const call: Call = { kind: "Call", type: signature.returns, name: entry.name, args: converted };
  // A constructor of literals is how a literal of its type is written.
  const isLiteral = isConstructor && converted.every((arg) => arg.kind === "Literal");
  return isLiteral ? literal(evaluateConstant(call) ?? null, call.type) : call;
}

/** A chain of `||` is one call: printed as nested calls, a long one would be past the limit on nesting. */
export function operation(op: Syntax.BinaryOperator, left: Expr, right: Expr, at: number): Expr {
  if (op !== "||") return builtIn(op, [left, right], at);
  const extendsChain = left.kind === "Call" && left.name === "concat" && left.type.kind === "string";
  return builtIn("concat", extendsChain ? left.args.concat(right) : [left, right], at);
}

const FIELDS = new Map(
  [
    "year y years yr yrs",
    "quarter qtr",
    "month mon mons months",
    "weekofyear week w weeks",
    "day d days",
    "dayofweek dow",
    "dayofyear doy",
    "hour h hours hr hrs",
    "minute m min mins minutes",
    "second s sec seconds secs",
  ].flatMap((names) => names.split(" ").map((name, _, [first]) => [name, first])),
);

export function extract(field: string, operand: Expr, at: number): Expr {
  const name = FIELDS.get(nameKey(field));
  if (name === "second") return builtIn("date_part", [literal(name, STRING), operand], at);
  if (name !== undefined) return builtIn(name, [operand], at);
  const hint = didYouMean(field, FIELDS.keys());
  throw new RowlessError("unsupported", `extracting ${clip(field)} is not supported`, { at, hint });
}

function coalesce(args: readonly Expr[], name: string, at: number): Expr {
  const unified = unify(args, name, at);
  return unified.length === 1 ? unified[0] : { kind: "Coalesce", type: unified[0].type, args: unified };
}

/** A function that the plan holds as something else. */
interface Shorthand {
  readonly takes: string;
  /** Undefined if the arguments do not suit. */
  readonly expand: (args: readonly Expr[], call: Syntax.Call) => Expr | undefined;
}

const firstOfTwo: Shorthand = {
  takes: "two values",
  expand: (args, { name, at }) => (args.length === 2 ? coalesce(args, name.text, at) : undefined),
};

const castTo = (type: DataType): Shorthand => ({
  takes: "one value",
  expand: (args, { name, at }) => {
    if (args.length === 2) throw new RowlessError("unsupported", `${name.text} with a format is not supported`, { at });
    return args.length === 1 ? checkedCast(args[0], type, at) : undefined;
  },
});

function fieldName(syntax: Syntax.Expr, position: number): string {
  if (syntax.kind === "Column") return syntax.parts[syntax.parts.length - 1].text;
  return syntax.kind === "GetField" ? syntax.name.text : `col${position + 1}`;
}

const SHORTHANDS = new Map<string, Shorthand>(
  Object.entries({
    coalesce: {
      takes: "one or more values",
      expand: (args, { at }) => (args.length > 0 ? coalesce(args, "coalesce", at) : undefined),
    },
    nvl: firstOfTwo,
    ifnull: firstOfTwo,
    if: {
      takes: "a condition and two values",
      expand: (args, { at }) => {
        if (args.length !== 3) return undefined;
        const when = asCondition(args[0], "the condition of if", at);
        const [result, otherwise] = unify(args.slice(1), "if", at);
        return { kind: "Case", type: result.type, operand: null, branches: [{ when, result }], otherwise };
      },
    },
    to_date: castTo(DATE),
    to_timestamp: castTo(TIMESTAMP),
    date_part: {
      takes: functionOf({ name: "date_part" }).takes,
      expand: (args, { at }) => {
        const field = literalValue(args[0]);
        return args.length === 2 && typeof field === "string" ? extract(field, args[1], at) : undefined;
      },
    },
    struct: {
      takes: "one or more values",
      expand: (args, call) => {
        const pairs = args.flatMap((arg, i) => [literal(fieldName(call.args[i], i), STRING), arg]);
        return args.length > 0 ? builtIn("named_struct", pairs, call.at) : undefined;
      },
    },
  } satisfies Record<string, Shorthand>),
);

/** The entries that only an operator reaches. */
const isOperator = (name: string): boolean => !/^\w+$/.test(name) || ["between", "in", "try_cast"].includes(name);

export function isBuiltIn(name: string): boolean {
  const key = nameKey(name);
  return (
    (FUNCTIONS.has(key) && !isOperator(key)) || SHORTHANDS.has(key) || CLOCK_FUNCTIONS.has(key) || isAggregateName(key)
  );
}

const callableNames = (): string[] =>
  [...FUNCTIONS.keys(), ...SHORTHANDS.keys(), ...CLOCK_FUNCTIONS.keys(), ...Object.keys(AGGREGATES)].filter(isBuiltIn);

function userCall({ name, parameters, returns }: DeclaredFunction, args: readonly Expr[], at: number): Expr {
  if (args.length !== parameters.length || !args.every((arg, i) => canPass(arg.type, parameters[i]))) {
    throw misuse(clip(name), `(${clip(parameters.map(showType).join(", "), 120)})`, args, at);
  }
  const converted = args.map((arg, i) => checkedCast(arg, unconstrained(parameters[i]), at));
  return { kind: "UserCall", type: unconstrained(returns), name, args: converted };
}

function aggregate(name: Aggregation["name"], call: Syntax.Call, context: ExprContext, bind: Bind): Expr {
  const { distinct, star, at } = call;
  if (!context.aggregate) throw new RowlessError("grouping", `${name}() is not allowed in ${context.clause}`, { at });
  const inner = { ...context, clause: "an aggregate's argument", aggregate: undefined, alias: undefined };
  const args = call.args.map((arg) => bind(arg, inner));
  const isText = args[0]?.type.kind === "string" || args[0]?.type.kind === "null";
  const entry = aggregateOf(name);
  const argument = isText && entry.isArithmetic ? convert(args[0], DOUBLE) : (args[0] ?? null);
  const type = args.length === (star ? 0 : 1) ? entry.returns(argument?.type ?? null) : undefined;
  if (type === undefined || (distinct && !(argument && isComparable(argument.type)))) {
    const takes = distinct ? "one value that can be compared" : entry.takes;
    throw star ? typeError(`${name} takes ${takes}, not *`, at) : misuse(name, takes, args, at);
  }
  return context.aggregate({ name, argument, distinct, type, at });
}

export function bindCall(call: Syntax.Call, context: ExprContext, bind: Bind): Expr {
  const { at } = call;
  const name = nameKey(call.name.text);
  const declared = context.functions?.get(name);
  if (declared === undefined && isAggregateName(name)) return aggregate(name, call, context, bind);
  if (declared === undefined && !isBuiltIn(name)) {
    const names = callableNames().concat(Array.from(context.functions?.values() ?? [], (known) => known.name));
    const hint = didYouMean(name, names) ?? "declare your own with CREATE FUNCTION";
    throw (
      refusalOf(name, at) ??
      new RowlessError("unknown-function", `unknown function ${clip(call.name.text)}`, { at, hint })
    );
  }
  if (call.star || call.distinct) {
    throw typeError(`${clip(name)} is not an aggregate, so it does not take ${call.star ? "*" : "DISTINCT"}`, at);
  }
  const args = call.args.map((arg) => bind(arg, context));
  if (declared !== undefined) return userCall(declared, args, at);
  const clockType = CLOCK_FUNCTIONS.get(name);
  if (clockType) {
    if (args.length > 0) throw misuse(name, "no arguments", args, at);
    if (context.parameters) return clockParameter(name, clockType);
    throw new RowlessError("unsupported", `${name}() is not allowed in ${context.clause}`, { at });
  }
  const shorthand = SHORTHANDS.get(name);
  if (shorthand === undefined) return builtIn(name, args, at);
  const expanded = shorthand.expand(args, call);
  if (expanded === undefined) throw misuse(name, shorthand.takes, args, at);
  return expanded;
}
