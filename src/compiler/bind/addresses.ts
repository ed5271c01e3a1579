/** Which table a row address belongs to. A mask means nothing on the addresses of another. */
import { RowlessError } from "../../common/errors.ts";
import { clip } from "../../common/source.ts";
import type { Expr } from "../../expr/expr.ts";
import type { MaskSet } from "../../expr/masks.ts";
import { addressSourcesOf } from "../../plan/analysis/addresses.ts";
import type { Plan } from "../../plan/operators.ts";
import { ROW_ADDRESS } from "../../plan/tables.ts";

/** The tables whose addresses an expression over `node` may hold. Null stands for any other value. */
export const addressTablesOf = (expr: Expr, node: Plan): (string | null)[] =>
  addressSourcesOf(expr, node).flatMap((source) => {
    if (source.kind === "padding") return [];
    return source.kind === "own" ? source.scan.table.name : null;
  });

export function checkAddressTables(mask: MaskSet, origins: readonly (string | null)[], at: number): void {
  const other = origins.find((origin) => origin !== mask.table);
  if (other === undefined) return;
  const found = other === null ? "this is not a row address" : `this is a row address of ${clip(other)}`;
  const hint = `test the ${ROW_ADDRESS} of ${clip(mask.table)}`;
  throw new RowlessError("type", `mask ${clip(mask.name ?? "")} is on ${clip(mask.table)}, but ${found}`, { at, hint });
}
