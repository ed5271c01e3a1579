/** Expressions. Every one is typed, and every conversion is a `Cast`: the operands of a node already agree. */
import { setTableAlias, tableAliasOf } from "./aliases.ts";
import type { Mask } from "./masks.ts";
import { BOOLEAN, type DataType, sameType, type Value } from "./types.ts";

export type Expr =
  | Column
  | Literal
  | Parameter
  | Cast
  | Compare
  | Junction
  | Not
  | IsNull
  | InList
  | InMask
  | InSubquery
  | Case
  | Coalesce
  | GetField
  | Call
  | UserCall;

interface Typed<Kind extends string> {
  readonly kind: Kind;
  readonly type: DataType;
}

/** A column is identified by its id. Its name is only for display, and two columns may share one. */
export interface Column extends Typed<"Column"> {
  readonly id: number;
  readonly name: string;
}

export interface Literal extends Typed<"Literal"> {
  readonly value: Value;
}

/** `:name`. Its value is not in the plan, so no rule can come to depend on it. */
export interface Parameter extends Typed<"Parameter"> {
  readonly name: string;
  /** Set for `now()` and its like, whose value is the time at which the statement starts to run. */
  readonly isClock?: true;
  /** Set for `$name`, whose value comes from an `Apply` or a `Subquery` higher in the plan. */
  readonly isVariable?: true;
}

export interface Cast extends Typed<"Cast"> {
  readonly operand: Expr;
}

export type Comparison = "=" | "<>" | "<" | "<=" | ">" | ">=";

/** The comparison that is false where this one is true. That holds for floats too, because NaN is above every number. */
export const OPPOSITE: Readonly<Record<Comparison, Comparison>> = {
  "=": "<>",
  "<>": "=",
  "<": ">=",
  "<=": ">",
  ">": "<=",
  ">=": "<",
};

/** The comparison that means the same with its sides exchanged. */
export const MIRRORED: Readonly<Record<Comparison, Comparison>> = {
  "=": "=",
  "<>": "<>",
  "<": ">",
  "<=": ">=",
  ">": "<",
  ">=": "<=",
};

export interface Compare extends Typed<"Compare"> {
  readonly op: Comparison;
  readonly left: Expr;
  readonly right: Expr;
}

/** A flat `AND` or `OR` of two or more terms, evaluated left to right until one decides it. */
export interface Junction extends Typed<"And" | "Or"> {
  readonly terms: readonly Expr[];
}

export interface Not extends Typed<"Not"> {
  readonly operand: Expr;
}

export interface IsNull extends Typed<"IsNull"> {
  readonly operand: Expr;
}

/** `IN` over literals, held as bare values of the operand's type. A NULL among them is `hasNull`. */
export interface InList extends Typed<"InList"> {
  readonly operand: Expr;
  readonly values: readonly Value[];
  readonly hasNull: boolean;
}

/** The operand is a row address of the mask's table. */
export interface InMask extends Typed<"InMask"> {
  readonly operand: Expr;
  readonly mask: Mask;
}

/** `IN (SELECT …)`. The query is the `Subquery` operator of that name, higher in the plan. */
export interface InSubquery extends Typed<"InSubquery"> {
  readonly operand: Expr;
  readonly name: string;
}

/** With an operand, each `when` is a value to equal. The operand is evaluated once. */
export interface Case extends Typed<"Case"> {
  readonly operand: Expr | null;
  readonly branches: readonly { readonly when: Expr; readonly result: Expr }[];
  readonly otherwise: Expr;
}

/** Stops at the first argument that is not null. */
export interface Coalesce extends Typed<"Coalesce"> {
  readonly args: readonly Expr[];
}

export interface GetField extends Typed<"GetField"> {
  readonly operand: Expr;
  readonly index: number;
}

/** A built-in function or operator, by its lower-case name: `+`, `like`, `cosine_distance`. */
export interface Call extends Typed<"Call"> {
  readonly name: string;
  readonly args: readonly Expr[];
}

