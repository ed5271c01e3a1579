/** The tables, masks and parameters that a plan's SQL reads. Generated column names start with `_`. */

import type { Parameter } from "../../expr/expr.ts";
import type { MaskSet } from "../../expr/masks.ts";
import type { Value } from "../../expr/types.ts";
import type { Scan } from "../../plan/operators.ts";

/** A set of row addresses, as data to join against. */
export interface AddressBitmap {
  /** A relation with a row (`block`, `bits`) for each nonzero 64-bit word. Null if no address is listed. */
  readonly relation: string | null;
  /** The fragments whose bits are inverted: there, the set holds exactly the rows that are not listed. */
  readonly inverted: readonly number[];
}

export interface Source {
  /** A query with a column `_f0`, `_f1`, … for each field asked for, by its position in the table. */
  readonly sql: string;
  /** Whether the query also has the BIGINT column `_address`. */
  readonly isAddressed: boolean;
  /** The addresses of deleted rows, which the query still returns. */
  readonly deleted?: AddressBitmap | undefined;
}

/** Addresses that are only "wanted" break ties, and are left out where they cannot be had. */
export type AddressNeed = "needed" | "wanted" | "unused";

export interface Sources {
  /** The source may omit rows that the scan's mask or refine excludes. Returns null if every row is excluded. */
  read(scan: Scan, fields: readonly number[], addresses: AddressNeed): Promise<Source | null>;
  /** `selects` is false if the mask selects the rows that are not in the set. */
  bits(set: MaskSet): Promise<AddressBitmap & { readonly selects: boolean }>;
  parameter(parameter: Parameter): string;
  parameterValue(parameter: Parameter): Value | undefined;
}
