/** What each type of join does with the rows of its two sides. Rules ask this table, and never compare a type's name. */

export type JoinType = "inner" | "left";

export type Side = "left" | "right";

interface SideTraits {
  /** Whether a row with no partner still gives a row. If so, the condition cannot be used to filter this side. */
  readonly keepsUnmatched: boolean;
  /** Whether its columns are NULL in some rows. If so, a filter above the join cannot be moved into this side. */
  readonly isPadded: boolean;
  /** Whether its columns are among the join's. */
  readonly isGiven: boolean;
}

const MATCHED: SideTraits = { keepsUnmatched: false, isPadded: false, isGiven: true };
const KEPT: SideTraits = { ...MATCHED, keepsUnmatched: true };
const PADDED: SideTraits = { ...MATCHED, isPadded: true };

export const JOIN_TYPES: Readonly<Record<JoinType, Readonly<Record<Side, SideTraits>>>> = {
  inner: { left: MATCHED, right: MATCHED },
  left: { left: KEPT, right: PADDED },
};

/** Whether every row that the join gives comes of a pair that passed its condition. */
export const givesOnlyMatches = (type: JoinType): boolean =>
  !JOIN_TYPES[type].left.keepsUnmatched && !JOIN_TYPES[type].right.keepsUnmatched;
