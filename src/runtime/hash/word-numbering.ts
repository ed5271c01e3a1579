import { FRAME_ROWS } from "../../columnar/frame.ts";
import { emptyBounds } from "../../columnar/ranges.ts";
import type { Validity } from "../../columnar/validity.ts";
import { hashTableKernels } from "../../columnar/wasm/generated/hash-table.ts";
import { integersKernels } from "../../columnar/wasm/generated/integers.ts";
import { keyBoxKernels } from "../../columnar/wasm/generated/key-box.ts";
import { keyRowsKernels } from "../../columnar/wasm/generated/key-rows.ts";
import { addressOf, allocate } from "../../common/memory/scratch.ts";
import { shareClass } from "../../common/threads/sharing.ts";
import { GrowingBuffer, STEP_BYTES } from "./buffers.ts";
import { KeyBox, MAX_BOXED_BYTES } from "./key-box.ts";
import { Numbering } from "./numbering.ts";

/** How long a direct index may be. It beats hashing even when it is sparse, until it outgrows the caches. */
const maxDirectSpan = (keyCount: number): number => Math.max(2 ** 12, 8 * keyCount, Math.min(64 * keyCount, 2 ** 23));

/** How many cells the index of a box may have. It is made in one step, and so is kept smaller than a direct index. */
const maxCellsFor = (keyCount: number): number => Math.min(2 ** 12 + 64 * keyCount, 2 ** 20);

const STEP_KEYS = 2 ** 18;

/** A double holds integers up to this exactly, with room for the margins of an index. */
const MAX_DIRECT_KEY = 2 ** 52;

/** Keys of one word that lie close together index an array, in place of the slots. */
export class WordNumbering extends Numbering {
  private least = Number.POSITIVE_INFINITY;
  private most = Number.NEGATIVE_INFINITY;
  /** The keys that the direct index covers. The span is 0 if there is none. */
  private first = 0;
  private span = 0;

  /** Set while keys of several fields index an array. None of them is null as a whole. */
  private box: KeyBox | undefined;

  /** The length of the batch being added, of which only new codes may be looked up. A longer one allows a larger box. */
  batchRows = 0;

  get isDirect(): boolean {
    return this.span > 0 || this.box !== undefined;
  }

  /** Has keys of several fields index an array while their ranges are small. Call it before any key is added. */
  tryBox(): void {
    this.alwaysHash();
    if (this.width <= MAX_BOXED_BYTES) this.box = new KeyBox();
  }

  alwaysHash(): void {
    [this.least, this.most] = [-MAX_DIRECT_KEY, MAX_DIRECT_KEY];
  }

  /** `values` is the address of `length` keys of `bytes` each. Those of less than a word are signed integers. */
  idsOf(values: number, bytes: number, validity: Validity, length: number, adding: boolean): Int32Array {
    const kernels = hashTableKernels();
    const present = addressOf(validity);
    const findKnown = (from: number, ids: number): number => {
      const { slots, first, span, nullId } = this;
      if (span === 0) return from;
      return kernels.findDirect(slots.address, first, span, nullId, values, bytes, present, from, length, ids, +adding);
    };
    let input = bytes < 8 ? 0 : values;
    const probe = (from: number, to: number, ids: number): void => {
      input ||= allocate(BigInt64Array, length).byteOffset;
      if (bytes < 8) integersKernels().widen(values, bytes, from, to, input, 8);
      if (adding) this.makeRoom(values, bytes, present, from, to);
      const { width, shift, size, nullId, first, span } = this;
      const [slots, keys] = [this.slots.address, this.keys.address];
      const box = this.box?.address;
      if (box && adding) this.size = keyBoxKernels().add(box, slots, keys, width, size, input, from, to, ids);
      else if (box) keyBoxKernels().find(box, slots, width, input, present, from, to, ids);
      else if (span > 0) this.size = kernels.addDirect(slots, first, keys, size, nullId, input, present, from, to, ids);
      else
        this.size = kernels.probeWords(width, slots, shift, keys, size, nullId, input, present, from, to, ids, +adding);
    };
    return this.idsBy(length, validity, adding, probe, FRAME_ROWS, findKnown);
  }

