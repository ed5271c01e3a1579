/**
 * Many small row groups as one. To set up a reader, a frame or an entry of the cache costs as much as to read thousands
 * of rows, so a scan does each once for all of them.
 */
import { concat, copyOf } from "../../columnar/concat.ts";
import { FRAME_ROWS } from "../../columnar/frame.ts";
import { gather, slice } from "../../columnar/gather.ts";
import { countBelow, lengthOf, rowAt, type Span, subspan } from "../../columnar/span.ts";
import { bytesVector, type ColumnVector, exactSizeOf, sizeOf } from "../../columnar/vector.ts";
import { rowsKernels } from "../../columnar/wasm/generated/rows.ts";
import { totalLength } from "../../common/lists.ts";
import type { Region } from "../../common/memory/region.ts";
import { addressOf, inRegion } from "../../common/memory/scratch.ts";
import type { ColumnCursor, JoinableColumn, PagedColumns, RowGroup } from "../../storage/table.ts";
import { unlessUnreadable } from "../reuse/unreadable.ts";

/** Consecutive rows of one fragment. */
export interface Place {
  readonly fragment: number;
  readonly offset: number;
  readonly length: number;
}

export interface ScannedGroup extends RowGroup {
  /** Where the rows of a joined group are, in order. */
  readonly places?: readonly Place[] | undefined;
  /** The groups that were joined. */
  readonly members?: readonly RowGroup[] | undefined;
}

export const groupCountOf = ({ places }: ScannedGroup): number => places?.length ?? 1;

/** The most that is decoded at once. A frame of a column that the cache would keep is no larger. */
const MAX_READ_BYTES = 2 ** 23;

const pagesOf = ({ paged }: RowGroup): PagedColumns<number> => paged as PagedColumns<number>;

/** A dictionary must last as long as its cursor, which one that is made for a single read would not. */
const uncoded = (vector: ColumnVector): ColumnVector =>
  vector.form === "bytes" ? bytesVector(vector.type, vector.offsets, vector.data, vector.validity) : vector;

/** Writes the rows, each less by `amount`, to that address. */
function writeMoved(rows: Uint32Array, amount: number, out: number, region: Region): void {
  const listed = inRegion(region, () => addressOf(rows));
  rowsKernels().addToEach(listed, rows.length, -amount, out);
}

/** Decodes whole the members that hold a wanted row. If they are damaged or too large, it reads each by its own cursor. */
class JoinedCursor implements ColumnCursor {
  readonly #members: readonly RowGroup[];
  /** Where each member's rows start, and then the number of rows. */
  readonly #starts: Uint32Array;
  readonly #field: number;
  readonly #region: Region;
  #decoded: ColumnVector | undefined;
  /** For each member that was decoded, by how much its rows come sooner in `#decoded` than in the group. */
  #shifts: number[] = [];
  #readsEach = false;

  constructor(members: readonly RowGroup[], starts: Uint32Array, field: number, region: Region) {
    this.#members = members;
    this.#starts = starts;
    this.#field = field;
    this.#region = region;
  }

