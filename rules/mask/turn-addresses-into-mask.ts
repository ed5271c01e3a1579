import { partition } from "../../src/common/lists.ts";
import { and, type Compare, conjunctsOf, type Expr, MIRRORED } from "../../src/expr/expr.ts";
import {
  LAST_ADDRESS,
  type Mask,
  type MaskRange,
  type MaskSet,
  maskAnd,
  maskNot,
  maskOr,
  maskRange,
} from "../../src/expr/masks.ts";
import { findExpr } from "../../src/expr/tree.ts";
import { decline, defineRule } from "../../src/optimizer/rule.ts";
import { isAddressField } from "../../src/plan/analysis/addresses.ts";
import { describeExpr } from "../../src/plan/analysis/moving.ts";

/**
 * Scan refine=(_rowaddr IN (3, 7) AND _rowaddr < 100 AND lang = 'en')  →  Scan mask=(rows AND 0 TO 99) refine=(lang = 'en')
 *
 * An address is never null, so a test of it is true or false, unless the list holds a NULL. `2 NOT IN (1, NULL)` is
 * NULL and keeps no row, where blocking {1} would keep row 2.
 */
export const turnAddressesIntoMask = defineRule({
  name: "turn-addresses-into-mask",
  summary: "Turn lists, ranges and masks of _rowaddr in a scan's refine into its mask.",
  phase: "mask",
  on: ["Scan"],
  declines: {
    "null-in-list": "NOT IN over a list that holds NULL is never true, so it is no block set.",
    "not-a-set": "The term tests the address, but does not name a fixed set of rows.",
  },
  apply(scan) {
    if (!scan.refine || !findExpr(scan.refine, isAddressField)) return undefined;
    const table = scan.table.name;
    const terms = conjunctsOf(scan.refine);
    const masks = terms.map((term) => rowsWhere(term, true, table));
    const found = masks.filter((mask) => mask !== undefined);
    const rest = terms.filter((_, i) => !masks[i]);
    if (found.length > 0) {
      const mask = allOf(scan.mask ? [scan.mask, ...found] : found, table);
      return { ...scan, mask, refine: rest.length > 0 ? and(rest) : null };
    }
    const term = rest.find((term) => findExpr(term, isAddressField)) ?? scan.refine;
    return findExpr(term, isNegatedListWithNull)
      ? decline("null-in-list", `${describeExpr(term)} holds a NULL, so it is never true and is no block set`)
      : decline("not-a-set", `${describeExpr(term)} does not name a fixed set of addresses`);
  },
});

const isNegatedListWithNull = (expr: Expr): boolean =>
  expr.kind === "Not" && expr.operand.kind === "InList" && expr.operand.hasNull;

const listed = (table: string, allow: boolean, addresses: readonly bigint[]): MaskSet => ({
  kind: "MaskSet",
  name: null,
  table,
  mode: allow ? "allow" : "block",
  source: { kind: "values", addresses },
});

/** The rows for which an expression is `truth`, if it depends on the address alone. */
function rowsWhere(expr: Expr, truth: boolean, table: string): Mask | undefined {
  switch (expr.kind) {
    case "Not":
      return rowsWhere(expr.operand, !truth, table);
    case "InMask":
      if (!isAddressField(expr.operand)) return undefined;
      return truth ? expr.mask : maskNot(expr.mask);
    case "InList":
      if (!isAddressField(expr.operand) || (expr.hasNull && !truth)) return undefined;
      return listed(table, truth, expr.values as readonly bigint[]);
    case "Compare":
      return rowsCompared(expr, truth, table);
    case "And":
    case "Or": {
      const masks = expr.terms.map((term) => rowsWhere(term, truth, table));
      if (!masks.every((mask) => mask !== undefined)) return undefined;
      return (expr.kind === "And") === truth ? allOf(masks, table) : maskOr(mergeLists(masks, true, table));
    }
    default:
      return undefined;
  }
}

function rowsCompared({ op: written, left, right }: Compare, truth: boolean, table: string): Mask | undefined {
  const [address, bound, op] = isAddressField(left) ? [left, right, written] : [right, left, MIRRORED[written]];
  if (!isAddressField(address) || bound.kind !== "Literal" || typeof bound.value !== "bigint") return undefined;
  if (op === "=" || op === "<>") return listed(table, truth === (op === "="), [bound.value]);
  const cut = op === "<" || op === ">=" ? bound.value : bound.value + 1n;
  return op.startsWith("<") === truth ? between(0n, cut - 1n, table) : between(cut, LAST_ADDRESS, table);
}

const between = (first: bigint, last: bigint, table: string): Mask =>
  first <= last ? maskRange(first, last) : listed(table, true, []);

/** Block lists under AND, like allow lists under OR, are one longer list. */
function mergeLists(masks: readonly Mask[], allow: boolean, table: string): readonly Mask[] {
  const addressesOf = (mask: Mask): readonly bigint[] | undefined =>
    mask.kind === "MaskSet" && mask.name === null && (mask.mode === "allow") === allow && mask.source.kind === "values"
      ? mask.source.addresses
      : undefined;
  const [lists, rest] = partition(masks, (mask) => addressesOf(mask) !== undefined);
  if (lists.length < 2) return masks;
  const addresses = lists.flatMap((list) => addressesOf(list) ?? []);
  return [...rest, listed(table, allow, addresses)];
}

function allOf(masks: readonly Mask[], table: string): Mask {
  const ranges = masks.filter((mask): mask is MaskRange => mask.kind === "MaskRange");
  const rest = mergeLists(
    masks.filter((mask) => mask.kind !== "MaskRange"),
    false,
    table,
  );
  if (ranges.length === 0) return maskAnd(rest);
  const first = ranges.reduce((highest, { first }) => (first > highest ? first : highest), 0n);
  const last = ranges.reduce((lowest, { last }) => (last < lowest ? last : lowest), LAST_ADDRESS);
  return maskAnd([...rest, between(first, last, table)]);
}