/** A function from `CREATE FUNCTION`. It runs only on rows, may fail, and may give another value each time. */
export interface UserCall extends Typed<"UserCall"> {
  readonly name: string;
  readonly args: readonly Expr[];
}

let lastColumnId = 0;

export const newColumn = (name: string, type: DataType): Column => ({ kind: "Column", type, id: ++lastColumnId, name });

export const literal = (value: Value, type: DataType): Literal => ({ kind: "Literal", type, value });

/** A column like this one, with an id of its own. */
export const twinOf = (column: Column): Column =>
  setTableAlias(newColumn(column.name, column.type), tableAliasOf(column));

export const variable = (name: string, type: DataType): Parameter => ({
  kind: "Parameter",
  type,
  name,
  isVariable: true,
});

export const isVariable = (expr: Expr): expr is Parameter & { isVariable: true } =>
  expr.kind === "Parameter" && expr.isVariable === true;

export const TRUE: Literal = literal(true, BOOLEAN);
export const FALSE: Literal = literal(false, BOOLEAN);
export const UNKNOWN: Literal = literal(null, BOOLEAN);

export const isLiteral = (expr: Expr, value: boolean | null): boolean =>
  expr.kind === "Literal" && expr.value === value;

export const cast = (operand: Expr, type: DataType): Expr =>
  sameType(operand.type, type) ? operand : { kind: "Cast", type, operand };

export const compare = (op: Comparison, left: Expr, right: Expr): Compare => ({
  kind: "Compare",
  type: BOOLEAN,
  op,
  left,
  right,
});

/** The same comparison, with its sides exchanged. */
export const mirrored = ({ op, left, right }: Compare): Compare => compare(MIRRORED[op], right, left);

export const not = (operand: Expr): Not => ({ kind: "Not", type: BOOLEAN, operand });

export const isNull = (operand: Expr): IsNull => ({ kind: "IsNull", type: BOOLEAN, operand });

/** `left <=> right`, which is true of two NULLs and never NULL itself. */
export const notDistinct = (left: Expr, right: Expr): Call => ({
  kind: "Call",
  type: BOOLEAN,
  name: "<=>",
  args: [left, right],
});

/** `CASE WHEN when THEN result END`, or just the result if the condition is TRUE. */
export const onlyIf = (when: Expr, result: Expr): Expr =>
  isLiteral(when, true)
    ? result
    : {
        kind: "Case",
        type: result.type,
        operand: null,
        branches: [{ when, result }],
        otherwise: literal(null, result.type),
      };

export const coalesce = (args: readonly Expr[]): Expr =>
  args.length === 1 ? args[0] : { kind: "Coalesce", type: args[0].type, args };

function junction(kind: Junction["kind"], given: readonly Expr[]): Expr {
  if (given.length <= 1) return given[0] ?? (kind === "And" ? TRUE : FALSE);
  let nested = false;
  for (let i = 0; i < given.length && !nested; i++) nested = given[i].kind === kind;
  const terms = nested ? given.flatMap((term) => (term.kind === kind ? term.terms : term)) : given;
  return { kind, type: BOOLEAN, terms };
}

export const and = (terms: readonly Expr[]): Expr => junction("And", terms);

/** A predicate with more terms at its end. */
export const andAlso = (predicate: Expr | null, terms: readonly Expr[]): Expr =>
  and(predicate && !isLiteral(predicate, true) ? [...conjunctsOf(predicate), ...terms] : terms);

export const or = (terms: readonly Expr[]): Expr => junction("Or", terms);

/** The two sides of `=` or of `<=>`. */
export function equalSidesOf(term: Expr): readonly Expr[] | undefined {
  if (term.kind === "Compare" && term.op === "=") return [term.left, term.right];
  return term.kind === "Call" && term.name === "<=>" ? term.args : undefined;
}

/** The inverse of `and`: TRUE has no terms. */
export const conjunctsOf = (predicate: Expr): readonly Expr[] =>
  predicate.kind === "And" ? predicate.terms : isLiteral(predicate, true) ? [] : [predicate];
