/** Groups with their keys and accumulators. A table can move between threads, and its methods run in a region. */
import { FRAME_ROWS } from "../../columnar/frame.ts";
import type { Batch, ColumnVector } from "../../columnar/vector.ts";
import type { Account } from "../../common/memory/account.ts";
import type { Region } from "../../common/memory/region.ts";
import { inRegion } from "../../common/memory/scratch.ts";
import { shareClass } from "../../common/threads/sharing.ts";
import type { DataType } from "../../expr/types.ts";
import { aggregateOf } from "../../functions/aggregate.ts";
import type { Execution } from "../execution.ts";
import { KeyHashTable } from "../hash/key-hash-table.ts";
import type { Accumulator, Wanted } from "./accumulator.ts";
import { type AccumulatorKind, newAccumulator, withoutNulls } from "./functions.ts";

/** What a table holds, and the results that it gives. */
export interface Layout {
  readonly keys: readonly DataType[];
  readonly accumulators: readonly { readonly kind: AccumulatorKind; readonly argument: DataType }[];
  readonly results: readonly (Wanted & { readonly accumulator: number })[];
}

/** What the columns of a batch are, after its keys. */
export interface Feed {
  /** The position of each accumulator's column. One that has none gets nothing from the batch. */
  readonly inputs: readonly (number | undefined)[];
  readonly areStates: boolean;
}

/** Describes the batches that `GroupTable.states` gives, so that another table can merge them. */
export const feedOfStates = ({ keys, accumulators }: Layout): Feed => ({
  inputs: accumulators.map((_, i) => keys.length + i),
  areStates: true,
});

const MAX_FRAME_BYTES = 2 ** 24;

export function* rangesOf(length: number, size = FRAME_ROWS, first = 0): Generator<[start: number, end: number]> {
  for (let start = first; start < length; start += size) yield [start, Math.min(length, start + size)];
}

/** Does some work in a region, which is rewound wherever the work yields. The thread may pause there too. */
export async function runInScratch(work: Iterator<void>, scratch: Region, execution: Execution): Promise<void> {
  while (!inRegion(scratch, () => work.next()).done) {
    scratch.rewind();
    const turn = execution.pause();
    if (turn) await turn;
  }
}

/** Groups are numbered in order of first appearance. With no keys there is one group, even of no rows. */
export class GroupTable {
  readonly layout: Layout;
  private readonly keys: KeyHashTable;
  private readonly accumulators: readonly Accumulator[];
  private isSealed = false;

  /** A partition says how many groups it expects. Its keys are a sample of their range, so they are always hashed. */
  constructor(layout: Layout, account: Account, partitionGroups?: number) {
    this.layout = layout;
    this.keys = new KeyHashTable(layout.keys, account, partitionGroups, partitionGroups === undefined);
    this.accumulators = layout.accumulators.map(({ kind, argument }) => newAccumulator(kind, argument, account));
    if (this.size > 0) this.reserve();
  }

  get size(): number {
    return this.keys.size;
  }

  get bytes(): number {
    return this.accumulators.reduce((sum, { bytes }) => sum + bytes, this.keys.bytes);
  }

  /** How many groups to read at a time. It is fewer if they hold long strings or lists. */
  get rowsPerFrame(): number {
    return Math.min(FRAME_ROWS, Math.ceil((MAX_FRAME_BYTES * this.size) / (this.bytes + 1)));
  }

  get isDirect(): boolean {
    return this.keys.isDirect;
  }

  add({ length, columns }: Batch, feed: Feed): void {
    const ids = this.groupsOf({ length, columns: columns.slice(0, this.layout.keys.length) });
    this.accumulate(ids, (input) => columns[input], feed);
  }

  /** The group of each row of keys, which is added if it is new. */
  groupsOf(keys: Batch): Int32Array {
    const before = this.size;
    const ids = this.keys.add(keys);
    if (this.size > before) this.reserve();
    return ids;
  }

  /** Row i of each column belongs to the group `ids[i]`. */
  accumulate(ids: Int32Array, columnAt: (input: number) => ColumnVector, { inputs, areStates }: Feed): void {
    const present: [Int32Array, ColumnVector][] = [];
    for (const [i, accumulator] of this.accumulators.entries()) {
      const input = inputs[i];
      if (input === undefined) continue;
      present[input] ??= withoutNulls(ids, columnAt(input), this.size);
      if (present[input][0].length === 0) continue;
      if (areStates) accumulator.merge(...present[input]);
      else accumulator.add(...present[input]);
    }
  }

  staysDirectWith(other: GroupTable): boolean {
    return this.keys.words.staysDirectWith(other.keys.words);
  }

  /** Grows in steps ahead of `merge`, which would do so in one. */
  *makeRoomFor(other: GroupTable): Generator<void> {
    yield* this.keys.words.makeRoomFor(other.keys.words);
    for (const accumulator of this.accumulators) yield* accumulator.makeRoom?.(this.size + other.size) ?? [];
  }

  /** Takes in a table of later rows, and frees it. */
  *merge(other: GroupTable): Generator<void> {
    yield* other.seal();
    for (const [start, end] of rangesOf(other.size, other.rowsPerFrame))
      yield this.add(other.states(start, end), feedOfStates(this.layout));
    other.free();
  }

  condense(): void {
    for (const accumulator of this.accumulators) accumulator.condense?.();
  }

  /** Ends the input, so that states can be read. */
  *seal(): Generator<void> {
    if (this.isSealed) return;
    this.isSealed = true;
    for (const accumulator of this.accumulators) yield* accumulator.seal?.() ?? [];
  }

  /** Readies the results, in place of the states. It throws if one overflows, so that reading them never does. */
  *finish(): Generator<void> {
    yield* this.seal();
    for (const accumulator of this.accumulators) yield* accumulator.finish?.() ?? [];
    for (const wanted of this.layout.results) {
      if (!aggregateOf(wanted.name).canFail(this.layout.accumulators[wanted.accumulator].argument)) continue;
      for (const [start, end] of rangesOf(this.size)) {
        this.accumulators[wanted.accumulator].results(wanted, start, end);
        yield;
      }
    }
  }

  /** The keys, and then each accumulator's states. Some columns last only as long as the table. */
  states(start: number, end: number): Batch {
    return this.withKeys(
      start,
      end,
      this.accumulators.map((accumulator) => accumulator.states(start, end)),
    );
  }

  /** The keys of a range of groups, and then each of the layout's results. */
  results(start: number, end: number): Batch {
    const results = this.layout.results.map((each) => this.accumulators[each.accumulator].results(each, start, end));
    return this.withKeys(start, end, results);
  }

  free(): void {
    this.keys.free();
    for (const accumulator of this.accumulators) accumulator.free();
  }

  private reserve(): void {
    for (const accumulator of this.accumulators) accumulator.reserve(this.size);
  }

  private withKeys(start: number, end: number, columns: readonly ColumnVector[]): Batch {
    return { length: end - start, columns: [...this.keys.keys(start, end).columns, ...columns] };
  }
}

shareClass("group table", GroupTable);
