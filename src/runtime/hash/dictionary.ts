/** An open-addressing hash table that numbers the keys of one column from 0, in order of first appearance. */
import { isValid } from "../../columnar/validity.ts";
import { ensureCapacity } from "./capacity.ts";
import type { ByteKeys, Keys, WordKeys } from "./keys.ts";

/** The id of a key that is not in the table. */
export const MISSING = -1;

/**
 * One to one, so two one-word keys with the same hash are the same key. A multiplication alone would pile up keys
 * of some strides, hence the second round.
 */
function mix(word: number): number {
  const once = Math.imul(word, 0x9e3779b1);
  return Math.imul(once ^ (once >>> 15), 0x85ebca6b);
}

const FIRST_BITS = 8;

/** Integers from 0 up to this, as most ids and codes are, index an array: one read, in far less memory than slots take. */
const SMALL = 2 ** 20;
/** A table that starts with a few rows, such as those that a search found, is not worth clearing megabytes for. */
const FEW_ROWS = 256;
const SMALL_FOR_FEW = 2 ** 12;

/** The array grows to cover larger keys too, while it has no more than this many places for each key, and in all. */
const MAX_PLACES_PER_KEY = 64;
const MAX_PLACES = 2 ** 25;

export class Dictionary {
  size = 0;
  #smallLimit = SMALL;
  /** Each integer key in the slots and its id, for as long as the array could take them all. */
  #movable: number[] | undefined = [];
  #largestMovable = 0;
  /** Pairs of a hash and its key's id plus one, which is 0 in a free slot. A hash's top bits choose its slot. */
  #slots = new Int32Array(2 << FIRST_BITS);
  #shift = 32 - FIRST_BITS;
  #slotsUsed = 0;
  /** Each small key's id plus one. */
  #small = new Int32Array(0);
  /** Keys of more than one word, by id. Bytes are packed into words after their count, from `#starts[id]` on. */
  #words = new Int32Array(16);
  #starts = new Int32Array(16);
  #wordsUsed = 0;
  #nullId = MISSING;

  get bytes(): number {
    return this.#slots.byteLength + this.#small.byteLength + this.#words.byteLength + this.#starts.byteLength;
  }

  /** Each row's id. NULL is a key like any other. All the keys that one table is given have one form and width. */
  idsOf(keys: Keys, length: number, adding: boolean): Int32Array {
    const ids = new Int32Array(length);
    if (adding && this.size === 0) this.#smallLimit = length < FEW_ROWS ? SMALL_FOR_FEW : SMALL;
    // Each loop stops when the table must grow, so that within it the slots are a constant.
    for (let row = keys.form === "words" ? knownSmall(keys, this.#small, ids, adding) : 0; row < length; ) {
      if (this.#room() <= 0 && !this.#moveToArray()) this.#grow();
      if (keys.form === "bytes") row = this.#byBytes(keys, ids, row, adding);
      else if (keys.width === 1) row = this.#byWord(keys, ids, row, adding);
      else if (keys.width === 2) row = this.#byPair(keys, ids, row, adding);
      else row = this.#byWords(keys, ids, row, adding);
    }
    return ids;
  }

  #room(): number {
    return (this.#slots.length >> 2) - this.#slotsUsed;
  }

  #noteMovable(key: number, high: number, id: number): void {
    if (high !== 0 || key >>> 0 >= MAX_PLACES || this.#slotsUsed > MAX_PLACES / MAX_PLACES_PER_KEY)
      this.#movable = undefined;
    this.#movable?.push(key, id);
    this.#largestMovable = Math.max(this.#largestMovable, key);
  }

  /** Empties the slots into the array, if their keys lie close enough together. */
  #moveToArray(): boolean {
    const movable = this.#movable;
    const limit = 2 ** (32 - Math.clz32(this.#largestMovable));
    if (!movable?.length || limit > MAX_PLACES_PER_KEY * this.size) return false;
    this.#smallLimit = limit;
    this.#small = ensureCapacity(this.#small, limit);
    for (let i = 0; i < movable.length; i += 2) this.#small[movable[i]] = movable[i + 1] + 1;
    this.#movable = [];
    this.#slots.fill(0);
    this.#slotsUsed = 0;
    return true;
  }

  #grow(): void {
    const old = this.#slots;
    const slots = new Int32Array(2 * old.length);
    const shift = --this.#shift;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      let at = (old[from] >>> shift) << 1;
      while (slots[at + 1] !== 0) at = (at + 2) & (slots.length - 1);
      slots[at] = old[from];
      slots[at + 1] = old[from + 1];
    }
    this.#slots = slots;
  }

  #idOfNull(adding: boolean): number {
    if (adding && this.#nullId === MISSING) this.#nullId = this.size++;
    return this.#nullId;
  }

  #idOfSmall(key: number, adding: boolean): number {
    const id = key < this.#small.length ? this.#small[key] - 1 : MISSING;
    return id === MISSING && adding ? this.#addSmall(key) : id;
  }

