/** What is known of a plan's tables and masks without reading their rows. */
import type { MaskSet } from "../../expr/masks.ts";
import type { TableDefinition } from "../../plan/tables.ts";

/** The statistics of one column. An absent field is unknown. */
export interface ColumnStatistics {
  /** For a number, a date or a timestamp: the least and the greatest value, as it is stored. */
  readonly range?: readonly [number, number] | undefined;
  /** About how many distinct values it has, if its writer counted them. */
  readonly distinct?: number | undefined;
  readonly nullShare?: number | undefined;
}

export interface TableStatistics {
  readonly rows: number;
  /** By the field's position in the table. */
  column(field: number): ColumnStatistics;
}

/** The number of addresses that a set lists, and whether it selects those or all the others. */
export interface MaskCount {
  readonly listed: number;
  readonly selects: boolean;
}

export interface Statistics {
  readonly tables: ReadonlyMap<TableDefinition, TableStatistics>;
  readonly masks: ReadonlyMap<MaskSet, MaskCount>;
}

export const NO_STATISTICS: Statistics = { tables: new Map(), masks: new Map() };
