/** What a `Write` takes from its input. */
import { type Column, newColumn } from "../expr/expr.ts";
import { BOOLEAN, UBIGINT } from "../expr/types.ts";
import type { Write } from "./operators.ts";
import { type Constraint, ROW_ADDRESS } from "./tables.ts";

type Target = Pick<Write, "table" | "change">;

const ADDRESS = newColumn(ROW_ADDRESS, UBIGINT);
const IS_DELETED = newColumn("_deleted", BOOLEAN);

/**
 * An update takes each row's new values and then its address. A merge also takes whether the row is deleted, and then
 * the values are its old ones. A row that a merge inserts has a NULL address.
 */
export function writtenColumns({ table: { columns }, change }: Target): readonly Column[] {
  switch (change) {
    case undefined:
      return columns;
    case "delete":
      return [ADDRESS];
    case "update":
      return [...columns, ADDRESS];
    case "merge":
      return [...columns, ADDRESS, IS_DELETED];
  }
}

/** The constraints that the input's rows must meet. */
export const constraintsOf = ({ table, change }: Target): readonly Constraint[] =>
  change === "delete" ? [] : table.constraints;
