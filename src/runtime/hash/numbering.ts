import { firstNull, type Validity, wordsFor } from "../../columnar/validity.ts";
import { hashTableKernels } from "../../columnar/wasm/generated/hash-table.ts";
import { keyRowsKernels } from "../../columnar/wasm/generated/key-rows.ts";
import type { Account } from "../../common/memory/account.ts";
import { viewAt } from "../../common/memory/region.ts";
import { addressOf, allocate } from "../../common/memory/scratch.ts";
import { GrowingBuffer, STEP_BYTES } from "./buffers.ts";

/** The id of a key that is not in the table. */
export const MISSING = -1;

const SLOT_BYTES = 8;

/** A table is kept emptier while it has fewer slots than this, so that most misses meet a free slot at once. */
const MAX_SPARSE_SLOTS = 2 ** 15;

/** A number for each of some rows, in the shared memory. */
export interface RowArrays {
  readonly hashes: Int32Array;
  readonly ids: Int32Array;
}

/** Open addressing, at most half full. The keys lie apart from the slots, in the order of their ids. */
export abstract class Numbering {
  size = 0;
  nullId = MISSING;
  /** The bytes of each entry of `keys`. */
  width: number;
  keys: GrowingBuffer;
  protected readonly account: Account;
  protected readonly expected: number;
  protected slots: GrowingBuffer;
  protected slotCount = 0;

  constructor(width: number, account: Account, expected: number) {
    this.width = width;
    this.account = account;
    this.expected = expected;
    this.keys = new GrowingBuffer(account);
    this.slots = new GrowingBuffer(account);
  }

  get bytes(): number {
    return this.keys.bytes + this.slots.bytes;
  }

  free(): void {
    this.keys.free();
    this.slots.free();
  }

  /** Which of some ids are not that of NULL. */
  validityOf(ids: Int32Array | Uint32Array): Validity {
    if (this.nullId === MISSING) return null;
    const validity = allocate(Int32Array, wordsFor(ids.length));
    keyRowsKernels().validUnless(addressOf(ids), ids.length, this.nullId, validity.byteOffset);
    return firstNull(validity, ids.length) < 0 ? null : validity;
  }

  /** Makes an empty table ready for `storeRows`. A key's id is then the first row that has it. */
  reserveRows(count: number, nullId: number): void {
    [this.size, this.nullId, this.slotCount] = [count, nullId, 2 ** Math.ceil(Math.log2(2 * count))];
    this.keys.reserve(this.width * count);
    this.slots.reserve(SLOT_BYTES * this.slotCount);
  }

  /** Stores the keys of the rows from `first` on, whose hashes and ids those arrays have. */
  storeRows(input: number, validity: Validity, first: number, { hashes, ids }: RowArrays): void {
    const out = [this.keys.address + this.width * first, hashes.byteOffset, ids.byteOffset] as const;
    hashTableKernels().storeRows(this.kernelWidth, input, addressOf(validity), ids.length, this.nullId, ...out);
  }

  /** Empties one of several shares of the slots. It yields wherever the thread may pause. */
  *clearShare(share: number, shares: number): Generator<void> {
    const [start, end] = [share, share + 1].map((each) => SLOT_BYTES * this.firstSlotOf(each, shares));
    for (let at = start; at < end; at += STEP_BYTES)
      yield keyRowsKernels().clear(this.slots.address + at, Math.min(STEP_BYTES, end - at));
  }

  /** Numbers those stored rows that belong in one share of the slots. False if some must wait for a share of all. */
  insertRows(share: number, shares: number, { hashes, ids }: RowArrays, from: number, to: number): boolean {
    const [first, end] = [share, share + 1].map((each) => this.firstSlotOf(each, shares));
    const table = [this.kernelWidth, this.slots.address, this.shift, this.keys.address, first, end - first] as const;
    const work = allocate(Uint8Array, 2048).byteOffset;
    return !hashTableKernels().insertRows(...table, hashes.byteOffset, ids.byteOffset, from, to, work);
  }

  /** What tells the kernels the form of the keys. */
  protected abstract get kernelWidth(): number;

  private firstSlotOf(share: number, shares: number): number {
    return Math.floor((this.slotCount * share) / shares);
  }

  protected get shift(): number {
    return Math.clz32(this.slotCount) + 1;
  }

  /**
   * Has `probe` number the rows, a range at a time. NULL gets its id here, between two ranges. `findKnown` numbers the
   * rows from one on for as long as that adds no key, and gives where it stopped.
   */
  protected idsBy(
    length: number,
    validity: Validity,
    adding: boolean,
    probe: (from: number, to: number, ids: number) => void,
    rangeRows: number,
    findKnown?: (from: number, ids: number) => number,
  ): Int32Array {
    const ids = allocate(Int32Array, length);
    if (!adding && this.size === 0) return ids.fill(MISSING);
    const newNull = adding && this.nullId === MISSING ? firstNull(validity, length) : -1;
    for (let from = 0, to = 0; from < length; from = to) {
      if (findKnown) from = findKnown(from, ids.byteOffset);
      if (from === length) break;
      to = Math.min(from + rangeRows, from < newNull ? newNull : length);
      if (adding) this.keys.reserve(this.width * Math.max(this.expected, this.size + to - from));
      if (from === newNull) {
        this.nullId = this.size++;
        viewAt(Uint8Array, this.keys.address + this.nullId * this.width, this.width).fill(0);
      }
      probe(from, to, ids.byteOffset);
    }
    return ids;
  }

  protected growSlots(keyCount: number): void {
    const [old, oldCount] = [this.slots, this.slotCount];
    if (oldCount === 0) old.free();
    const keys = Math.max(keyCount, this.expected);
    this.slotCount = 2 ** Math.ceil(Math.log2(Math.max(2 * keys, Math.min(32 * keys, MAX_SPARSE_SLOTS))));
    const slots = new GrowingBuffer(this.account);
    slots.reserveZeroed(SLOT_BYTES * this.slotCount);
    this.slots = slots;
    hashTableKernels().moveSlots(old.address, oldCount, this.slots.address, this.shift);
    old.free();
  }
}
