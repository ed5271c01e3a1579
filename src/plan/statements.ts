/** The statements of a bound script. */
import type { MaskSet } from "./masks.ts";
import type { Plan } from "./operators.ts";
import type { TableDefinition } from "./tables.ts";
import type { DataType } from "./types.ts";

export type Statement = CreateTable | CreateMask | CreateFunction | CreateIndex | DropIndex | PlanStatement;

interface Placed<Kind extends string> {
  readonly kind: Kind;
  /** An offset in the script. What came from outside has that of the statement that first used it. */
  readonly at: number;
}

export interface CreateTable extends Placed<"CreateTable"> {
  readonly table: TableDefinition;
  readonly ifNotExists: boolean;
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

export const METRICS = ["l2", "cosine", "dot"] as const;

/** An IVF index. An option that was not written is null. */
export interface IndexDefinition {
  readonly name: string;
  readonly table: string;
  readonly column: string;
  readonly metric: (typeof METRICS)[number] | null;
  readonly lists: number | null;
}

export interface DropIndex extends Placed<"DropIndex"> {
  readonly name: string;
  /** The table after `ON`, if one was written. */
  readonly table: string | null;
  readonly ifExists: boolean;
}

/** A query, an insert or a typed plan. */
export interface PlanStatement extends Placed<"Plan"> {
  readonly plan: Plan;
  /** A typed plan as it was written, before the transitions and checks that it lacks were added. */
  readonly written?: Plan;
}
