/** What the query writer needs from an engine's SQL. No expression that a method returns needs parentheses. */

import type { Expr } from "../../expr/expr.ts";
import type { DataType, Value } from "../../expr/types.ts";
import type { Join } from "../../plan/operators.ts";
import type { Constraint } from "../../plan/tables.ts";
import type { WindowCall } from "../../plan/windows.ts";
import type { ExprWriter, NameResolver } from "./expr.ts";

/** A call of an aggregate function. */
export interface AggregateCall {
  readonly name: string;
  /** `*`, or a column that may have `DISTINCT` in front. */
  readonly operand: string;
  readonly operandType: DataType | undefined;
  readonly type: DataType;
  /** The `OVER` or `FILTER` clause with a space in front, or nothing. */
  readonly over: string;
}

export interface SqlDialect {
  /** The dialect's name in messages, such as "Spark SQL". */
  readonly name: string;
  exprWriter(names: NameResolver): ExprWriter;
  /** A hint to broadcast these small relations, followed by a space. */
  broadcastHint(aliases: readonly string[]): string;
  readonly shiftRight: (value: string, bits: string) => string;
  typeText(type: DataType): string;
  literal(value: Value, type: DataType): string;
  cast(type: DataType, text: string): string;
  /** A test that is FALSE where `text` is NULL. */
  isTrue(text: string): string;
  /** The same value, in a form that the engine's optimizer neither moves nor folds. */
  pin(text: string): string;
  /** A query of the relation's rows, into which the engine's optimizer moves no condition. */
  fence(relation: string): string;
  /** Whether `pin` has no effect on this engine, so that an expression that can fail must read from a fence. */
  readonly needsFences: boolean;
  /** What follows `FROM` for a join of two relations, up to its `ON`. */
  join(node: Join, left: string, right: string): string;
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
  /** An aggregate call, cast where needed to the type that rowless gives it. */
  aggregate(call: AggregateCall): string;
  /** A call of a window function, cast where needed to rowless's type. `over` is as in `AggregateCall`. */
  windowFunction(call: WindowCall, write: (expr: Expr) => string, over: string): string;
  /** Whether the engine can read one common table expression in several places, whatever it holds. */
  readonly sharesQueries: boolean;
  /** A condition that is always true, for the outermost query of one that has both shared steps and a limit or a fence. */
  readonly materializesShared?: string;
  /** The most keys for which the engine's own `GROUPING SETS` is used. It must give an empty set's row from no input. */
  readonly maxGroupingKeys: number;
  /** Whether steps are subqueries, where the engine is slow to plan many common table expressions. */
  readonly nestsSteps: boolean;
  /** Whether the engine filters a scan by the keys that a join holds, and not by those of an `IN`. */
  readonly filtersScansByKeys: boolean;
  /** A number that differs from row to row of one query. */
  readonly uniqueId: string;
  /** A condition that is true of a row that meets the constraints, and raises the first violation of any other. */
  enforces(constraints: readonly Constraint[], names: NameResolver): string;
}
