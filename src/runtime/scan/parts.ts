/** A scan's eligible rows, for an operator that takes in all of them before it gives a row, and reads columns where they lie. */

import { gather } from "../../columnar/gather.ts";
import { countBelow } from "../../columnar/span.ts";
import type { Batch, ColumnVector, Selection } from "../../columnar/vector.ts";
import type { Region } from "../../common/memory/region.ts";
import type { Column } from "../../expr/expr.ts";
import { columnsIn, findExpr } from "../../expr/tree.ts";
import { isAddressField } from "../../plan/analysis/addresses.ts";
import type { Scan } from "../../plan/operators.ts";
import type { Fragment, RowGroup } from "../../storage/table.ts";
import type { Execution } from "../execution.ts";
import type { Cache } from "../reuse/cache.ts";
import { unlessUnreadable } from "../reuse/unreadable.ts";
import { resultOf } from "../waiting.ts";
import { type ScannedFragments, scannedFragmentsOf } from "./candidates.ts";
import { type CachedRowGroupTask, KeptMasks } from "./kept-masks.ts";
import { type Member, Pack, readMember, selectedIn } from "./packs.ts";
import { ADDRESS, fieldOf, GroupReader } from "./reader.ts";
import { rowGroupTasksOf } from "./scan.ts";
import { type RowsToCache, Scanner, statisticsPruner } from "./scanner.ts";
import { isWorthPacking, type Stretch, stretchesOf } from "./stretches.ts";

/** Some rows, of which at least one is eligible. */
export interface SearchedPart {
  readonly length: number;
  /** The rows that the mask, the deletions and the refine leave, ascending. */
  readonly rows: Selection;
  /** Whether `column` gives the very same vector on every run. */
  readonly resident: boolean;
  /** All `length` rows, eligible or not. */
  column(column: Column): Promise<ColumnVector>;
  /** The scan's output for those rows, in that order. */
  pick(rows: Uint32Array): Promise<Batch>;
}

/** Consecutive rows of one fragment. */
export interface ScanPart extends Pick<SearchedPart, "length" | "rows" | "column"> {
  readonly fragment: number;
  /** The offset in the fragment of its first row. */
  readonly offset: number;
}

interface PackPart {
  readonly pack: Pack;
  readonly group: RowGroup;
  readonly rows: Selection;
}

/** A pack reads the files that a mask or statistics would skip. If those are most, that pays only in a table that is searched again. */
const SCANS_BEFORE_PACKING = 2;

/** A user's function must see no row twice, and a pack's rows do not have the addresses that a refine would compute. */
const canPack = ({ refine }: Scan): boolean =>
  !refine || (!findExpr(refine, ({ kind }) => kind === "UserCall") && !columnsIn(refine).some(isAddressField));

function paysToPack(
  scan: Scan,
  readsColumns: boolean,
  scanned: ScannedFragments,
  cache: Cache,
  execution: Execution,
): boolean {
  if (!isWorthPacking(scanned) || !canPack(scan)) return false;
  if (scan.coverage?.side === "unindexed" || !(scan.refine ?? (readsColumns && scan.mask))) return true;
  const key = `scans ${scan.table.columns[0].id}`;
  const scans = cache.get<number>(key) ?? 0;
  if (scans >= SCANS_BEFORE_PACKING) return true;
  cache.set(key, scans + 1, 0);
  if (scan.mask || readsColumns) return false;
  const { fragments } = scanned;
  return 2 * fragments.filter(statisticsPruner(scan, execution).mayPass).length > fragments.length;
}

/**
 * The packs and row groups with an eligible row. With `readsColumns`, each such pack's columns are read too. A pack of
 * which no column is needed comes bare, and its mask is yet to be applied.
 */
