/** What `bindExpr` needs from the query around an expression. A missing hook refuses its construct, naming `clause`. */
import type { Query } from "../../../../grammar/syntax.ts";
import type { Expr } from "../../../plan/expr.ts";
import type { Mask } from "../../../plan/masks.ts";
import type { Aggregation } from "../../../plan/operators.ts";
import type { DataType } from "../../../plan/types.ts";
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

export interface BoundSubquery {
  /** The type of its one column. */
  readonly type: DataType;
  /** Casts that column to `type`, adds the query to the plan, and gives its name there. */
  readonly use: (type: DataType) => string;
}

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
  /** Gives what stands for the call. Its argument was bound in `scope`, without aliases or aggregates. */
  readonly aggregate?: (call: AggregateCall) => Expr;
  /** `IN (SELECT …)`. */
  readonly subquery?: (query: Query, at: number) => BoundSubquery;
  /** `IN SUBQUERY name`: the name as it was declared, and the type of its column. */
  readonly namedSubquery?: (name: string, at: number) => { readonly name: string; readonly type: DataType };
  /** `address IN MASK name`. The hook checks that the address is one of the mask's table. */
  readonly mask?: (name: string, address: Expr, at: number) => Mask;
}
