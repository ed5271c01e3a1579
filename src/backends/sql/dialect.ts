/** What the query writer asks of an engine's SQL. Every text that it gives can stand as an operand of anything. */
import type { Column, Expr, InMask, InSubquery, Parameter } from "../../plan/expr.ts";
import type { Mask } from "../../plan/masks.ts";
import type { Constraint } from "../../plan/tables.ts";
import type { DataType, Value } from "../../plan/types.ts";
import type { Bits, Sources } from "./sources.ts";

/** The parts of an expression that only the plan around it can spell. */
export interface Names {
  column(column: Column): string;
  parameter(parameter: Parameter): string;
  /** Undefined if the SQL is printed without the value. */
  parameterValue(parameter: Parameter): Value | undefined;
  membership(test: InMask | InSubquery): string;
}

export interface ExprWriter {
  write(expr: Expr): string;
  /** As `write`, but the engine may not move an expression that can fail to where it would see more rows. */
  pinned(expr: Expr): string;
}

/** Tests of row addresses against masks, and the joins that one `SELECT` needs for them. */
export interface MaskJoins {
  /** The text that follows `SELECT`. */
  readonly hint: string;
  /** The text that follows the `FROM` clause. */
  readonly clauses: string;
  /** `address` is a BIGINT that is not null. */
  has(bits: Bits, address: string): string;
  selects(mask: Mask, address: string): Promise<string>;
  /** As `selects`, for a value of any integer type, which may be null or past the last address. */
  selectsValue(mask: Mask, value: string): Promise<string>;
}

export interface SqlDialect {
  /** As a message names it: "Spark SQL". */
  readonly name: string;
  exprWriter(names: Names): ExprWriter;
  maskJoins(sources: Sources, newAlias: () => string): MaskJoins;
  typeText(type: DataType): string;
  literal(value: Value, type: DataType): string;
  cast(type: DataType, text: string): string;
  /** A test that is FALSE where `text` is NULL. */
  isTrue(text: string): string;
  /** The same value, in a form that the engine's optimizer neither moves nor folds. */
  pin(text: string): string;
  /** Whether the engine's optimizer may move a term that cannot fail, and still give the same rows. */
  isPushable(term: Expr): boolean;
  /** `operand IN relation`, whose one column is `value`. `spansJoin` says that the operand reads both sides of an outer join. */
  inSubquery(operand: string, relation: string, spansJoin: boolean): string;
  /** A query of the rows of literals, with these names for their columns. */
  inlineTable(rows: readonly (readonly string[])[], names: readonly string[]): string;
  /** A query of `count` of the relation's rows after `offset`. `orderBy` is a whole clause, or empty. */
  limited(relation: string, orderBy: string, count: number | null, offset: number): string;
  /** A condition that raises `too-many-rows` where `count` is over 1, and is true elsewhere. */
  atMostOne(count: string): string;
  /** A call of an aggregate function. `operand` is `*`, or a column that may have `DISTINCT` in front. */
  aggregate(name: string, operand: string): string;
  /** Whether the engine can read one common table expression in several places, whatever it holds. */
  readonly sharesQueries: boolean;
  /** A number that differs from row to row of one query. */
  readonly uniqueId: string;
  /** A condition that is true of a row that meets the constraints, and raises the first violation of any other. */
  enforces(constraints: readonly Constraint[], names: Names): string;
}