  /** Whether its index, made longer if need be, can take the keys of another table too. */
  staysDirectWith(other: WordNumbering): boolean {
    const span = Math.max(this.most, other.most) - Math.min(this.least, other.least);
    return this.span > 0 && other.isNarrow && span < maxDirectSpan(this.size + other.size);
  }

  /** Grows ahead of taking the keys of another table. It yields wherever the thread may pause. */
  *makeRoomFor(other: WordNumbering): Generator<void> {
    if (!this.staysDirectWith(other)) return;
    yield* this.keys.makeRoom(this.width * (this.size + other.size));
    this.least = Math.min(this.least, other.least);
    this.most = Math.max(this.most, other.most);
    if (this.least < this.first || this.most >= this.first + this.span) yield* this.indexAll();
  }

  /** Pads every key with zeros. */
  widen(width: number): void {
    if (width === this.width) return;
    const old = this.keys;
    this.keys = new GrowingBuffer(this.account);
    this.keys.reserveZeroed(width * this.size);
    keyRowsKernels().copyFields(old.address, this.width, this.keys.address, width, this.width, this.size);
    old.free();
    this.width = width;
    if (!this.box || this.size > 0 || width > MAX_BOXED_BYTES) this.hashAll(this.size + 1);
  }

  protected get kernelWidth(): number {
    return this.width;
  }

  private get isNarrow(): boolean {
    return this.width === 8 && this.least > -MAX_DIRECT_KEY && this.most < MAX_DIRECT_KEY;
  }

  private makeRoom(input: number, bytes: number, validity: number, from: number, to: number): void {
    const keyCount = this.size + to - from;
    if (this.box) {
      if (this.box.cover(input, this.width, from, to)) this.indexBox(this.box, keyCount);
      return;
    }
    if (this.isNarrow && !(this.most - this.least > 2 ** 32)) {
      const bounds = emptyBounds();
      // The kernel is quickest from a multiple of four rows, and the rows before are in the table already.
      integersKernels().widenBounds(input, bytes, validity, from & ~3, to, bounds.byteOffset);
      this.least = Math.min(this.least, Number(bounds[0]));
      this.most = Math.max(this.most, Number(bounds[1]));
    }
    const { least, most, first, span } = this;
    if (span > 0 ? least >= first && most < first + span : 2 * keyCount <= this.slotCount) return;
    if (this.isNarrow && least <= most && most - least < maxDirectSpan(Math.max(keyCount, this.expected)))
      Array.from(this.indexAll());
    else if (this.slotCount > 0) this.growSlots(keyCount);
    else this.hashAll(keyCount);
  }

  private indexBox(box: KeyBox, keyCount: number): void {
    if (box.cells > maxCellsFor(this.size + this.batchRows)) {
      this.hashAll(keyCount);
      return;
    }
    this.slots.free();
    this.slots.reserveZeroed(4 * box.cells);
    keyBoxKernels().fillIndex(box.address, this.slots.address, this.keys.address, this.width, this.size);
  }

  private hashAll(keyCount: number): void {
    [this.span, this.slotCount, this.box] = [0, 0, undefined];
    this.growSlots(keyCount);
    hashTableKernels().fillSlots(this.width, this.slots.address, this.shift, this.keys.address, this.size, this.nullId);
  }

  /** An index grows upward as it is. One that is outgrown below is made again, with most room on that side. */
  private *indexAll(): Generator<void> {
    const { least, most, first, span } = this;
    const isKept = span > 0 && least >= first;
    const margin = (share: number): number => Math.ceil((most - least + 1) * share);
    if (!isKept) {
      this.first = least - margin(span > 0 ? 2 / 3 : 1 / 16);
      this.slotCount = 0;
      this.slots.free();
    }
    this.span = most + 1 + margin(1 / 16) - this.first;
    const bytes = 4 * (this.span + 1);
    yield* this.slots.makeRoom(bytes);
    for (let at = 0; at < bytes; at += STEP_BYTES) yield this.slots.reserveZeroed(Math.min(bytes, at + STEP_BYTES));
    for (let from = 0; !isKept && from < this.size; from += STEP_KEYS) {
      const to = Math.min(this.size, from + STEP_KEYS);
      yield hashTableKernels().fillIndex(this.slots.address, this.first, this.keys.address, from, to, this.nullId);
    }
  }
}

shareClass("word numbering", WordNumbering);
