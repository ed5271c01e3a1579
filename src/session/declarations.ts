/** Where a run leaves what its script declares, for later scripts. */

import type { Catalog, Namespace } from "../compiler/index.ts";
import type { TableDefinition } from "../plan/tables.ts";

/** Undefined, from either method, means that the declaration ends with the run. */
export interface Declarations {
  /** `isExplicit` says that the text declares the table, and does not merely use it. */
  tablesFor(name: string, isExplicit: boolean): Namespace<TableDefinition> | undefined;
  /** The catalog that keeps a declared function, or a mask declared on `table`. */
  catalogFor(table?: string): Catalog | undefined;
  drop(name: string): void;
}

/** Keeps no declaration. It is for a script that no other follows. */
export const KEEP_NOTHING: Declarations = { tablesFor: () => undefined, catalogFor: () => undefined, drop() {} };
