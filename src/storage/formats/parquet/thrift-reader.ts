/** Reading Thrift's compact protocol, in which footers, page headers and indexes are written. */

/** A number is an i32, a bigint an i64, and an `Int8Array` of one element an i8. An i8 is read as a number. */
export type Thrift = boolean | number | bigint | Int8Array | Uint8Array | readonly Thrift[] | Struct;

export type Struct = { readonly [field: `field_${number}`]: Thrift | undefined };

export const TAG = {
  true: 1,
  false: 2,
  i8: 3,
  i16: 4,
  i32: 5,
  i64: 6,
  double: 7,
  binary: 8,
  list: 9,
  set: 10,
  map: 11,
  struct: 12,
  uuid: 13,
} as const;

const { false: FALSE, i16: I16, i32: I32, i64: I64, binary: BINARY, struct: STRUCT } = TAG;

/** Reads the struct at a position, and gives where it ends. */
type ItemReader = (position: number) => number;

/** No struct that is read shallowly has a field of this number or more. */
const SLOTS = 20;

const FIELD_NAMES = Array.from({ length: 32 }, (_, id) => `field_${id}`);

class ThriftReader {
  readonly bytes: Uint8Array;
  position: number;

  constructor(bytes: Uint8Array, position = 0) {
    this.bytes = bytes;
    this.position = position;
  }

  byte(): number {
    if (this.position >= this.bytes.length) throw new RangeError("a Thrift value ends early");
    return this.bytes[this.position++];
  }

  /** Passes over bytes, and gives where they start. */
  advance(length: number): number {
    if (length > this.bytes.length - this.position) throw new RangeError("a Thrift value ends early");
    this.position += length;
    return this.position - length;
  }

  /** Reads an unsigned integer, which is exact below 2^53. */
  varint(): number {
    let value = 0;
    for (let factor = 1; factor < 2 ** 70; factor *= 128) {
      const byte = this.byte();
      value += (byte & 127) * factor;
      if (byte < 128) return value;
    }
    throw new RangeError("a Thrift integer is too long");
  }

  int32(): number {
    const stored = this.varint();
    return (stored >>> 1) ^ -(stored & 1);
  }

  int64(): bigint {
    const start = this.position;
    const near = this.varint();
    if (near < 2 ** 53) return BigInt(near % 2 === 0 ? near / 2 : -(near + 1) / 2);
    const stored = this.bytes
      .subarray(start, this.position)
      .reduceRight((sum, it) => (sum << 7n) | BigInt(it & 127), 0n);
    return (stored >> 1n) ^ -(stored & 1n);
  }

