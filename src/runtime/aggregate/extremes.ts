/** `min` and `max`. Of values that compare equal, such as 0.0 and -0.0, the first is kept. */
import {
  arrayTypeOf,
  type ColumnVector,
  type FixedArrayType,
  type FixedVector,
  fixedVector,
} from "../../columnar/vector.ts";
import type { DataType } from "../../expr/types.ts";
import { ensureCapacity } from "../hash/capacity.ts";
import { orderedWords, plainWords, widthOf } from "../hash/keys.ts";
import { type Accumulator, validWhereCounted } from "./accumulator.ts";
import { ByteExtreme } from "./byte-extreme.ts";

export const extreme = (type: DataType, greatest: boolean): Accumulator =>
  widthOf(type) > 0 && arrayTypeOf(type) ? new WordExtreme(type, greatest) : new ByteExtreme(type, greatest);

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
    this.#seen = ensureCapacity(this.#seen, groupCount);
    this.#keys = ensureCapacity(this.#keys, groupCount * this.#width);
    this.#values = ensureCapacity(this.#values, groupCount * this.#width);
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

  finish(start: number, end: number): ColumnVector {
    const ArrayType = arrayTypeOf(this.#type) as FixedArrayType;
    const words = this.#values.slice(start * this.#width, end * this.#width);
    const isNarrow = ArrayType.BYTES_PER_ELEMENT < 4;
    const values = isNarrow ? new ArrayType(words.length) : new ArrayType(words.buffer);
    if (isNarrow) (values as Int16Array).set(words);
    return fixedVector(this.#type, values, validWhereCounted(this.#seen.subarray(start, end)));
  }
}
