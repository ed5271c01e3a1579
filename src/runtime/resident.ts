/** Rows that an operator keeps where all threads can read them. */
import { appendOffsets, copyOf, copyOfBatches } from "../columnar/concat.ts";
import type { Frame } from "../columnar/frame.ts";
import { heapOverheadOf } from "../columnar/heap.ts";
import { concatValidity, type Validity } from "../columnar/validity.ts";
import { vectorOf } from "../columnar/values.ts";
import {
  arrayTypeOf,
  type Batch,
  bytesVector,
  type ColumnVector,
  type FixedValues,
  fixedVector,
  sizeOf,
  sizeOfBatch,
  strideOf,
} from "../columnar/vector.ts";
import { type Block, freeBlocks } from "../common/memory/account.ts";
import { bytesInUse } from "../common/memory/pages.ts";
import type { ArrayType, Region } from "../common/memory/region.ts";
import { bytesOfArray, inRegion } from "../common/memory/scratch.ts";
import type { Expr } from "../expr/expr.ts";
import type { DataType } from "../expr/types.ts";
import type { Plan } from "../plan/operators.ts";
import { type Execution, type Pipeline, type Segment, type Sink, type StepKind, step } from "./execution.ts";
import { runPipeline } from "./pipeline/scheduler.ts";

/** Past this much of the shared memory, rows go elsewhere, and the rest is left to what kernels must reach. */
export const MAX_BYTES_IN_USE = 2 ** 31;

/** A part smaller than this would waste much of its pages, so it leaves the sink as ordinary arrays. */
export const MIN_PART_BYTES = 2 ** 18;
const MAX_PART_BYTES = 2 ** 24;

const isRoomFor = (bytes: number): boolean => bytesInUse() + bytes <= MAX_BYTES_IN_USE;

const sharedArray = <Values>(Type: ArrayType<Values>, length: number): Values =>
  new Type(new SharedArrayBuffer(length * Type.BYTES_PER_ELEMENT) as unknown as ArrayBuffer);

/** A copy of a vector, or of a part of one, whose arrays are SharedArrayBuffers. */
export function inSharedBuffers<Part>(part: Part): Part {
  if (typeof part !== "object" || part === null) return part;
  if (ArrayBuffer.isView(part)) {
    const bytes = sharedArray(Uint8Array, part.byteLength);
    bytes.set(bytesOfArray(part));
    return new (part.constructor as ArrayType<Part>)(bytes.buffer as ArrayBuffer);
  }
  if (Array.isArray(part)) return part.map(inSharedBuffers) as Part;
  const copy = Object.create(Object.getPrototypeOf(part));
  for (const [key, field] of Object.entries(part)) copy[key] = key === "type" ? field : inSharedBuffers(field);
  return copy;
}

interface Part {
  readonly batches: readonly Batch[];
  /** What the batches lie in. None if they are ordinary arrays. */
  readonly blocks: readonly Block[];
}

class Keeper implements Sink<Part> {
  readonly #region: Region;
  #batches: Batch[] = [];
  #bytes = 0;

  constructor(region: Region) {
    this.#region = region;
  }

  get isFull(): boolean {
    return this.#bytes >= MAX_PART_BYTES;
  }

  add(frame: Frame): void {
    const batch = frame.batch();
    this.#batches.push(inRegion(this.#region, () => copyOfBatches([batch])));
    this.#bytes += sizeOfBatch(batch);
  }

