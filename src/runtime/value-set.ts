/** The right side of `IN`, under SQL's three-valued logic. */
import { gather } from "../columnar/gather.ts";
import { heapSizeOfValues } from "../columnar/heap.ts";
import { allNull, bothValid, firstNull } from "../columnar/validity.ts";
import { valuesOf, vectorOf } from "../columnar/values.ts";
import { type ColumnVector, fixedVector, sizeOf } from "../columnar/vector.ts";
import { BOOLEAN, type DataType, type Value } from "../expr/types.ts";
import { HEAP_BYTES } from "../functions/heap.ts";
import { MISSING } from "./hash/dictionary.ts";
import { firstRows, KeyTable } from "./hash/table.ts";

/** Nothing is in an empty set, not even NULL. Otherwise NULL gives NULL, as does a miss in a set that holds one. */
export interface ValueSet {
  /** Each value once, in pieces. */
  readonly members: readonly ColumnVector[];
  readonly test: (value: Value) => boolean | null;
  readonly testVector: (vector: ColumnVector) => ColumnVector;
}

/** The most that a JavaScript `Set` holds. */
const MAX_IN_SET = 2 ** 24;

/** The most of the heap that one `Set` may take. */
const MAX_SET_BYTES = HEAP_BYTES / 16;

export class Members implements ValueSet {
  readonly #type: DataType;
  readonly #table = new KeyTable(1);
  readonly #parts: ColumnVector[] = [];
  #partBytes = 0;
  #setBytes = 0;
  #hasNull = false;
  #values: Set<Value> | undefined;

  constructor(type: DataType) {
    this.#type = type;
  }

  get members(): readonly ColumnVector[] {
    return this.#parts;
  }

  get bytes(): number {
    return this.#table.bytes + this.#partBytes;
  }

  add(vector: ColumnVector): void {
    const before = this.#table.size;
    const ids = this.#table.add({ length: vector.length, columns: [vector] });
    if (this.#table.size === before) return;
    const added = gather(vector, firstRows(ids, before, this.#table.size));
    this.#parts.push(added);
    this.#partBytes += sizeOf(added);
    this.#setBytes += heapSizeOfValues(added);
    this.#hasNull ||= firstNull(added.validity, added.length) >= 0;
  }

  readonly test = (value: Value): boolean | null => {
    if (this.#table.size === 0) return false;
    if (value === null) return null;
    return this.#has(value) || (this.#hasNull ? null : false);
  };

  readonly testVector = (vector: ColumnVector): ColumnVector => {
    const { length } = vector;
    const found = new Uint8Array(length);
    if (this.#table.size === 0) return fixedVector(BOOLEAN, found, null);
    const ids = this.#table.find({ length, columns: [vector] });
    for (let row = 0; row < length; row++) found[row] = 1 + (ids[row] >> 31);
    if (!this.#hasNull) return fixedVector(BOOLEAN, found, vector.validity);
    const known = allNull(length);
    for (let row = 0; row < length; row++) known[row >>> 5] |= found[row] << row;
    return fixedVector(BOOLEAN, found, bothValid(known, vector.validity, length));
  };

  /** For one primitive value a `Set` is quicker than making a vector, and it agrees with SQL on NaN and on -0. */
  #has(value: Value): boolean {
    if (typeof value === "object" || this.#table.size > MAX_IN_SET || this.#setBytes > MAX_SET_BYTES) {
      return this.#table.find({ length: 1, columns: [vectorOf([value], this.#type)] })[0] !== MISSING;
    }
    this.#values ??= new Set(this.#parts.flatMap(valuesOf));
    return this.#values.has(value);
  }
}

export function valueSetOfList(values: readonly Value[], hasNull: boolean, type: DataType): ValueSet {
  const members = new Members(type);
  members.add(vectorOf(hasNull ? [...values, null] : values, type));
  return members;
}
