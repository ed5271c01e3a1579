/** Which table a row address belongs to. A mask means nothing on the addresses of another. */
import { RowlessError } from "../errors.ts";
import type { Expr } from "../plan/expr.ts";
import type { MaskSet } from "../plan/masks.ts";
import type { Plan } from "../plan/operators.ts";
import { ROW_ADDRESS } from "../plan/tables.ts";
import { outputOf } from "../plan/tree.ts";
import { clip } from "../source.ts";

/** The tables whose addresses an expression over `node` may hold. Null stands for any other value. */
export function originsOf(expr: Expr, node: Plan): (string | null)[] {
  if (expr.kind !== "Column") return [null];
  const isIt = ({ id }: { readonly id: number }): boolean => id === expr.id;
  switch (node.kind) {
    case "Scan":
      return [node.columns.find(isIt)?.name === ROW_ADDRESS ? node.table.name : null];
    case "Values":
    case "Foreign":
      return [null];
    case "Project":
    case "Aggregate": {
      const item = (node.kind === "Project" ? node.items : node.groups).find(({ column }) => isIt(column));
      return item ? originsOf(item.expr, node.input) : [null];
    }
    case "Join":
      return originsOf(expr, outputOf(node.right).some(isIt) ? node.right : node.left);
    case "Union": {
      const position = node.columns.findIndex(isIt);
      return position < 0 ? [null] : node.inputs.flatMap((input) => originsOf(outputOf(input)[position], input));
    }
    default:
      return originsOf(expr, node.input);
  }
}

export function checkOrigins(mask: MaskSet, origins: readonly (string | null)[], at: number): void {
  const other = origins.find((origin) => origin !== mask.table);
  if (other === undefined) return;
  const found = other === null ? "this is not a row address" : `this is a row address of ${clip(other)}`;
  const hint = `test the ${ROW_ADDRESS} of ${clip(mask.table)}`;
  throw new RowlessError("type", `mask ${clip(mask.name ?? "")} is on ${clip(mask.table)}, but ${found}`, { at, hint });
}
