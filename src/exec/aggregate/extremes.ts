/** `min` and `max`. Of values that compare equal, such as 0.0 and -0.0, the first is kept. */
import { readerOf, vectorOf } from "../../batch/values.ts";
import {
  arrayTypeOf,
  type FixedArrayType,
  type FixedVector,
  fixedVector,
  sizeOf,
  type Vector,
} from "../../batch/vector.ts";
import { comparator } from "../../plan/scalar/compare.ts";
import type { DataType, Value } from "../../plan/types.ts";
import { type ByteKeys, byteKeysOf, orderedWords, plainWords, widthOf } from "../hash/keys.ts";
import { withRoom } from "../hash/room.ts";
import { type Accumulator, validWhereCounted } from "./accumulator.ts";

export const extreme = (type: DataType, greatest: boolean): Accumulator =>
  widthOf(type) > 0 && arrayTypeOf(type) ? new WordExtreme(type, greatest) : new ValueExtreme(type, greatest);

class WordExtreme implements Accumulator {
  readonly #type: DataType;
  readonly #width: number;
  /** Inverting every bit reverses the order, which makes a `max` a `min`. */
  readonly #flip: number;
  #seen = new Uint8Array(0);
  #keys = new Int32Array(0);
  #values = new Int32Array(0);

  constructor(type: DataType, greatest: boolean) {
    this.#type = type;
    this.#width = widthOf(type);
    this.#flip = greatest ? -1 : 0;
  }

  get bytes(): number {
    return this.#seen.byteLength + this.#keys.byteLength + this.#values.byteLength;
  }

  reserve(groupCount: number): void {
    this.#seen = withRoom(this.#seen, groupCount);
    this.#keys = withRoom(this.#keys, groupCount * this.#width);
    this.#values = withRoom(this.#values, groupCount * this.#width);
  }

  add(groups: Int32Array, vector: FixedVector): void {
    const keys = orderedWords(vector);
    const values = plainWords(vector);
    const seen = this.#seen;
    const best = this.#keys;
    const width = this.#width;
    const flip = this.#flip;
    for (let row = 0; row < groups.length; row++) {
      const group = groups[row];
      const from = row * width;
      const to = group * width;
      if (seen[group] === 1) {
        let i = width - 1;
        while (i > 0 && (keys[from + i] ^ flip) === best[to + i]) i--;
        const word = keys[from + i] ^ flip;
        if (i === width - 1 ? word >= best[to + i] : word >>> 0 >= best[to + i] >>> 0) continue;
      }
      seen[group] = 1;
      for (let i = 0; i < width; i++) {
        best[to + i] = keys[from + i] ^ flip;
        this.#values[to + i] = values[from + i];
      }
    }
  }

  finish(start: number, end: number): Vector {
    const ArrayType = arrayTypeOf(this.#type) as FixedArrayType;
    const words = this.#values.slice(start * this.#width, end * this.#width);
    const isNarrow = ArrayType.BYTES_PER_ELEMENT < 4;
    const values = isNarrow ? new ArrayType(words.length) : new ArrayType(words.buffer);
    if (isNarrow) (values as Int16Array).set(words);
    return fixedVector(this.#type, values, validWhereCounted(this.#seen.subarray(start, end)));
  }
}

function compareRows({ offsets, data }: ByteKeys, a: number, b: number): number {
  const longer = offsets[a + 1] - offsets[a] - (offsets[b + 1] - offsets[b]);
  for (let i = offsets[a], j = offsets[b]; i < offsets[a + 1] && j < offsets[b + 1]; i++, j++) {
    if (data[i] !== data[j]) return data[i] - data[j];
  }
  return longer;
}

/** What a JavaScript value takes beyond its contents. */
const VALUE_BYTES = 32;

/** Finds each group's best row of a batch by its bytes, and makes a value only of that. */
class ValueExtreme implements Accumulator {
  readonly #type: DataType;
  readonly #sign: number;
  readonly #best: Value[] = [];
  /** While a batch is added, each group's place among its leaders, plus one. */
  #places = new Int32Array(0);
  #sizes = new Float64Array(0);
  #valueBytes = 0;

  constructor(type: DataType, greatest: boolean) {
    this.#type = type;
    this.#sign = greatest ? -1 : 1;
  }

  get bytes(): number {
    return this.#places.byteLength + this.#sizes.byteLength + VALUE_BYTES * this.#best.length + this.#valueBytes;
  }

  reserve(groupCount: number): void {
    this.#places = withRoom(this.#places, groupCount);
    this.#sizes = withRoom(this.#sizes, groupCount);
    while (this.#best.length < groupCount) this.#best.push(null);
  }

  add(groups: Int32Array, vector: Vector): void {
    const rows = this.#leaders(groups, byteKeysOf(vector));

    const [read, compare, size] = [readerOf(vector), comparator(this.#type), Math.ceil(sizeOf(vector) / vector.length)];
    for (let i = 0; i < rows.length; i++) {
      const [group, value] = [groups[rows[i]], read(rows[i])];
      this.#places[group] = 0;
      if (this.#best[group] !== null && this.#sign * compare(value, this.#best[group]) >= 0) continue;
      this.#best[group] = detached(value);
      this.#valueBytes += size - this.#sizes[group];
      this.#sizes[group] = size;
    }
  }

  #leaders(groups: Int32Array, keys: ByteKeys): Uint32Array {
    const places = this.#places;
    const rows = new Uint32Array(groups.length);
    let count = 0;
    for (let row = 0; row < groups.length; row++) {
      const place = places[groups[row]] - 1;
      if (place < 0) {
        rows[count++] = row;
        places[groups[row]] = count;
      } else if (this.#sign * compareRows(keys, row, rows[place]) < 0) rows[place] = row;
    }
    return rows.subarray(0, count);
  }

  finish(start: number, end: number): Vector {
    return vectorOf(this.#best.slice(start, end), this.#type);
  }
}

/** A view would keep its whole column alive. */
function detached(value: Value): Value {
  if (typeof value !== "object" || value === null) return value;
  return ArrayBuffer.isView(value) ? value.slice() : value.map(detached);
}
