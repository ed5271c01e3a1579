/** The build rows that an index finds for some probe rows, and the pairs that they make. All of it runs in a region. */

import { gatherFixed } from "../../columnar/copy.ts";
import { asRows } from "../../columnar/gather.ts";
import type { Batch } from "../../columnar/vector.ts";
import { joinKernels } from "../../columnar/wasm/generated/join.ts";
import type { Region } from "../../common/memory/region.ts";
import { addressOf, allocate, currentRegion } from "../../common/memory/scratch.ts";

/** The build rows of each id. */
export interface RowLists {
  /** The rows of id `i` are `rows` from `starts[i]` to `ends[i]`, and are at least one. Null if each id has just one. */
  readonly spans: { readonly starts: Uint32Array; readonly ends: Uint32Array } | null;
  /** Null if each id is the position of its row. */
  readonly rows: Uint32Array | null;
}

export interface Matches extends RowLists {
  /** One for each probe row, which is -1 if it has no match. Its reader may change them. */
  readonly ids: Int32Array;
}

/**
 * What a join needs of an index: `all` the matches of each probe row, those `ordered` as the build side is, whether
 * there is `any`, or only those that are `new`, which no probe row has had before. Given a flag for each build
 * row, it needs all that are not flagged by then. An index may always give more.
 */
export type Need = "all" | "ordered" | "any" | "new" | Uint8Array;

/**
 * Gives the matches of consecutive runs of the probe rows. Each is valid until the next is asked for. It may stop at
 * `most` matches of a row.
 */
export type Matcher = (keys: Batch, most: number) => Iterable<Matches>;

/** An index of the build side. It is built once, lies in the shared memory, and is read by all threads. */
export interface JoinIndex {
  /** Makes a matcher for one thread, which keeps any state of its own in `region`. */
  matcher(need: Need, region: Region): Matcher;
}

/** Positions in the probe frame and in the build side, ordered by the first. */
export interface Pairs {
  readonly probe: Uint32Array;
  readonly build: Uint32Array;
  /** The probe rows before this one have no more pairs to come. */
  readonly finished: number;
}

/** More matches than a row can have. */
export const ALL_MATCHES = 2 ** 30;

/** The rows that have an id, or those that have none. */
export function rowsWithId(ids: Int32Array, hasId: boolean): Uint32Array {
  const rows = allocate(Uint32Array, ids.length);
  return rows.subarray(0, joinKernels().listFound(addressOf(ids), ids.length, hasId ? 0 : 1, rows.byteOffset));
}

/** Up to `count` rows, at even distances among `length`. */
export function spreadRows(length: number, count: number): Uint32Array {
  const rows = allocate(Uint32Array, Math.min(length, count));
  for (let i = 0; i < rows.length; i++) rows[i] = ((i + 0.5) * length) / rows.length;
  return rows;
}

export function rowsWithFlag(flags: Uint8Array, isSet: boolean): Uint32Array {
  const rows = allocate(Uint32Array, flags.length);
  return rows.subarray(0, joinKernels().listFlagged(addressOf(flags), flags.length, isSet ? 1 : 0, rows.byteOffset));
}

/** `flags` must lie in the shared memory. */
export const setFlags = (flags: Uint8Array, rows: Uint32Array): void =>
  joinKernels().setFlags(addressOf(rows), rows.length, flags.byteOffset);

export const matchCount = ({ spans }: RowLists, id: number): number =>
  id < 0 ? 0 : spans ? spans.ends[id] - spans.starts[id] : 1;

export function pairCount(matches: Matches, most = ALL_MATCHES): number {
  const { ids, spans } = matches;
  if (!spans) return rowsWithId(ids, true).length;
  return joinKernels().countPairs(addressOf(ids), ids.length, addressOf(spans.starts), addressOf(spans.ends), most);
}

function* uniquePairs({ ids, rows }: Matches, limit: number): Generator<Pairs> {
  const probe = rowsWithId(ids, true);
  const all = asRows(ids);
  const found = probe.length === ids.length ? all : gatherFixed(all, 1, probe);
  const build = rows ? gatherFixed(rows, 1, found) : found;
  if (probe.length <= limit) return yield { probe, build, finished: ids.length };
  for (let start = 0, end = limit; start < probe.length; start = end, end += limit)
    yield { probe: probe.subarray(start, end), build: build.subarray(start, end), finished: probe[end] ?? ids.length };
}

