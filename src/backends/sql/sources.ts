/** What the SQL of a plan reads. Names that it makes up start with `_`. */

import type { Parameter } from "../../expr/expr.ts";
import type { MaskSet } from "../../expr/masks.ts";
import type { Value } from "../../expr/types.ts";
import type { Scan } from "../../plan/operators.ts";

/** A set of row addresses, as data to join against. */
export interface Bits {
  /** It has a row (`block`, `bits`) for each run of 64 addresses of which some are listed. Null if none is. */
  readonly relation: string | null;
  /** The fragments in which the set has just the rows that are not listed. */
  readonly inverted: readonly number[];
}

export interface Source {
  /** A query with a column `_f0`, `_f1`, … for each field asked for, by its position in the table. */
  readonly sql: string;
  /** Whether it also has `_address`, a BIGINT. */
  readonly isAddressed: boolean;
  /** The addresses of the rows that it has and the table does not. */
  readonly deleted?: Bits | undefined;
}

/** Addresses that are only "wanted" break ties, and are left out where they cannot be had. */
export type AddressNeed = "needed" | "wanted" | "unused";

export interface Sources {
  /** It may leave out rows that the scan's mask or refine rules out. Null if that is all of them. */
  read(scan: Scan, fields: readonly number[], addresses: AddressNeed): Promise<Source | null>;
  /** `selects` is false if the mask selects the rows that are not in the set. */
  bits(set: MaskSet): Promise<Bits & { readonly selects: boolean }>;
  parameter(parameter: Parameter): string;
  parameterValue(parameter: Parameter): Value | undefined;
}
