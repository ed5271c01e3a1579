/** `min` and `max` of strings and other values whose keys are bytes. They stay in vectors, outside the heap. */
import { concat } from "../../columnar/concat.ts";
import { gather } from "../../columnar/gather.ts";
import { vectorOf } from "../../columnar/values.ts";
import { BATCH_ROWS, type ColumnVector, sizeOf } from "../../columnar/vector.ts";
import type { DataType } from "../../expr/types.ts";
import { ensureCapacity } from "../hash/capacity.ts";
import { type ByteKeys, byteKeysOf } from "../hash/keys.ts";
import type { Accumulator } from "./accumulator.ts";

/** Past this many bytes, a native comparison is worth the views that it needs. */
const LONG_KEY = 256;

function compareKeys(left: ByteKeys, a: number, right: ByteKeys, b: number): number {
  const i = left.offsets[a];
  const j = right.offsets[b];
  const longer = left.offsets[a + 1] - i - (right.offsets[b + 1] - j);
  const shared = longer > 0 ? right.offsets[b + 1] - j : left.offsets[a + 1] - i;
  const ours = left.data;
  const theirs = right.data;
  for (let k = 0; k < shared; k++) {
    if (ours[i + k] !== theirs[j + k]) return ours[i + k] - theirs[j + k];
    if (k === LONG_KEY) return Buffer.compare(ours.subarray(i, i + shared), theirs.subarray(j, j + shared)) || longer;
  }
  return longer;
}

const keyBytes = ({ offsets }: ByteKeys, row: number): number => 4 + offsets[row + 1] - offsets[row];

/** Values that were each the best of a group when they came. */
interface Part {
  readonly values: ColumnVector;
  readonly keys: ByteKeys;
}

/** What a part takes beyond its contents. */
const PART_BYTES = 1024;

/** Less garbage than this is not worth a compaction. */
const MIN_GARBAGE = 1024 * 1024;

/** The part of a group that has met no value. Its one row is NULL. */
const NO_VALUE = 0;

export class ByteExtreme implements Accumulator {
  readonly #type: DataType;
  readonly #sign: number;
  #parts: Part[] = [];
  #groupCount = 0;
  /** Where each group's best value is. */
  #partOf = new Int32Array(0);
  #rowOf = new Int32Array(0);
  /** While a batch is added, each group's place among its leaders, plus one. */
  #places = new Int32Array(0);
  #partBytes = 0;
  /** The bytes of all keys in the parts, and of those that are still the best. */
  #storedKeyBytes = 0;
  #liveKeyBytes = 0;

  constructor(type: DataType, greatest: boolean) {
    this.#type = type;
    this.#sign = greatest ? -1 : 1;
    this.#store(vectorOf([null], type));
  }

  get bytes(): number {
    return this.#partOf.byteLength + this.#rowOf.byteLength + this.#places.byteLength + this.#partBytes;
  }

  reserve(groupCount: number): void {
    this.#groupCount = groupCount;
    this.#partOf = ensureCapacity(this.#partOf, groupCount);
    this.#rowOf = ensureCapacity(this.#rowOf, groupCount);
    this.#places = ensureCapacity(this.#places, groupCount);
  }

  add(groups: Int32Array, vector: ColumnVector): void {
    const keys = byteKeysOf(vector);
    const rows = this.#leaders(groups, keys);
    let count = 0;
    for (let i = 0; i < rows.length; i++) {
      const row = rows[i];
      const group = groups[row];
      this.#places[group] = 0;
      if (this.#partOf[group] !== NO_VALUE) {
        const best = this.#parts[this.#partOf[group]].keys;
        if (this.#sign * compareKeys(keys, row, best, this.#rowOf[group]) >= 0) continue;
        this.#liveKeyBytes -= keyBytes(best, this.#rowOf[group]);
      }
      this.#liveKeyBytes += keyBytes(keys, row);
      this.#partOf[group] = this.#parts.length;
      this.#rowOf[group] = count;
      rows[count++] = row;
    }
    if (count > 0) this.#store(gather(vector, rows.subarray(0, count)));
    if (this.#storedKeyBytes > 2 * this.#liveKeyBytes + MIN_GARBAGE) this.#compact();
  }

  /** Each group's best row of a batch. */
  #leaders(groups: Int32Array, keys: ByteKeys): Uint32Array {
    const places = this.#places;
    const rows = new Uint32Array(groups.length);
    let count = 0;
    for (let row = 0; row < groups.length; row++) {
      const place = places[groups[row]] - 1;
      if (place < 0) {
        rows[count++] = row;
        places[groups[row]] = count;
      } else if (this.#sign * compareKeys(keys, row, keys, rows[place]) < 0) rows[place] = row;
    }
    return rows.subarray(0, count);
  }

  #store(values: ColumnVector): void {
    const keys = byteKeysOf(values);
    this.#parts.push({ values, keys });
    this.#partBytes += PART_BYTES + sizeOf(values) + (values.form === "bytes" ? 0 : keys.data.length);
    this.#storedKeyBytes += PART_BYTES + 4 * values.length + keys.offsets[values.length];
  }

  /** Drops the values that were beaten. */
  #compact(): void {
    const kept = [this.#parts[NO_VALUE].values];
    for (let start = 0; start < this.#groupCount; start += BATCH_ROWS) {
      const end = Math.min(start + BATCH_ROWS, this.#groupCount);
      kept.push(this.finish(start, end));
      for (let group = start; group < end; group++) {
        if (this.#partOf[group] === NO_VALUE) continue;
        this.#partOf[group] = kept.length - 1;
        this.#rowOf[group] = group - start;
      }
    }
    this.#parts = [];
    this.#partBytes = 0;
    for (const values of kept) this.#store(values);
    this.#storedKeyBytes = this.#liveKeyBytes;
  }

  finish(start: number, end: number): ColumnVector {
    const groupsByPart = new Map<number, number[]>();
    for (let group = start; group < end; group++) {
      const groups = groupsByPart.get(this.#partOf[group]);
      if (groups) groups.push(group);
      else groupsByPart.set(this.#partOf[group], [group]);
    }
    const picked: ColumnVector[] = [];
    const order = new Uint32Array(end - start);
    let next = 0;
    for (const [part, groups] of groupsByPart) {
      const rows = new Uint32Array(groups.length);
      for (let i = 0; i < groups.length; i++) {
        rows[i] = this.#rowOf[groups[i]];
        order[groups[i] - start] = next++;
      }
      const { values } = this.#parts[part];
      picked.push(rows.length === values.length && isInOrder(rows) ? values : gather(values, rows));
    }
    return gather(concat(picked, this.#type), isInOrder(order) ? null : order);
  }
}

const isInOrder = (rows: Uint32Array): boolean => rows.every((row, i) => row === i);
