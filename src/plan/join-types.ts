/** What each type of join does with the rows of its two sides. Rules ask this table, and never compare a type's name. */

export type JoinType = "inner" | "left" | "right" | "full" | "semi" | "anti" | "single";

export type Side = "left" | "right";

export const OTHER_SIDE: Readonly<Record<Side, Side>> = { left: "right", right: "left" };

export interface SideTraits {
  /** Whether a row with no match is still output. If so, the condition cannot be used to filter this side. */
  readonly keepsUnmatched: boolean;
  /** Whether its columns are NULL in some rows. If so, a filter above the join cannot be moved into this side. */
  readonly isPadded: boolean;
  /** Whether its columns are among the join's. If not, a row of the other side is given once or not at all. */
  readonly isGiven: boolean;
  /** The type that gives the same rows, less those in which this side is padded. */
  readonly unpadded?: JoinType;
}

interface JoinTraits extends Readonly<Record<Side, SideTraits>> {
  /** Whether a second match for a left row is an error, as a second row of a scalar subquery is. */
  readonly failsOnSecondMatch?: true;
}

const MATCHED: SideTraits = { keepsUnmatched: false, isPadded: false, isGiven: true };
const KEPT: SideTraits = { ...MATCHED, keepsUnmatched: true };
const PADDED: SideTraits = { ...MATCHED, isPadded: true };
const TESTED: SideTraits = { ...MATCHED, isGiven: false };

export const JOIN_TYPES: Readonly<Record<JoinType, JoinTraits>> = {
  inner: { left: MATCHED, right: MATCHED },
  left: { left: KEPT, right: { ...PADDED, unpadded: "inner" } },
  right: { left: { ...PADDED, unpadded: "inner" }, right: KEPT },
  full: { left: { ...KEPT, isPadded: true, unpadded: "left" }, right: { ...KEPT, isPadded: true, unpadded: "right" } },
  semi: { left: MATCHED, right: TESTED },
  anti: { left: KEPT, right: TESTED },
  single: { left: KEPT, right: PADDED, failsOnSecondMatch: true },
};

export const isJoinType = (word: string | undefined): word is JoinType =>
  word !== undefined && Object.hasOwn(JOIN_TYPES, word);

/** Whether no left row is given twice, and no other row is given. */
export function givesLeftRowsOnce(type: JoinType): boolean {
  const { right, failsOnSecondMatch = false } = JOIN_TYPES[type];
  return !right.isGiven || failsOnSecondMatch;
}

/** Whether every row that the join gives comes of a pair that passed its condition. */
export const givesOnlyMatches = (type: JoinType): boolean =>
  !JOIN_TYPES[type].left.keepsUnmatched && !JOIN_TYPES[type].right.keepsUnmatched;
