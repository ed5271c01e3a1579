/** Which tests of a plan name a set of rows, and so can become a mask on a scan. */

import { and, type Column, conjunctsOf, type Expr } from "../../expr/expr.ts";
import { findExpr, sameExpr, usesAny, usesOnly } from "../../expr/tree.ts";
import { isListTest } from "../../functions/list-membership.ts";
import { JOIN_TYPES, OTHER_SIDE, type Side } from "../join-types.ts";
import type { Join, Plan, Scan } from "../operators.ts";
import { outputIdsOf, outputOf, sideGiving } from "../tree.ts";
import { canFail } from "./properties.ts";
import { safeFormOf } from "./safe-forms.ts";

/** Whether an expression tests against a subquery, or a list that is a parameter. */
export const testsSet = (term: Expr): boolean =>
  findExpr(term, (part) => part.kind === "InSubquery" || isListTest(part)) !== undefined;

/** A mask is made for a whole row group at once, so its terms must not fail on a row that a LIMIT would have spared. */
export const isDerivable = (term: Expr): boolean => testsSet(term) && !canFail(term);

/** A scan's refine in two parts: that which it makes into a mask, and the rest. */
export function splitRefine({ refine, derives }: Scan): {
  readonly derived: Expr | null;
  readonly refine: Expr | null;
} {
  if (!refine || !derives) return { derived: null, refine };
  const terms = conjunctsOf(refine);
  const count = terms.findIndex((term) => !isDerivable(term));
  if (count === -1) return { derived: refine, refine: null };
  return count === 0
    ? { derived: null, refine }
    : { derived: and(terms.slice(0, count)), refine: and(terms.slice(count)) };
}

/** The two sides of `a = b`, if one uses only columns with these ids and the other uses none of them. */
export function keySides(
  term: Expr,
  ids: ReadonlySet<number>,
): { readonly own: Expr; readonly other: Expr } | undefined {
  if (term.kind !== "Compare" || term.op !== "=" || canFail(term)) return undefined;
  const isOwn = (side: Expr): boolean => usesAny(side, ids) && usesOnly(side, ids);
  const [own, other] = isOwn(term.left) ? [term.left, term.right] : [term.right, term.left];
  return isOwn(own) && !usesAny(other, ids) ? { own, other } : undefined;
}

/** As `keySides`, for the columns of one input of a join. A key that can fail is given in its safe form. */
function keySidesIn(join: Join, side: Side, term: Expr): ReturnType<typeof keySides> {
  if (term.kind !== "Compare" || term.op !== "=" || term.left.kind !== "Column" || term.right.kind !== "Column")
    return keySides(canFail(term) ? (safeFormOf(term) ?? term) : term, outputIdsOf(join[side]));
  const first = sideGiving(join, term.left);
  if (first === sideGiving(join, term.right)) return undefined;
  return first === side ? { own: term.left, other: term.right } : { own: term.right, other: term.left };
}

/** A key of a join's build side, and the column of a scan on its other side that must equal it. */
export interface MaskedKey {
  readonly scan: Scan;
  /** The column, or a cast of it. */
  readonly operand: Expr;
  readonly built: Expr;
  /** Under an anti join, the rows that have the key are those that go. */
  readonly blocks: boolean;
}

/** The scans that give a column, where leaving out their rows with some values just leaves out the plan's rows with them. */
function sourcesOf(column: Column, node: Plan): { readonly scan: Scan; readonly column: Column }[] {
  if (node.kind === "Scan") return [{ scan: node, column }];
  if (node.kind === "Union") {
    const position = node.columns.findIndex(({ id }) => id === column.id);
    return node.inputs.flatMap((input) => sourcesOf(outputOf(input)[position], input));
  }
  if (node.kind === "Filter" || node.kind === "Sort" || node.kind === "Subquery" || node.kind === "Cte")
    return sourcesOf(column, node.input);
  if (node.kind === "Window" || node.kind === "GroupTopK")
    return node.partitionBy.some((key) => sameExpr(key, column)) ? sourcesOf(column, node.input) : [];
  if (node.kind === "Join") {
    const side = sideGiving(node, column);
    const traits = JOIN_TYPES[node.type];
    // Without its partner, a row of the other side would be padded.
    return traits[side].isPadded ? [] : sourcesOf(column, node[side]);
  }
  if (node.kind !== "Project" && node.kind !== "Aggregate") return [];
  const expr = (node.kind === "Project" ? node.items : node.groups).find((item) => item.column.id === column.id)?.expr;
  return expr?.kind === "Column" ? sourcesOf(expr, node.input) : [];
}

export const probeSideOf = ({ build }: Join): Side => OTHER_SIDE[build ?? "right"];

/** The masks that a join can put on the scans of the side that it streams. */
export function maskedKeysOf(join: Join): MaskedKey[] {
  const side = probeSideOf(join);
  const terms = conjunctsOf(join.condition);
  const traits = JOIN_TYPES[join.type];
  const blocks = traits[side].keepsUnmatched;
  if (blocks && (traits[OTHER_SIDE[side]].isGiven || terms.length > 1)) return [];
  const keys: MaskedKey[] = [];
  for (const term of terms) {
    const sides = keySidesIn(join, side, term);
    const column = sides?.own.kind === "Cast" ? sides.own.operand : sides?.own;
    if (!sides || column?.kind !== "Column") continue;
    for (const source of sourcesOf(column, join[side])) {
      const operand = sides.own.kind === "Cast" ? { ...sides.own, operand: source.column } : source.column;
      keys.push({ scan: source.scan, operand, built: sides.other, blocks });
    }
  }
  return keys;
}
