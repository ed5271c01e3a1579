/** The statements of a bound script. */
import type { RowlessError } from "../common/errors.ts";
import type { MaskSet } from "../expr/masks.ts";
import type { DataType } from "../expr/types.ts";
import type { IndexDefinition } from "./indexes.ts";
import type { Plan } from "./operators.ts";
import type { TableDefinition } from "./tables.ts";

export type Statement =
  | CreateTable
  | DropTable
  | SetProperties
  | AddColumns
  | Optimize
  | Vacuum
  | CreateMask
  | CreateFunction
  | CreateIndex
  | DropIndex
  | PlanStatement;

interface Placed<Kind extends string> {
  readonly kind: Kind;
  /** The statement's offset in the script. An added declaration has that of the statement that first needed it. */
  readonly at: number;
}

export interface CreateTable extends Placed<"CreateTable"> {
  readonly table: TableDefinition;
  readonly ifNotExists: boolean;
  /**
   * Present for `CREATE TABLE … AS`, whose table comes to be only with the rows of the insert that has the same `at`.
   * It has a `refusal` if its location holds rows already, so that only a rerun under `txn` can succeed.
   */
  readonly asSelect?: { readonly refusal: RowlessError | undefined };
}

/** Detaches a table, and deletes no file. */
export interface DropTable extends Placed<"DropTable"> {
  readonly name: string;
}

export interface SetProperties extends Placed<"SetProperties"> {
  readonly table: TableDefinition;
  readonly properties: ReadonlyMap<string, string>;
}

export interface AddColumns extends Placed<"AddColumns"> {
  readonly table: TableDefinition;
  /** The table as later statements know it. The new fields come after the old. */
  readonly altered: TableDefinition;
}

export interface Optimize extends Placed<"Optimize"> {
  readonly table: TableDefinition;
}

export interface Vacuum extends Placed<"Vacuum"> {
  readonly table: TableDefinition;
  /** The retention in hours, or null for the table's own. */
  readonly hours: number | null;
  readonly isDryRun: boolean;
}

export interface CreateMask extends Placed<"CreateMask"> {
  readonly mask: NamedMask;
}

export type NamedMask = MaskSet & { readonly name: string };

export interface CreateFunction extends Placed<"CreateFunction"> {
  readonly function: FunctionDefinition;
}

export interface FunctionDefinition {
  readonly name: string;
  readonly parameters: readonly DataType[];
  readonly returns: DataType;
}

export interface CreateIndex extends Placed<"CreateIndex"> {
  readonly index: IndexDefinition;
  readonly ifNotExists: boolean;
}

export interface DropIndex extends Placed<"DropIndex"> {
  readonly name: string;
  /** Null if no table has such an index. */
  readonly table: string | null;
  readonly ifExists: boolean;
}

/** A query, an insert or a typed plan. */
export interface PlanStatement extends Placed<"Plan"> {
  readonly plan: Plan;
  /** The indexes that its tables have when it runs. */
  readonly indexes?: readonly IndexDefinition[];
  /** A typed plan as it was written, before the transitions and checks that it lacks were added. */
  readonly written?: Plan;
}
