import type { Snapshot } from "../../table.ts";
import type { Add } from "./actions.ts";

export interface DeltaSnapshot extends Snapshot {
  /** The table's folder and live files, which a write checks for changes when it commits. An old version has none. */
  readonly delta?: { readonly table: string; readonly files: readonly Add[] };
}