/** The first `most` pairs of each row, at most `limit` at a time. What is allocated for one lot is taken back for the next. */
export function* pairsOf(matches: Matches, limit: number, most = ALL_MATCHES): Generator<Pairs> {
  const { ids, spans, rows } = matches;
  if (!spans) return yield* uniquePairs(matches, limit);
  const [probe, build, cursor] = [limit, limit, 2].map((length) => allocate(Uint32Array, length));
  const lists = [addressOf(ids), ids.length, addressOf(spans.starts), addressOf(spans.ends), addressOf(rows)] as const;
  const region = currentRegion() as Region;
  const mark = region.mark();
  for (cursor.fill(0); cursor[0] < ids.length; region.rewind(mark)) {
    const count = joinKernels().listPairs(...lists, most, cursor.byteOffset, limit, probe.byteOffset, build.byteOffset);
    yield { probe: probe.subarray(0, count), build: build.subarray(0, count), finished: cursor[0] };
  }
}

/** Adds a pair with the build row `padding` for each finished probe row, from `first` on, that has none. */
export function padded({ probe, build, finished }: Pairs, first: number, padding: number): Pairs {
  const capacity = probe.length + Math.max(0, finished - first);
  const [probes, builds] = [allocate(Uint32Array, capacity), allocate(Uint32Array, capacity)];
  const pairs = [addressOf(probe), addressOf(build), probe.length] as const;
  const count = joinKernels().padPairs(...pairs, first, finished, padding, probes.byteOffset, builds.byteOffset);
  return { probe: probes.subarray(0, count), build: builds.subarray(0, count), finished };
}

/** A run of probe rows ends once it has this many matches, or has had this many bytes searched. */
export const [LISTED_PAIRS, SEARCHED_BYTES] = [2 ** 15, 2 ** 19];

/** An index's matches for some probe rows, to be read a row at a time. */
export interface Listing {
  /** -1 for each row that is known to have no match. */
  readonly ids: Int32Array;
  /** Writes a row's matches to `out` from `first` on, and gives their end. It may stop once it has `most`. */
  list(row: number, out: Uint32Array, first: number, most: number): number;
  /** Set if listing a row searches its text. For each row, and for the end, how many bytes lie ahead of it. */
  readonly bytesBefore?: Int32Array;
}

export const listingOf = ({ ids, spans, rows }: Matches): Listing => ({
  ids,
  list(row, out, first, most) {
    const start = spans ? spans.starts[ids[row]] : ids[row];
    const count = spans ? Math.min(most, spans.ends[ids[row]] - start) : 1;
    for (let i = 0; i < count; i++) out[first + i] = rows ? rows[start + i] : start + i;
    return first + count;
  },
});

export interface ListingIndex extends JoinIndex {
  lister(need: Need, region: Region): (keys: Batch) => Listing;
}

/** The matcher of an index that has its matches in no run. Listing a row writes to at most `room` places. */
export function listingMatcher(index: ListingIndex, room: number, need: Need, region: Region): Matcher {
  const lister = index.lister(need, region);
  const rows = region.array(Uint32Array, room + LISTED_PAIRS);
  return function* (keys, wanted) {
    const { ids, list, bytesBefore } = lister(keys);
    const most = need === "any" ? 1 : wanted;
    const spans = { starts: allocate(Uint32Array, ids.length), ends: allocate(Uint32Array, ids.length) };
    const fill = (first: number): number => {
      let row = first;
      for (let end = 0; row < ids.length && end < LISTED_PAIRS; row++) {
        if (bytesBefore && bytesBefore[row] - bytesBefore[first] > SEARCHED_BYTES) break;
        if (ids[row] < 0) continue;
        const start = end;
        end = list(row, rows, start, most);
        if (need === "ordered" && end > start + 1) rows.subarray(start, end).sort();
        spans.starts[row] = start;
        spans.ends[row] = end;
        ids[row] = end > start ? row : -1;
      }
      return row;
    };
    for (let first = 0, next = 0; first < ids.length; first = next) {
      next = fill(first);
      yield { ids: ids.subarray(first, next), spans, rows };
    }
  };
}
