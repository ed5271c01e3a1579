import { check } from "../../../../columnar/arrow/data.ts";
import { dataViewOf } from "../../../../columnar/copy.ts";

/** Reads a page's bytes in order, and throws at their end. */
export class ByteReader {
  readonly bytes: Uint8Array;
  position = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  get remaining(): number {
    return this.bytes.length - this.position;
  }

  byte(): number {
    check(this.position < this.bytes.length, "a page ends early");
    return this.bytes[this.position++];
  }

  take(length: number): Uint8Array {
    check(length >= 0 && length <= this.remaining, "a page ends early");
    this.position += length;
    return this.bytes.subarray(this.position - length, this.position);
  }

  rest(): Uint8Array {
    return this.take(this.remaining);
  }

  /** Bytes that follow their count, which takes four. */
  counted(): Uint8Array {
    return this.take(dataViewOf(this.take(4)).getUint32(0, true));
  }

  /** An unsigned integer of up to 35 bits, in groups of seven. */
  varint(): number {
    let value = 0;
    for (let factor = 1; factor < 2 ** 35; factor *= 128) {
      const byte = this.byte();
      value += (byte & 127) * factor;
      if (byte < 128) return value;
    }
    throw new RangeError("an integer is too long");
  }

  /** A signed integer of up to 64 bits, whose lowest stored bit is its sign. */
  zigzag(): bigint {
    let value = 0n;
    for (let shift = 0n; shift < 70n; shift += 7n) {
      const byte = this.byte();
      value |= BigInt(byte & 127) << shift;
      if (byte < 128) return (value >> 1n) ^ -(value & 1n);
    }
    throw new RangeError("an integer is too long");
  }
}
