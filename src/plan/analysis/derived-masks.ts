/** Which tests of a plan name a set of rows, and so can become a mask on a scan. */

import {
  and,
  type Column,
  type Compare,
  type Comparison,
  conjunctsOf,
  type Expr,
  equalSidesOf,
  MIRRORED,
} from "../../expr/expr.ts";
import { findExpr, sameExpr, usesAny, usesOnly } from "../../expr/tree.ts";
import { isListTest } from "../../functions/list-membership.ts";
import { JOIN_TYPES, OTHER_SIDE, type Side } from "../join-types.ts";
import type { Join, Plan, Scan } from "../operators.ts";
import { outputIdsOf, outputOf, sideGiving } from "../tree.ts";
import { canFail } from "./properties.ts";
import { safeFormOf } from "./safe-forms.ts";
import { hasUnlikeEquals } from "./variables.ts";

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

/** A comparison as `own op other`. */
interface ComparedSides {
  readonly own: Expr;
  readonly op: Comparison;
  readonly other: Expr;
}

const sidesOf = ({ left, op, right }: Compare, isOwnLeft: boolean): ComparedSides =>
  isOwnLeft ? { own: left, op, other: right } : { own: right, op: MIRRORED[op], other: left };

function comparedSides(term: Expr, ids: ReadonlySet<number>): ComparedSides | undefined {
  if (term.kind !== "Compare" || canFail(term)) return undefined;
  const isOwn = (side: Expr): boolean => usesAny(side, ids) && usesOnly(side, ids);
  const sides = sidesOf(term, isOwn(term.left));
  return isOwn(sides.own) && !usesAny(sides.other, ids) ? sides : undefined;
}

/** The two sides of `a = b`, if one uses only columns with these ids and the other uses none of them. */
export const keySides = (term: Expr, ids: ReadonlySet<number>): ComparedSides | undefined =>
  term.kind === "Compare" && term.op === "=" ? comparedSides(term, ids) : undefined;

/** The sides of a comparison of one input of a join with the other. One that can fail is given in its safe form. */
function keySidesIn(join: Join, side: Side, term: Compare): ComparedSides | undefined {
  if (term.left.kind !== "Column" || term.right.kind !== "Column")
    return comparedSides(canFail(term) ? (safeFormOf(term) ?? term) : term, outputIdsOf(join[side]));
  const first = sideGiving(join, term.left);
  return first === sideGiving(join, term.right) ? undefined : sidesOf(term, first === side);
}

/** A key of a join's build side, and the column of a scan on its other side that must pass `operand op built`. */
export interface MaskedKey {
  readonly scan: Scan;
  /** The column, or a cast of it. */
  readonly operand: Expr;
  readonly op: Comparison;
  readonly built: Expr;
  /** Under an anti join, the rows that have the key are those that go. */
  readonly blocks: boolean;
  /** Whether the rows are grouped by the key on their way to the join, so that the mask must let no other row through. */
  readonly isGrouped: boolean;
}

interface Source {
  readonly scan: Scan;
  readonly column: Column;
  readonly isGrouped: boolean;
}

/**
 * The scans that give a column, where leaving out their rows with some values just leaves out the plan's rows with them.
 * Beneath a grouping by the column it is all of them or none, since an expression above may fail on a part of a group.
 */
function sourcesOf(column: Column, node: Plan, isGrouped = false): Source[] {
  if (node.kind === "Scan") return isGrouped && hasUnlikeEquals(column.type) ? [] : [{ scan: node, column, isGrouped }];
  if (node.kind === "Union") {
    const position = node.columns.findIndex(({ id }) => id === column.id);
    const sources = node.inputs.map((input) => sourcesOf(outputOf(input)[position], input, isGrouped));
    return isGrouped && sources.some(({ length }) => length === 0) ? [] : sources.flat();
  }
  if (node.kind === "Filter" || node.kind === "Sort" || node.kind === "Subquery" || node.kind === "Cte")
    return sourcesOf(column, node.input, isGrouped);
  if (node.kind === "Window" || node.kind === "GroupTopK")
    return node.partitionBy.some((key) => sameExpr(key, column)) ? sourcesOf(column, node.input, true) : [];
  if (node.kind === "Join") {
    const side = sideGiving(node, column);
    const traits = JOIN_TYPES[node.type];
    // Without its partner, a row of the other side would be padded.
    return traits[side].isPadded ? [] : sourcesOf(column, node[side], isGrouped);
  }
  if (node.kind !== "Project" && node.kind !== "Aggregate") return [];
  const expr = (node.kind === "Project" ? node.items : node.groups).find((item) => item.column.id === column.id)?.expr;
  return expr?.kind === "Column" ? sourcesOf(expr, node.input, isGrouped || node.kind === "Aggregate") : [];
}

export const probeSideOf = ({ build }: Join): Side => OTHER_SIDE[build ?? "right"];

/** The masks that a join can put on the scans of the side that it streams: by its equalities or, with none, by its bounds. */
export function maskedKeysOf(join: Join): MaskedKey[] {
  const side = probeSideOf(join);
  const terms = conjunctsOf(join.condition);
  const traits = JOIN_TYPES[join.type];
  const blocks = traits[side].keepsUnmatched;
  if (blocks && (traits[OTHER_SIDE[side]].isGiven || terms.length > 1)) return [];
  const keys: MaskedKey[] = [];
  const takesBounds = !blocks && !terms.some(equalSidesOf);
  for (const term of terms) {
    if (term.kind !== "Compare" || (term.op !== "=" && (term.op === "<>" || !takesBounds))) continue;
    const sides = keySidesIn(join, side, term);
    const column = sides?.own.kind === "Cast" ? sides.own.operand : sides?.own;
    if (!sides || column?.kind !== "Column") continue;
    for (const { scan, column: source, isGrouped } of sourcesOf(column, join[side])) {
      const operand = sides.own.kind === "Cast" ? { ...sides.own, operand: source } : source;
      keys.push({ scan, operand, op: sides.op, built: sides.other, blocks, isGrouped });
    }
  }
  return keys;
}