  take(): Part | undefined {
    const [batches, bytes] = [this.#batches, this.#bytes];
    if (batches.length === 0) return undefined;
    [this.#batches, this.#bytes] = [[], 0];
    if (bytes >= MIN_PART_BYTES && isRoomFor(0)) return { batches, blocks: this.#region.handOver() };
    const batch = copyOfBatches(batches);
    this.#region.rewind();
    return { batches: [batch], blocks: [] };
  }
}

export const KEEP: StepKind<string, Sink<Part>> = {
  name: "keep",
  start: (holder, context) => new Keeper(context.region(holder)),
};

/** What one run of an operator holds. It counts toward the budget until `free`. */
export class Resident {
  readonly region: Region;
  readonly #holder: { readonly kind: string };
  readonly #execution: Execution;
  readonly #owned: { free(): void }[] = [];
  readonly #blocks = new Set<Block>();
  /** Of the arrays that lie outside the shared memory. */
  #bytes = 0;
  #heapBytes = 0;

  constructor(holder: Plan, execution: Execution) {
    this.region = execution.memory.region(holder.kind);
    this.#holder = { kind: holder.kind };
    this.#execution = execution;
  }

  /** A pipeline's rows, which are the values of `columns`, in batches of any length. */
  async batches(pipeline: Pipeline | Iterable<Segment>, columns: readonly Expr[]): Promise<Batch[]> {
    return (await this.#parts(pipeline, columns)).flatMap(({ batches }) => batches);
  }

  /** The same as one batch, which a selection vector can index. It may end with a row of nulls. */
  async batch(pipeline: Pipeline | Iterable<Segment>, columns: readonly Expr[], endsWithNulls = false): Promise<Batch> {
    const [bytesBefore, heapBytesBefore] = [this.#bytes, this.#heapBytes];
    const parts = await this.#parts(pipeline, columns);
    const [partBytes, partHeapBytes] = [this.#bytes - bytesBefore, this.#heapBytes - heapBytesBefore];
    const batches = parts.flatMap((part) => part.batches);
    const length = batches.reduce((sum, batch) => sum + batch.length, endsWithNulls ? 1 : 0);
    const joined: ColumnVector[] = [];
    for (const [i, { type }] of columns.entries()) {
      const vectors = batches.map((batch) => batch.columns[i]);
      if (endsWithNulls || length === 0) vectors.push(vectorOf(endsWithNulls ? [null] : [], type));
      joined.push(await this.#joined(vectors, type, length));
      await this.#execution.pause();
    }
    this.#free(parts.flatMap(({ blocks }) => blocks));
    this.#hold(-partBytes, heapOverheadOf(joined) - partHeapBytes);
    return { length, columns: joined };
  }

  /** Has something else freed along with the rows. */
  own<Held extends { free(): void }>(held: Held): Held {
    this.#owned.push(held);
    return held;
  }

  free(): void {
    for (const held of [this.region, ...this.#owned.splice(0)]) held.free();
    this.#free([...this.#blocks]);
    this.#execution.memory.hold(this.#holder, 0);
  }

  /** The forms that take the most room are copied a part at a time, with pauses. */
  async #joined(parts: readonly ColumnVector[], type: DataType, length: number): Promise<ColumnVector> {
    const bytes = parts.reduce((sum, vector) => sum + sizeOf(vector), 0);
    const hasRoom = isRoomFor(bytes);
    if (!hasRoom) this.#hold(bytes, 0);
    const kept = <Made>(make: () => Made): Made => (hasRoom ? inRegion(this.region, make) : inSharedBuffers(make()));
    const array = <Values>(Type: ArrayType<Values>, count: number): Values =>
      hasRoom ? this.region.array(Type, count) : sharedArray(Type, count);
    const validity = (): Validity => kept(() => concatValidity(parts, length));
    if (parts.every((part) => part.form === "fixed")) {
      const values = array(arrayTypeOf(type) as ArrayType<FixedValues>, length * strideOf(type));
      await this.#fill(
        values,
        parts.map((part) => part.values),
      );
      return fixedVector(type, values, validity());
    }
    if (!parts.every((part) => part.form === "bytes") || parts.every((part) => part.coded))
      return kept(() => copyOf(parts, type));
    const offsets = array(Int32Array, length + 1).fill(0, 0, 1);
    const texts: Uint8Array[] = [];
    let row = 0;
    for (const part of parts) {
      row = appendOffsets(offsets, row, part);
      texts.push(part.data.subarray(part.offsets[0], part.offsets[part.length]));
      await this.#execution.pause();
    }
    const data = array(Uint8Array, offsets[length]);
    await this.#fill(data, texts);
    return bytesVector(type, offsets, data, validity());
  }

  async #fill(whole: ArrayBufferView, parts: readonly ArrayBufferView[]): Promise<void> {
    const bytes = bytesOfArray(whole);
    let at = 0;
    for (const part of parts) {
      bytes.set(bytesOfArray(part), at);
      at += part.byteLength;
      await this.#execution.pause();
    }
  }

  async #parts(pipeline: Pipeline | Iterable<Segment>, columns: readonly Expr[]): Promise<Part[]> {
    const parts: Part[] = [];
    for await (const part of runPipeline(
      pipeline,
      step(KEEP, this.#holder.kind, this.#execution, { exprs: columns }),
    )) {
      parts.push(part);
      for (const block of part.blocks) this.#blocks.add(block);
      for (const batch of part.batches)
        this.#hold(part.blocks.length === 0 ? sizeOfBatch(batch) : 0, heapOverheadOf(batch.columns));
    }
    return parts;
  }

  #free(blocks: readonly Block[]): void {
    freeBlocks(blocks);
    for (const block of blocks) this.#blocks.delete(block);
  }

  #hold(moreBytes: number, moreHeapBytes: number): void {
    this.#bytes += moreBytes;
    this.#heapBytes += moreHeapBytes;
    this.#execution.memory.hold(this.#holder, this.#bytes, this.#heapBytes);
  }
}
