/**
 * Which columns hold the own address of a scanned row. `Take` and `MaskFilter` accept any UBIGINT column, such as a
 * stored reference to some other row, so neither a column's place nor its name says that it is one.
 */

import type { Column, Expr } from "../../expr/expr.ts";
import { JOIN_TYPES } from "../join-types.ts";
import type { PassThrough } from "../operator-table.ts";
import type { Plan, Scan, Take } from "../operators.ts";
import { ROW_ADDRESS } from "../tables.ts";
import { outputOf } from "../tree.ts";

export type AddressSource =
  /** The address of a row that the scan gave, and so of one that passed its mask, its deletions and its refine. */
  | { readonly kind: "own"; readonly scan: Scan }
  /** The NULL that an outer join gives for a row with no match. */
  | { readonly kind: "padding" }
  /** A NULL constant or a column of an empty plan, which is what rules leave of a scan that gives no rows. */
  | { readonly kind: "none" }
  /** A stored or computed number, which may name any row. */
  | { readonly kind: "foreign" };

const PADDING: AddressSource = { kind: "padding" };
const NONE: AddressSource = { kind: "none" };
const FOREIGN: AddressSource = { kind: "foreign" };

/** Whether a part of a scan's own column list or refine is the row's address. Only there does the name tell. */
export const isAddressField = (expr: Expr): boolean => expr.kind === "Column" && expr.name === ROW_ADDRESS;

/** Whether an expression over a scan's output is the address of the row itself. */
export const isOwnAddress = (expr: Expr, scan: Scan): boolean =>
  expr.kind === "Column" && scan.columns.some((column) => column.id === expr.id && isAddressField(column));

/** Everywhere that the values of an expression over `node` may come from. */
export function addressSourcesOf(expr: Expr, node: Plan): AddressSource[] {
  if (expr.kind !== "Column") return [expr.kind === "Literal" && expr.value === null ? NONE : FOREIGN];
  const isIt = ({ id }: Column): boolean => id === expr.id;
  switch (node.kind) {
    case "Scan":
      return [isOwnAddress(expr, node) ? { kind: "own", scan: node } : FOREIGN];
    case "Values":
      return [node.rows.length === 0 ? NONE : FOREIGN];
    case "Project":
    case "Aggregate":
    case "GroupingSets": {
      const item = (node.kind === "Project" ? node.items : node.groups).find(({ column }) => isIt(column));
      if (!item) return [FOREIGN];
      return addressSourcesOf(item.expr, node.input).concat(node.kind === "GroupingSets" ? PADDING : []);
    }
    case "Join": {
      const side = outputOf(node.right).some(isIt) ? "right" : "left";
      return addressSourcesOf(expr, node[side]).concat(JOIN_TYPES[node.type][side].isPadded ? PADDING : []);
    }
    case "Union": {
      const position = node.columns.findIndex(isIt);
      if (position < 0) return [FOREIGN];
      return node.inputs.flatMap((input) => addressSourcesOf(outputOf(input)[position], input));
    }
    case "Take":
    case "Window":
    case "Explode":
    case "Apply":
      return outputOf(node.input).some(isIt) ? addressSourcesOf(expr, node.input) : [FOREIGN];
    case "CteScan":
    case "Write":
    case "Foreign":
      return [FOREIGN];
    default:
      return addressSourcesOf(expr, (node satisfies PassThrough).input);
  }
}

/** Whether every row that a `Take` fetches is one that a scan beneath it has already given. */
export const fetchesScannedRows = ({ input, table, address }: Take): boolean =>
  addressSourcesOf(address, input).every((source) =>
    source.kind === "own"
      ? source.scan.table.name === table.name && source.scan.table.asOf === table.asOf
      : source.kind !== "foreign",
  );
