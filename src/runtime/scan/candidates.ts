/** The row groups that a scan must read, and their rows that the mask and the deletions leave. No data is read. */
import { memoized } from "../../common/memoized.ts";
import { isObjectPath } from "../../common/paths.ts";
import { complement, countOf, type Offsets } from "../../mask/address-set.ts";
import { intersectAll } from "../../mask/offsets.ts";
import type { Scan } from "../../plan/operators.ts";
import type { RowCoverage } from "../../search/coverage.ts";
import type { Fragment, Snapshot } from "../../storage/table.ts";
import type { Execution } from "../execution.ts";
import type { Candidate } from "./candidate.ts";
import { canBeCut, isVeryLarge, partsOfGroup } from "./cut.ts";
import { type JoinedFields, Joiner } from "./joiner.ts";
import { countOfRows, packedRowsIn } from "./packed-rows.ts";
import type { MayMatch } from "./prune.ts";

/** The selected rows that are not deleted. Null is all, so a scan with no mask and no deletions builds no bitmap. */
function liveRows(deleted: Offsets | null, selected: Offsets | null): Offsets | null {
  if (!deleted) return selected;
  return selected ? intersectAll([selected, complement(deleted)]) : complement(deleted);
}

/** Remote files are opened ahead of their turn: as many as have been read, up to this. */
const MAX_OPENED_AHEAD = 16;

const isNone = (offsets: Offsets | null): boolean => offsets !== null && countOf(offsets) === 0;

/** The fragments on a scan's side of an index, or all of them. */
export interface ScannedFragments {
  readonly fragments: readonly Fragment[];
  /** The rows on that side, if the index holds only some of the fragment. */
  shareOf(fragment: Fragment): Offsets | undefined;
}

const wholeTable = memoized(({ fragments }: Snapshot): ScannedFragments => ({ fragments, shareOf: () => undefined }));

const NO_FRAGMENTS = wholeTable({ fragments: [] });

const sidesOf = memoized(({ covered, snapshot }: RowCoverage): Record<"indexed" | "unindexed", ScannedFragments> => {
  const heldOf = ({ id }: Fragment): Offsets | undefined => covered.get(id)?.offsets ?? undefined;
  return {
    indexed: { fragments: snapshot.fragments.filter(({ id }) => covered.has(id)), shareOf: heldOf },
    unindexed: {
      fragments: snapshot.fragments.filter(({ id }) => covered.get(id)?.offsets !== null),
      shareOf(fragment) {
        const held = heldOf(fragment);
        return held && complement(held);
      },
    },
  };
});

/** The fragments that a scan reads. The result is the same object for as long as the snapshot and the index are. */
export async function scannedFragmentsOf({ table, coverage }: Scan, execution: Execution): Promise<ScannedFragments> {
  const index = coverage && (await execution.coverage(table, coverage.index, "ivf"));
  if (index) return sidesOf(index.rows)[coverage.side];
  return coverage?.side === "indexed" ? NO_FRAGMENTS : wholeTable(execution.snapshot(table));
}

export interface CandidateOptions {
  /** A field that will be read. With it, very large row groups are given in parts where its pages allow. */
  readonly cutBy?: number | undefined;
  /** With these, small row groups are joined. */
  readonly joinBy?: JoinedFields | undefined;
  /** Some of the scan's fragments, if not all are to be read. */
  readonly among?: readonly Fragment[] | undefined;
}

export async function* candidatesOf(
  scan: Scan,
  mayPass: MayMatch,
  execution: Execution,
  { cutBy, joinBy, among }: CandidateOptions = {},
): AsyncGenerator<Candidate> {
  const count = (label: string, amount: number): void => execution.count(scan, label, amount);
  if (execution.isMeasured)
    for (const label of ["row groups read", "row groups skipped", "fragments skipped"]) count(label, 0);
  const scanned = scan.coverage
    ? await scannedFragmentsOf(scan, execution)
    : wholeTable(execution.snapshot(scan.table));
  const fragments = among ?? scanned.fragments;
  const { shareOf } = scanned;
  const selectedIn = (fragment: Fragment): Offsets | null => {
    const masked = scan.mask && execution.masks.offsets(scan.mask, fragment.id);
    const share = shareOf(fragment);
    return masked && share ? intersectAll([masked, share]) : (share ?? masked);
  };
  const isRuledOut = (fragment: Fragment): boolean => isNone(selectedIn(fragment)) || !mayPass(fragment);
  const isRemote = isObjectPath(scan.table.location ?? "");
  let opened = 0;
  let openedAhead = 0;
  const openAhead = async (fragment: Fragment): Promise<unknown> =>
    isRuledOut(fragment) || Promise.all([fragment.deleted(), fragment.rowGroups()]);
  // A derived mask and an index each know their rows by fragment.
  const joiner = joinBy && !scan.derives && !scan.coverage ? new Joiner(joinBy) : undefined;
  const ready: Candidate[] = [];
  try {
    for (let position = 0; position < fragments.length; position++) {
      const fragment = fragments[position];
      const turn = execution.pause();
      if (turn) await turn;
      const ruledOut = isRuledOut(fragment);
      const deleted = ruledOut ? null : await fragment.deleted();
      const eligible = ruledOut ? null : liveRows(deleted, selectedIn(fragment));
      if (ruledOut || isNone(eligible)) {
        count("fragments skipped", 1);
        continue;
      }
      const ahead = isRemote ? Math.min(fragments.length, position + 1 + Math.min(MAX_OPENED_AHEAD, opened++)) : 0;
      // A file that fails to open is tried again in its turn.
      for (openedAhead = Math.max(openedAhead, position + 1); openedAhead < ahead; openedAhead++)
        openAhead(fragments[openedAhead]).catch(() => {});
      for (const stored of await fragment.rowGroups()) {
        const isCut = cutBy !== undefined && isVeryLarge(stored) && mayPass(stored) && (await canBeCut(stored, cutBy));
        for (const group of isCut ? partsOfGroup(stored) : [stored]) {
          const rows = eligible && packedRowsIn(eligible, group.offset, group.length);
          const size = countOfRows(rows, group.length);
          if (size === 0 || !mayPass(stored)) {
            count("row groups skipped", 1);
            continue;
          }
          const share = shareOf(fragment);
          const candidate = { source: fragment, fragment: fragment.id, group, rows, eligible: size, deleted, share };
          if (joiner) joiner.add(candidate, ready);
          else ready.push(candidate);
          while (ready.length > 0) yield ready.shift() as Candidate;
        }
      }
    }
  } catch (error) {
    // The rows ahead of a file that fails to open come first.
    joiner?.flush(ready);
    yield* ready;
    throw error;
  }
  joiner?.flush(ready);
  yield* ready;
}
