import type { Column, Expr } from "./expr.ts";
import type { DataType, Field } from "./types.ts";

export type TableFormat = "memory" | "parquet" | "arrow" | "delta" | "lance";

/** What the compiler knows of a table. Its rows and files are the business of `storage`. */
export interface TableDefinition {
  readonly name: string;
  readonly format: TableFormat;
  /** An absolute path. Null for a table in memory. */
  readonly location: string | null;
  readonly fields: readonly Field[];
  readonly partitionedBy: readonly string[];
  /** One column for each field, for `constraints` to be written in. No plan holds these columns. */
  readonly columns: readonly Column[];
  /** In the order in which a row is checked: CHECKs, then NOT NULLs with parents first, then lengths. */
  readonly constraints: readonly Constraint[];
  /** Why it can only be read, such as a stored CHECK that is outside the language. */
  readonly unwritable?: string;
}

export type Constraint = NotNullConstraint | CheckConstraint | LengthConstraint;

/** `expr` is a column or a field nested in one. A null parent makes it null, and so violates it. */
export interface NotNullConstraint {
  readonly kind: "NotNull";
  readonly expr: Expr;
}

/** `expr` must be true: NULL violates it. */
export interface CheckConstraint {
  readonly kind: "Check";
  readonly name: string;
  readonly expr: Expr;
}

/** `expr`, a column or a nested field, must fit `type`: a `VARCHAR(n)`, or an array with one inside. */
export interface LengthConstraint {
  readonly kind: "Length";
  readonly expr: Expr;
  readonly type: DataType;
}

/** The hidden column of every table. No stored column may have this name. */
export const ROW_ADDRESS = "_rowaddr";

export const isTopLevelNotNull = (constraint: Constraint): constraint is NotNullConstraint =>
  constraint.kind === "NotNull" && constraint.expr.kind === "Column";
