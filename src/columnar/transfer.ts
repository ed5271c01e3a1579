/** Batches as plain data with buffers of their own, for another thread. Codes and short decimals stay as they are. */
import { codedVector, shortDecimalVector } from "./encoded.ts";
import { slice } from "./gather.ts";
import { wordsFor } from "./validity.ts";
import type { Batch, BytesVector, ColumnVector } from "./vector.ts";

type Shape = Pick<ColumnVector, "type" | "length" | "validity">;

type PackedVector = Shape &
  (
    | { readonly form: "plain"; readonly vector: ColumnVector }
    | { readonly form: "short"; readonly unscaled: Float64Array }
    /** A number stands for a dictionary that was sent before. */
    | { readonly form: "coded"; readonly codes: Uint32Array; readonly dictionary: number | PackedVector }
    | { readonly form: "list"; readonly offsets: Int32Array; readonly items: PackedVector }
    | { readonly form: "struct"; readonly fields: readonly PackedVector[] }
  );

export interface PackedBatch {
  readonly length: number;
  readonly columns: readonly PackedVector[];
}

/** Packs the batches of one stream, which one `Unpacker` reads in the same order. */
export class Packer {
  /** The buffers that were made for the last batch. */
  buffers: ArrayBuffer[] = [];
  readonly #dictionaries = new Map<BytesVector, number>();

  pack({ length, columns }: Batch): PackedBatch {
    this.buffers = [];
    return { length, columns: columns.map((column) => this.#vector(column)) };
  }

  /** A `Buffer` has a `slice` that does not copy, so the constructor is used. */
  #copy<Values extends ArrayBufferView>(values: Values): Values {
    const bytes = Buffer.allocUnsafeSlow(values.byteLength);
    bytes.set(new Uint8Array(values.buffer, values.byteOffset, values.byteLength));
    this.buffers.push(bytes.buffer);
    const Type = (values instanceof Uint8Array ? Uint8Array : values.constructor) as new (
      buffer: ArrayBuffer,
    ) => Values;
    return new Type(bytes.buffer);
  }

  #fromZero(offsets: Int32Array): Int32Array {
    const shifted = this.#copy(offsets);
    if (offsets[0] !== 0) for (let i = 0; i < shifted.length; i++) shifted[i] -= offsets[0];
    return shifted;
  }

  #vector(vector: ColumnVector): PackedVector {
    const { type, length } = vector;
    const shape = {
      type,
      length,
      validity: vector.validity && this.#copy(vector.validity.subarray(0, wordsFor(length))),
    };
    const plain = (copy: ColumnVector): PackedVector => ({ ...shape, form: "plain", vector: copy });
    switch (vector.form) {
      case "fixed":
        if (vector.unscaled) return { ...shape, form: "short", unscaled: this.#copy(vector.unscaled) };
        return plain({ ...shape, form: "fixed", values: this.#copy(vector.values) });
      case "bytes": {
        if (vector.coded) {
          const { codes, dictionary } = vector.coded;
          const sent = this.#dictionaries.get(dictionary);
          if (sent === undefined) this.#dictionaries.set(dictionary, this.#dictionaries.size);
          return { ...shape, form: "coded", codes: this.#copy(codes), dictionary: sent ?? this.#vector(dictionary) };
        }
        const { offsets } = vector;
        const data = this.#copy(vector.data.subarray(offsets[0], offsets[length]));
        return plain({ ...shape, form: "bytes", offsets: this.#fromZero(offsets), data });
      }
      case "list": {
        const items = this.#vector(slice(vector.items, vector.offsets[0], vector.offsets[length]));
        return { ...shape, form: "list", offsets: this.#fromZero(vector.offsets), items };
      }
      case "struct":
        return { ...shape, form: "struct", fields: vector.fields.map((field) => this.#vector(field)) };
      case "boxed":
        return plain(vector);
    }
  }
}

export class Unpacker {
  readonly #dictionaries: BytesVector[] = [];

  unpack({ length, columns }: PackedBatch): Batch {
    return { length, columns: columns.map((column) => this.#vector(column)) };
  }

  #vector(packed: PackedVector): ColumnVector {
    switch (packed.form) {
      case "plain":
        return packed.vector;
      case "short":
        return shortDecimalVector(packed.type, packed.unscaled, packed.validity);
      case "coded": {
        const { type, codes, validity, dictionary: sent } = packed;
        const dictionary = typeof sent === "number" ? this.#dictionaries[sent] : (this.#vector(sent) as BytesVector);
        if (typeof sent !== "number") this.#dictionaries.push(dictionary);
        return codedVector(type, { codes, dictionary }, validity);
      }
      case "list":
        return { ...packed, items: this.#vector(packed.items) };
      case "struct":
        return { ...packed, fields: packed.fields.map((field) => this.#vector(field)) };
    }
  }
}

export const packBatch = (batch: Batch): PackedBatch => new Packer().pack(batch);

export const unpackBatch = (packed: PackedBatch): Batch => new Unpacker().unpack(packed);