async function* eligibleParts(
  scan: Scan,
  readsColumns: boolean,
  execution: Execution,
): AsyncGenerator<Pack | PackPart | (ScanPart & SearchedPart)> {
  const { cache } = execution;
  const { table, mask } = scan;
  const scanned = await scannedFragmentsOf(scan, execution);
  const fields = scan.columns.map((column) => fieldOf(table, column));
  const regions: Region[] = [];
  const scanner = new Scanner(scan, [], execution, () => regions[regions.push(execution.memory.scratch()) - 1]);
  let kept: KeptMasks | undefined;

  async function rowsOf(work: CachedRowGroupTask): Promise<Selection> {
    const findings: RowsToCache = {};
    const rows = await resultOf(scanner.rows(work, findings));
    work.keep(findings);
    return rows;
  }

  /** A pack's eligible rows. Undefined on a failure, which may be in a row or a file that the scan would skip. */
  async function packPart(pack: Pack, cache: Cache): Promise<PackPart | undefined> {
    const { fragment, group } = pack.asFragment(cache, mask !== null);
    let rows: Selection = mask && pack.select((id) => execution.masks.offsets(mask, id));
    try {
      if (scan.refine && rows?.length !== 0) {
        kept ??= new KeptMasks(scan, execution);
        const eligible = rows?.length ?? pack.length;
        rows = await rowsOf(
          await kept.recall({ source: fragment, fragment: 0, group, rows, eligible, deleted: null, share: undefined }),
        );
      }
      if (readsColumns && rows?.length !== 0) await group.read(fields.filter((field) => field !== ADDRESS));
    } catch (error) {
      return unlessUnreadable(error);
    }
    execution.count(scan, "small files packed", pack.members.length);
    return { pack, group, rows };
  }

  async function* groupParts(fragments: readonly Fragment[] | undefined): AsyncGenerator<ScanPart & SearchedPart> {
    for await (const work of rowGroupTasksOf(scan, execution, { among: fragments })) {
      const { fragment, group } = work;
      const rows = await rowsOf(work);
      if (rows?.length === 0) continue;
      const reader = new GroupReader(fragment, group, rows);
      yield {
        fragment,
        offset: group.offset,
        length: group.length,
        rows,
        resident: group.resident,
        column: (column) => reader.whole(fieldOf(table, column)),
        pick: (picked) => reader.fetch(fields, picked),
      };
      await execution.pause();
    }
  }

  try {
    if (!cache || !paysToPack(scan, readsColumns, scanned, cache, execution)) return yield* groupParts(undefined);
    for (const stretch of await stretchesOf(scan, execution.snapshot(table), scanned, cache)) {
      if (stretch instanceof Pack && !readsColumns && !scan.refine) {
        execution.count(scan, "small files packed", stretch.members.length);
        yield stretch;
        await execution.pause();
        continue;
      }
      const part = stretch instanceof Pack ? await packPart(stretch, cache) : undefined;
      if (!part) yield* groupParts(fragmentsIn(stretch));
      else if (part.rows?.length !== 0) yield part;
      await execution.pause();
    }
  } finally {
    for (const region of regions) region.free();
  }
}

const fragmentsIn = (stretch: Stretch): readonly Fragment[] =>
  stretch instanceof Pack ? stretch.members.map(({ fragment }) => fragment) : stretch;

const partOf = ({ table }: Scan, member: Member, rows: Selection): ScanPart => ({
  fragment: member.fragment.id,
  offset: 0,
  length: member.stored,
  rows,
  column: (wanted) => readMember(member, fieldOf(table, wanted), null),
});

/** The members of a pack in which the scan's mask selects rows. */
function* maskedMembersOf(scan: Scan, { members, starts, length }: Pack, { masks }: Execution): Generator<ScanPart> {
  const { mask } = scan;
  const space = new Uint32Array(mask ? length : 0);
  for (const [i, member] of members.entries()) {
    const rows = mask
      ? selectedIn(member, masks.offsets(mask, member.fragment.id), space.subarray(starts[i]))
      : member.offsets;
    if (rows?.length !== 0) yield partOf(scan, member, rows);
  }
}

/** The members of a pack that have eligible rows. */
function* membersOf(scan: Scan, { pack: { members, starts }, rows }: PackPart): Generator<ScanPart> {
  const space = new Uint32Array(rows?.length ?? 0);
  for (let i = 0, from = 0; i < members.length; i++) {
    const member = members[i];
    const { offsets } = member;
    let own = offsets;
    if (rows) {
      own = space.subarray(from, countBelow(rows, starts[i + 1]));
      for (let at = 0; at < own.length; at++)
        own[at] = offsets ? offsets[rows[from++] - starts[i]] : rows[from++] - starts[i];
    }
    if (own?.length !== 0) yield partOf(scan, member, own);
  }
}

/** A scan's eligible rows by fragment, in address order. Small fragments come many at a time. A refine that fails throws at once. */
export async function* scanParts(scan: Scan, execution: Execution): AsyncGenerator<Iterable<ScanPart>> {
  for await (const part of eligibleParts(scan, false, execution))
    yield part instanceof Pack
      ? maskedMembersOf(scan, part, execution)
      : "pack" in part
        ? membersOf(scan, part)
        : [part];
}

/** As `scanParts`, but a part may have the rows of many small fragments. */
export async function* searchedParts(scan: Scan, execution: Execution): AsyncGenerator<SearchedPart> {
  for await (const part of eligibleParts(scan, true, execution)) {
    if (!("pack" in part)) {
      yield part as SearchedPart;
      continue;
    }
    const { pack, group, rows } = part;
    const column = async (wanted: Column): Promise<ColumnVector> =>
      (await group.read([fieldOf(scan.table, wanted)]))[0];
    const valuesAt = async (wanted: Column, picked: Uint32Array): Promise<ColumnVector> =>
      isAddressField(wanted) ? pack.addressesOf(picked) : gather(await column(wanted), picked);
    const pick = async (picked: Uint32Array): Promise<Batch> => ({
      length: picked.length,
      columns: await Promise.all(scan.columns.map((wanted) => valuesAt(wanted, picked))),
    });
    yield { length: pack.length, rows, resident: true, column, pick };
  }
}