  #addSmall(key: number): number {
    this.#small = ensureCapacity(this.#small, 1 << (32 - Math.clz32(key)));
    this.#small[key] = ++this.size;
    return this.size - 1;
  }

  #claim(at: number, hash: number): number {
    this.#slotsUsed++;
    this.#slots[at] = hash;
    this.#slots[at + 1] = ++this.size;
    return this.size - 1;
  }

  #claimWithWords(at: number, hash: number, words: Int32Array, row: number, width: number): number {
    const start = this.size * width;
    if (start + width > this.#words.length) this.#words = ensureCapacity(this.#words, start + width);
    for (let i = 0; i < width; i++) this.#words[start + i] = words[row * width + i];
    return this.#claim(at, hash);
  }

  #byWord({ words, validity }: WordKeys, ids: Int32Array, first: number, adding: boolean): number {
    const slots = this.#slots;
    const shift = this.#shift;
    const mask = slots.length - 1;
    for (let row = first; row < ids.length; row++) {
      if (!isValid(validity, row)) {
        ids[row] = this.#idOfNull(adding);
        continue;
      }
      if (words[row] >>> 0 < this.#smallLimit) {
        ids[row] = this.#idOfSmall(words[row], adding);
        continue;
      }
      const hash = mix(words[row]);
      let at = (hash >>> shift) << 1;
      while (slots[at] !== hash && slots[at + 1] !== 0) at = (at + 2) & mask;
      const id = slots[at + 1] - 1;
      ids[row] = id;
      if (id !== MISSING || !adding) continue;
      ids[row] = this.#claim(at, hash);
      if (this.#movable) this.#noteMovable(words[row], 0, ids[row]);
      if (this.#room() <= 0) return row + 1;
    }
    return ids.length;
  }

  #byPair({ words, validity }: WordKeys, ids: Int32Array, first: number, adding: boolean): number {
    const slots = this.#slots;
    const shift = this.#shift;
    const mask = slots.length - 1;
    for (let row = first; row < ids.length; row++) {
      if (!isValid(validity, row)) {
        ids[row] = this.#idOfNull(adding);
        continue;
      }
      const high = words[2 * row + 1];
      if (high === 0 && words[2 * row] >>> 0 < this.#smallLimit) {
        ids[row] = this.#idOfSmall(words[2 * row], adding);
        continue;
      }
      // The hash and the high word between them fix the low word.
      const hash = mix(words[2 * row] ^ mix(high));
      let at = (hash >>> shift) << 1;
      let id = slots[at + 1] - 1;
      while (id !== MISSING && (slots[at] !== hash || this.#words[id] !== high)) {
        at = (at + 2) & mask;
        id = slots[at + 1] - 1;
      }
      ids[row] = id;
      if (id !== MISSING || !adding) continue;
      ids[row] = this.#claimWithWords(at, hash, words, 2 * row + 1, 1);
      if (this.#movable) this.#noteMovable(words[2 * row], high, ids[row]);
      if (this.#room() <= 0) return row + 1;
    }
    return ids.length;
  }

  #byWords({ words, width, validity }: WordKeys, ids: Int32Array, first: number, adding: boolean): number {
    const slots = this.#slots;
    const shift = this.#shift;
    const mask = slots.length - 1;
    for (let row = first; row < ids.length; row++) {
      if (!isValid(validity, row)) {
        ids[row] = this.#idOfNull(adding);
        continue;
      }
      let hash = 0;
      for (let i = 0; i < width; i++) hash = mix(hash ^ words[row * width + i]);
      let at = (hash >>> shift) << 1;
      let id = slots[at + 1] - 1;
      while (id !== MISSING && (slots[at] !== hash || !same(this.#words, id * width, words, row * width, width))) {
        at = (at + 2) & mask;
        id = slots[at + 1] - 1;
      }
      ids[row] = id;
      if (id !== MISSING || !adding) continue;
      ids[row] = this.#claimWithWords(at, hash, words, row, width);
      if (this.#room() <= 0) return row + 1;
    }
    return ids.length;
  }

  /** A key is packed just past those that are kept, so keeping it too costs no copy. */
  #byBytes({ offsets, data, validity }: ByteKeys, ids: Int32Array, first: number, adding: boolean): number {
    const slots = this.#slots;
    const shift = this.#shift;
    const mask = slots.length - 1;
    const view = new DataView(data.buffer, data.byteOffset, data.byteLength);
    for (let row = first; row < ids.length; row++) {
      if (!isValid(validity, row)) {
        ids[row] = this.#idOfNull(adding);
        continue;
      }
      const end = offsets[row + 1];
      const start = this.#wordsUsed;
      let byte = offsets[row];
      let hash = end - byte;
      const width = 2 + (hash >> 2);
      if (start + width > this.#words.length) this.#words = ensureCapacity(this.#words, start + width);
      const words = this.#words;
      words[start] = hash;
      hash = mix(hash);
      for (let to = start + 1; byte + 4 <= end; byte += 4) {
        const word = view.getInt32(byte, true);
        words[to++] = word;
        hash = mix(hash ^ word);
      }
      let tail = 0;
      for (; byte < end; byte++) tail = (tail << 8) | data[byte];
      words[start + width - 1] = tail;
      hash = mix(hash ^ tail);

      let at = (hash >>> shift) << 1;
      let id = slots[at + 1] - 1;
      while (id !== MISSING && (slots[at] !== hash || !same(words, this.#starts[id], words, start, width))) {
        at = (at + 2) & mask;
        id = slots[at + 1] - 1;
      }
      ids[row] = id;
      if (id !== MISSING || !adding) continue;
      if (this.size >= this.#starts.length) this.#starts = ensureCapacity(this.#starts, this.size + 1);
      this.#starts[this.size] = start;
      this.#wordsUsed += width;
      ids[row] = this.#claim(at, hash);
      if (this.#room() <= 0) return row + 1;
    }
    return ids.length;
  }
}

/** Fills in ids for as long as the keys are small and none is to be added, and says how many. It calls nothing, which makes it quick. */
function knownSmall({ words, width, validity }: WordKeys, small: Int32Array, ids: Int32Array, adding: boolean): number {
  if (validity !== null || width > 2) return 0;
  const length = ids.length;
  const count = small.length;
  const last = width - 1;
  for (let row = 0; row < length; row++) {
    const key = words[row << last];
    if (key < 0 || key >= count || (last === 1 && words[2 * row + 1] !== 0)) return row;
    const id = small[key] - 1;
    if (id === MISSING && adding) return row;
    ids[row] = id;
  }
  return length;
}

function same(a: Int32Array, inA: number, b: Int32Array, inB: number, count: number): boolean {
  for (let i = 0; i < count; i++) if (a[inA + i] !== b[inB + i]) return false;
  return true;
}
