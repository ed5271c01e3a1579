/** What `bindExpr` needs from the query around an expression. A missing hook refuses its construct, naming `clause`. */

import type * as Syntax from "../../../../grammar/syntax.ts";
import type { Query } from "../../../../grammar/syntax.ts";
import type { Comparison, Expr } from "../../../expr/expr.ts";
import type { Mask } from "../../../expr/masks.ts";
import type { DataType } from "../../../expr/types.ts";
import type { Aggregation } from "../../../plan/operators.ts";
import type { WindowCall, WindowSpec } from "../../../plan/windows.ts";
import type { Scope } from "../scope.ts";
import type { Parameters } from "./parameters.ts";

export interface DeclaredFunction {
  readonly name: string;
  readonly parameters: readonly DataType[];
  readonly returns: DataType;
}

export interface AggregateCall extends Omit<Aggregation, "column"> {
  readonly type: DataType;
  readonly at: number;
}

export interface BoundWindowCall extends Omit<WindowCall, "column"> {
  readonly spec: WindowSpec;
  readonly type: DataType;
  readonly at: number;
}

/** Counts only the rows of a query that equal `values` or, with `orUnknown`, that a NULL keeps from differing. */
export interface RowMatch {
  readonly values: readonly Expr[];
  readonly orUnknown: boolean;
}

/** `x IN (…)` is `x = ANY (…)`, and `x > ALL (…)` is `NOT x <= ANY (…)`. */
export type SubqueryUse = { readonly query: Query; readonly at: number } & (
  | { readonly form: "scalar" }
  | { readonly form: "exists"; readonly matching?: RowMatch }
  | { readonly form: "any"; readonly op: Comparison; readonly operand: Expr }
);

export type Bind = (syntax: Syntax.Expr, context: ExprContext) => Expr;

export interface ExprContext {
  readonly scope: Scope;
  /** Ends the sentence "… is not allowed in": `WHERE`, `a CHECK constraint`. */
  readonly clause: string;
  readonly parameters?: Parameters;
  /** From `CREATE FUNCTION`, by `nameKey`. */
  readonly functions?: ReadonlyMap<string, DeclaredFunction>;
  /** What a bare name stands for when `scope` lacks it, or ahead of `scope` if `aliasesFirst`. */
  readonly alias?: (name: string, at: number) => Expr | undefined;
  readonly aliasesFirst?: boolean;
  /** An earlier alias of the same select list. It comes after `scope`, and ahead of an outer query's columns. */
  readonly lateralAlias?: (name: string, at: number, needsStruct: boolean) => Expr | undefined;
  /** Returns the expression that replaces an aggregate call, whose argument was bound in `scope` without aliases. */
  readonly aggregate?: (call: AggregateCall) => Expr;
  /** `grouping(…)` or `grouping_id(…)`, as a value of `type`. */
  readonly grouping?: (keys: readonly Expr[], type: DataType, at: number) => Expr;
  /** Returns the expression that replaces a window call. */
  readonly window?: (call: BoundWindowCall) => Expr;
  /** The windows that the `WINDOW` clause names. */
  readonly namedWindows?: Syntax.Select["windows"];
  readonly subquery?: (use: SubqueryUse, context: ExprContext) => Expr;
  /** Returns the statistics with which `bm25` scores a column. */
  readonly bm25Totals?: (column: Expr, text: Expr, at: number) => Expr;
  /** Inside a subquery, binds an expression in the outer query and returns the variable that holds its value. */
  readonly outer?: (bind: (context: ExprContext) => Expr | undefined) => Expr | undefined;
  /** `$name` */
  readonly variable?: (name: string, at: number) => Expr;
  /** `IN SUBQUERY name`: the name as it was declared, and the type of its column. */
  readonly namedSubquery?: (name: string, at: number) => { readonly name: string; readonly type: DataType };
  /** `address IN MASK name`. The hook checks that the address is one of the mask's table. */
  readonly mask?: (name: string, address: Expr, at: number) => Mask;
}
