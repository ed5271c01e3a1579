/** The first phase of an aggregation: each piece of the input is grouped on its own, in a table that fits in cache. */
import { copyOfBatches } from "../../columnar/concat.ts";
import { FRAME_ROWS, type Frame } from "../../columnar/frame.ts";
import { type Batch, type ColumnVector, exactSizeOfBatch, fixedVector } from "../../columnar/vector.ts";
import type { Account } from "../../common/memory/account.ts";
import type { Region } from "../../common/memory/region.ts";
import { allocate, inRegion } from "../../common/memory/scratch.ts";
import { BOOLEAN } from "../../expr/types.ts";
import type { Context, Sink, StepKind } from "../execution.ts";
import { type Feed, GroupTable, type Layout } from "./group-table.ts";
import { HeldKeys, keysOf } from "./held-keys.ts";
import { CHUNK_ROWS, type Chunk, partitionedChunkOf, partitionTable } from "./partitions.ts";

/** Where a column of a grouping comes from. A count needs only to know where it is null, and `count(*)` not even that. */
export type Input = { readonly values: number } | { readonly nullsOf: number | undefined };

/** One of the tables that a sink fills. */
export interface Grouping {
  readonly layout: Layout;
  /** The keys, and then the columns that `feed` refers to. */
  readonly inputs: readonly Input[];
  readonly feed: Feed;
}

/** What a piece made: a table if it has few groups, and otherwise partitioned chunks. */
export type Grouped = GroupTable | readonly Chunk[];

/** After this many rows, a table that has nearly as many groups is given no more. */
const SAMPLE_ROWS = FRAME_ROWS;
const NEARLY_ALL = 0.85;

/** Fewer groups than this are merged as they are, and so stay in order of first appearance. */
const MIN_PARTITIONED = 2 ** 15;

const MAX_PART_BYTES = 2 ** 24;

function columnOf(frame: Frame, input: Input): ColumnVector {
  if ("values" in input) return frame.column(input.values);
  const validity = input.nullsOf === undefined ? null : frame.column(input.nullsOf).validity;
  return fixedVector(BOOLEAN, allocate(Uint8Array, frame.length), validity);
}

class PieceGrouper {
  readonly #grouping: Grouping;
  readonly #account: Account;
  readonly #region: Region;
  /** The positions of the keys in a frame. */
  readonly #keys: readonly number[];
  #table: GroupTable | undefined;
  #heldKeys: HeldKeys | undefined;
  #groupedRows = 0;
  #hasGivenUp = false;
  /** The rows that came after grouping was given up, ungrouped. */
  #held: Batch[] = [];
  #heldRows = 0;
  #heldBytes = 0;

  constructor(grouping: Grouping, account: Account, region: Region) {
    this.#grouping = grouping;
    this.#account = account;
    this.#region = region;
    this.#keys = grouping.inputs
      .slice(0, grouping.layout.keys.length)
      .flatMap((it) => ("values" in it ? it.values : []));
  }

  get bytes(): number {
    return (this.#table?.bytes ?? 0) + this.#heldBytes;
  }

  get size(): number {
    return (this.#table?.size ?? 0) + this.#heldRows;
  }

  add(frame: Frame): void {
    const { layout, inputs, feed } = this.#grouping;
    if (this.#hasGivenUp) {
      const batch = { length: frame.length, columns: inputs.map((input) => columnOf(frame, input)) };
      this.#held.push(inRegion(this.#region, () => copyOfBatches([batch])));
      this.#heldRows += batch.length;
      this.#heldBytes += exactSizeOfBatch(batch);
      return;
    }
    this.#table ??= new GroupTable(layout, this.#account);
    this.#heldKeys ??= HeldKeys.of(frame, this.#keys, this.#account);
    const ids = this.#heldKeys?.groupsOf(frame, this.#table) ?? this.#table.groupsOf(keysOf(frame, this.#keys));
    this.#table.accumulate(ids, (input) => columnOf(frame, inputs[input]), feed);
    this.#groupedRows += frame.length;
    this.#hasGivenUp =
      this.#groupedRows >= SAMPLE_ROWS && this.#table.size > NEARLY_ALL * this.#groupedRows && !this.#table.isDirect;
  }

  free(): void {
    this.#table?.free();
    this.#heldKeys?.free();
  }

  /** Hands over the groups, in a region. Giving up ends with the piece, since any thread may get the next. */
  take(endsPiece: boolean): Grouped {
    const { layout, feed } = this.#grouping;
    const [table, held, isLarge] = [this.#table, this.#held, this.size >= MIN_PARTITIONED];
    [this.#table, this.#groupedRows, this.#held, this.#heldRows, this.#heldBytes] = [undefined, 0, [], 0, 0];
    this.#heldKeys?.free();
    this.#heldKeys = undefined;
    if (endsPiece) this.#hasGivenUp = false;
    const chunks: Chunk[] = [];
    try {
      // A direct index is so quick that one thread merges such tables sooner than several could partition them.
      if (table && (table.isDirect || !isLarge)) {
        for (const batch of held) table.add(batch, feed);
        table.condense();
        return table;
      }
      if (table) Array.from(partitionTable(table, this.#account, chunks));
      if (held.length > 0)
        chunks.push(partitionedChunkOf(copyOfBatches(held), layout.keys.length, feed, this.#account));
      return chunks;
    } finally {
      this.#region.rewind();
    }
  }
}

export interface GroupSpec {
  readonly groupings: readonly Grouping[];
  readonly account: Account;
  /** A part is given as soon as it has this many groups. */
  readonly enough: number;
}

/** A part has what each grouping made. */
class GroupSink implements Sink<readonly Grouped[]> {
  isFull = false;
  readonly #groupers: readonly PieceGrouper[];
  readonly #scratch: Region;
  readonly #maxGroups: number;
  #hasFailed = false;

  constructor({ groupings, account, enough }: GroupSpec, context: Context) {
    this.#maxGroups = Math.min(CHUNK_ROWS, enough);
    this.#groupers = groupings.map((each) => new PieceGrouper(each, account, context.region(account.holder)));
    this.#scratch = context.scratch();
  }

  add(frame: Frame): void {
    try {
      for (const grouper of this.#groupers) grouper.add(frame);
    } catch (error) {
      this.#hasFailed = true;
      for (const grouper of this.#groupers) grouper.free();
      throw error;
    }
    this.isFull = this.#groupers.some(({ size, bytes }) => size >= this.#maxGroups || bytes >= MAX_PART_BYTES);
  }

  take(): readonly Grouped[] | undefined {
    // A table that ran out of memory is left half changed.
    if (this.#hasFailed) return undefined;
    const endsPiece = !this.isFull;
    this.isFull = false;
    this.#scratch.rewind();
    return inRegion(this.#scratch, () => this.#groupers.map((grouper) => grouper.take(endsPiece)));
  }
}

export const GROUP: StepKind<GroupSpec, Sink<readonly Grouped[]>> = {
  name: "group",
  start: (spec, context) => new GroupSink(spec, context),
};
