import type { Offsets } from "../../mask/address-set.ts";
import type { Fragment } from "../../storage/table.ts";
import type { ScannedGroup } from "./joined-group.ts";
import type { PackedRows } from "./packed-rows.ts";

/** A row group that a scan must read. */
export interface Candidate {
  readonly source: Fragment;
  /** The id of `source`. */
  readonly fragment: number;
  readonly group: ScannedGroup;
  /** Never empty. */
  readonly rows: PackedRows;
  /** How many those are. Unlike `rows`, it is not narrowed by what earlier queries found. */
  readonly eligible: number;
  readonly deleted: Offsets | null;
  /** The rows on the scan's side of an index, if the index holds only some of the fragment. */
  readonly share: Offsets | undefined;
}
