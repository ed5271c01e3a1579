/** Where a run leaves what its script declares, for later scripts. */

import type { Catalog, Namespace } from "../compiler/index.ts";
import type { TableDefinition } from "../plan/tables.ts";

/** Undefined, from either method, means that the declaration ends with the run. */
export interface Declarations {
  /** `isExplicit` says that the text declares the table, and does not merely use it. */
  tablesFor(name: string, isExplicit: boolean): Namespace<TableDefinition> | undefined;
  /** For a function, or for a mask on that table. */
  catalogFor(table?: string): Catalog | undefined;
  drop(name: string): void;
}

/** For a script that no other follows. */
export const KEEP_NOTHING: Declarations = { tablesFor: () => undefined, catalogFor: () => undefined, drop() {} };