  /** A boolean here is an item of a list. Sets, maps and what else Parquet has no use for are passed over. */
  value(tag: number): Thrift | undefined {
    switch (tag) {
      case TAG.true:
      case TAG.false:
        return this.byte() === TAG.true;
      case TAG.i8:
        return (this.byte() << 24) >> 24;
      case TAG.i16:
      case TAG.i32:
        return this.int32();
      case TAG.i64:
        return this.int64();
      case TAG.binary:
        return this.bytes.subarray(this.advance(this.varint()), this.position);
      case TAG.list: {
        const header = this.byte();
        const items: Thrift[] = [];
        for (let left = this.#lengthOfList(header); left > 0; left--) items.push(this.value(header & 15) as Thrift);
        return items;
      }
      case TAG.struct:
        return this.struct();
      default:
        this.skip(tag);
        return undefined;
    }
  }

  struct(): Struct {
    const struct: Record<string, Thrift | undefined> = {};
    for (let id = 0, header = this.byte(); (header & 15) !== 0; header = this.byte()) {
      const tag = header & 15;
      id = header < 16 ? this.int32() : id + (header >> 4);
      struct[FIELD_NAMES[id] ?? `field_${id}`] = tag <= TAG.false ? tag === TAG.true : this.value(tag);
    }
    return struct;
  }

  /** Reads a struct into a table, as `ShallowStruct` lays it out. */
  shallow(table: Float64Array, listField: number, readItem: ItemReader | undefined): void {
    const { bytes } = this;
    let at = this.position;
    for (let id = 0, header = bytes[at++]; (header & 15) !== 0; header = bytes[at++]) {
      const tag = header & 15;
      if (header < 16) {
        this.position = at;
        id = this.int32();
        at = this.position;
      } else id += header >> 4;
      const slot = id > 0 && id < SLOTS ? id : 0;
      if (tag === I32 || tag === I64) {
        let stored = bytes[at] & 127;
        for (let factor = 128; bytes[at++] > 127; factor *= 128) stored += (bytes[at] & 127) * factor;
        table[slot] = stored & 1 ? -(stored + 1) / 2 : stored / 2;
      } else if (tag <= FALSE) table[slot] = FALSE - tag;
      else {
        table[SLOTS + slot] = at;
        this.position = at;
        if (readItem && id === listField && tag === TAG.list)
          for (let left = this.#lengthOfList(this.byte()); left > 0; left--) this.position = readItem(this.position);
        else this.skip(tag);
        at = this.position;
        table[2 * SLOTS + slot] = at;
      }
    }
    this.advance(at - this.position);
  }

  #lengthOfList(header: number): number {
    return header >> 4 === 15 ? this.varint() : header >> 4;
  }

  /** Passes over a value, and gives where it starts. */
  skip(tag: number): number {
    const start = this.position;
    if (tag >= TAG.i16 && tag <= TAG.i64) while (this.byte() > 127);
    else if (tag === TAG.binary) this.advance(this.varint());
    else if (tag === TAG.struct) this.#skipStruct();
    else if (tag === TAG.list || tag === TAG.set) {
      const header = this.byte();
      for (let left = this.#lengthOfList(header); left > 0; left--) this.skip(header & 15);
    } else if (tag === TAG.map) {
      const size = this.varint();
      const tags = size > 0 ? this.byte() : 0;
      for (let left = 2 * size; left > 0; left--) this.skip(left % 2 === 0 ? tags >> 4 : tags & 15);
    } else if (tag === 0 || tag > TAG.uuid) throw new RangeError("a Thrift value has an unknown type");
    else this.advance(tag === TAG.uuid ? 16 : tag === TAG.double ? 8 : 1);
    return start;
  }

  /** Most of a footer is passed over here before V8 has optimized it, so integers and short strings take no call. */
  #skipStruct(): void {
    const { bytes } = this;
    let at = this.position;
    for (let depth = 1; depth > 0; ) {
      const header = bytes[at++];
      const tag = header & 15;
      // Past the end there is only `undefined`, which reads as the end of each struct.
      if (tag === 0) {
        depth--;
        continue;
      }
      if (header < 16) while (bytes[at++] > 127);
      if (tag >= I16 && tag <= I64) while (bytes[at++] > 127);
      else if (tag === BINARY && bytes[at] < 128) at += 1 + bytes[at];
      else if (tag === STRUCT) depth++;
      else if (tag > FALSE) {
        this.position = at;
        this.skip(tag);
        at = this.position;
      }
    }
    this.advance(at - this.position);
  }
}

/**
 * The fields of one struct at a time, without the objects that decoding makes. A scan of many small files reads a few
 * for each page and chunk.
 */
export class ShallowStruct {
  /** By field: its integer, or 1 or 0 for a boolean. Then where any other value starts, and ends. NaN is absent. */
  readonly fields = new Float64Array(3 * SLOTS);

  /** Reads the struct at a position, and gives where it ends. The structs in the field `listField` go to `readItem`. */
  read(bytes: Uint8Array, position: number, listField = 0, readItem?: ItemReader): number {
    if (!(position >= 0)) throw new RangeError("a Thrift struct is missing");
    const reader = new ThriftReader(bytes, position);
    reader.shallow(this.fields.fill(Number.NaN), listField, readItem);
    return reader.position;
  }

  /** Where a field that is a struct, a list or a string starts. NaN if there is none. */
  positionOf(field: number): number {
    return this.fields[SLOTS + field];
  }

  endOf(field: number): number {
    return this.fields[2 * SLOTS + field];
  }
}

export function structEnd(bytes: Uint8Array, position: number): number {
  const reader = new ThriftReader(bytes, position);
  reader.skip(STRUCT);
  return reader.position;
}

/** The list at a position. It is empty at NaN. */
export const listAt = (bytes: Uint8Array, position: number): readonly Thrift[] =>
  position >= 0 ? (new ThriftReader(bytes, position).value(TAG.list) as Thrift[]) : [];

/** The struct that the bytes start with, and how many it takes. It holds views of them. */
export function decodeLeadingStruct(bytes: Uint8Array): { struct: Struct; size: number } {
  const reader = new ThriftReader(bytes);
  return { struct: reader.struct(), size: reader.position };
}

export const decodeStruct = (bytes: Uint8Array): Struct => new ThriftReader(bytes).struct();