  read(rows: Span, out: Region): ColumnVector | Promise<ColumnVector> {
    if (this.#readsEach) return this.#readEach(rows, out);
    const [first, last] = [this.#memberAt(rowAt(rows, 0)), this.#memberAt(rowAt(rows, lengthOf(rows) - 1))];
    const isDecoded = this.#shifts[first] !== undefined && this.#shifts[last] - this.#shifts[first] === 0;
    return isDecoded ? this.#picked(rows, first, last, out) : this.#readWhole(rows, first, last, out);
  }

  #memberAt(row: number): number {
    return countBelow(this.#starts, row + 1) - 1;
  }

  async #readWhole(rows: Span, first: number, last: number, out: Region): Promise<ColumnVector> {
    const starts = this.#starts;
    // More frames are likely to follow a full one, and would otherwise decode again the member in which it ends.
    const isDense = lengthOf(rows) >= FRAME_ROWS;
    const runs: JoinableColumn[][] = [];
    this.#shifts = [];
    for (let i = first, at = 0; i < (isDense ? this.#members.length : last + 1); i++) {
      if (!isDense && countBelow(rows, starts[i]) === countBelow(rows, starts[i + 1])) continue;
      const column = pagesOf(this.#members[i]).joinable?.(this.#field) as JoinableColumn;
      const run = runs.at(-1);
      if (run && run[0].kind === column.kind) run.push(column);
      else runs.push([column]);
      this.#shifts[i] = starts[i] - at;
      at += starts[i + 1] - starts[i];
    }
    const parts: ColumnVector[] = [];
    // Repeated strings can take far more than their pages do. Each run is bounded only by itself.
    let room = MAX_READ_BYTES;
    for (const run of runs) {
      const part = await run[0].readAll(run, this.#region);
      if (part && runs.length > 1) room -= exactSizeOf(part);
      this.#readsEach = !part || room < 0;
      if (!part || this.#readsEach) return this.#readEach(rows, out);
      parts.push(part);
    }
    this.#decoded = inRegion(this.#region, () => concat(parts, parts[0].type));
    return this.#picked(rows, first, last, out);
  }

  #picked(rows: Span, first: number, last: number, out: Region): ColumnVector {
    const [decoded, shifts, starts] = [this.#decoded as ColumnVector, this.#shifts, this.#starts];
    if (!(rows instanceof Uint32Array))
      return inRegion(out, () => slice(decoded, rows.start - shifts[first], rows.end - shifts[first]));
    const positions = out.array(Uint32Array, rows.length);
    for (let i = first, from = 0; i <= last; i++) {
      if (i < last && shifts[i + 1] === shifts[i]) continue;
      const to = countBelow(rows, starts[i + 1]);
      if (to > from) writeMoved(rows.subarray(from, to), shifts[i], positions.byteOffset + 4 * from, out);
      from = to;
    }
    return inRegion(out, () => gather(decoded, positions));
  }

  /** A member that fails ends the read, so that the rows ahead of it are given first. It fails again in the next. */
  async #readEach(rows: Span, out: Region): Promise<ColumnVector> {
    const parts: ColumnVector[] = [];
    for (let done = 0, bytes = 0; done < lengthOf(rows) && bytes <= MAX_READ_BYTES; ) {
      const member = this.#memberAt(rowAt(rows, done));
      const own = subspan(rows, done, countBelow(rows, this.#starts[member + 1]));
      try {
        const part = await this.#readMember(member, own, out);
        parts.push(inRegion(out, () => uncoded(part)));
        done += part.length;
        bytes += sizeOf(part);
      } catch (error) {
        if (parts.length === 0) throw error;
        unlessUnreadable(error);
        break;
      }
    }
    return inRegion(out, () => concat(parts, parts[0].type));
  }

  /** Each read has a cursor of its own in `out`, so that the members' pages do not pile up. */
  #readMember(member: number, rows: Span, out: Region): ColumnVector | Promise<ColumnVector> {
    const cursor = pagesOf(this.#members[member]).cursor(this.#field, null, out);
    const start = this.#starts[member];
    if (!(rows instanceof Uint32Array)) return cursor.read({ start: rows.start - start, end: rows.end - start }, out);
    const moved = out.array(Uint32Array, rows.length);
    writeMoved(rows, start, moved.byteOffset, out);
    return cursor.read(moved, out);
  }
}

/** The members have `joinable` columns, and have been tested by their own bounds. Its cursors must be given regions. */
export function joinedGroup(members: readonly RowGroup[], places: readonly Place[]): ScannedGroup {
  const starts = new Uint32Array(members.length + 1);
  for (let i = 0; i < members.length; i++) starts[i + 1] = starts[i] + members[i].length;
  return {
    offset: 0,
    length: totalLength(members),
    resident: false,
    members,
    places,
    bounds: () => undefined,
    async read(fields) {
      const parts = await Promise.all(members.map((member) => member.read(fields)));
      return fields.map((_, i) => copyOf(parts.map((columns) => columns[i])));
    },
    paged: {
      cursor: (field, _, region) => new JoinedCursor(members, starts, field, region as Region),
      hasIndexes: () => false,
      pageBounds: async () => undefined,
      bloomFilter: async () => undefined,
    },
  };
}
