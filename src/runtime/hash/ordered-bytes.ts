/** Lists and structs as strings of bytes, whose equality and order are `comparator`'s. */
import { isValid, type Validity } from "../../columnar/validity.ts";
import { checkedOffset } from "../../columnar/values.ts";
import { type ColumnVector, type FixedVector, fixedVector, strideOf, wordsOf } from "../../columnar/vector.ts";
import { DOUBLE, FLOAT } from "../../expr/types.ts";

/** Rows are in the order of their bytes. */
export interface ByteKeys {
  readonly offsets: Int32Array;
  readonly data: Uint8Array;
  readonly validity: Validity;
}

const SIGN = 1 << 31;

/** The values as they are stored, with those narrower than a word widened to one. */
const plainWords = ({ values }: FixedVector): Int32Array =>
  values.BYTES_PER_ELEMENT < 4 ? new Int32Array(values as Int16Array) : wordsOf(values);

// A float is a sign and a magnitude, so inverting a negative one's magnitude makes an integer of the same order.

function floatWords(values: Float32Array): Int32Array {
  const words = wordsOf(values).slice();
  for (let i = 0; i < values.length; i++) {
    if (values[i] < 0) words[i] ^= ~SIGN;
    else if (!(values[i] > 0)) words[i] = values[i] === 0 ? 0 : ~SIGN;
  }
  return words;
}

function doubleWords(values: Float64Array): Int32Array {
  const words = wordsOf(values).slice();
  for (let i = 0; i < values.length; i++) {
    if (values[i] < 0) {
      words[2 * i] ^= -1;
      words[2 * i + 1] ^= ~SIGN;
    } else if (!(values[i] > 0)) {
      words[2 * i] = 0;
      words[2 * i + 1] = values[i] === 0 ? 0 : ~SIGN;
    }
  }
  return words;
}

/** Each row as a two's complement integer of the same order, low word first. */
function orderedWords(vector: FixedVector): Int32Array {
  switch (vector.type.kind) {
    case "float":
      return floatWords(vector.values as Float32Array);
    case "double":
      return doubleWords(vector.values as Float64Array);
    case "ubigint": {
      const words = plainWords(vector).slice();
      for (let high = 1; high < words.length; high += 2) words[high] ^= SIGN;
      return words;
    }
    default:
      return plainWords(vector);
  }
}

class ByteSink {
  data = new Uint8Array(256);
  length = 0;

  put(byte: number): void {
    if (this.length === this.data.length) {
      const grown = new Uint8Array(2 * checkedOffset(this.length));
      grown.set(this.data);
      this.data = grown;
    }
    this.data[this.length++] = byte;
  }
}

type Writer = (row: number) => void;

/** A list that ends comes before one that goes on with a null, and that before one that goes on with a value. */
const END = 0;
const ABSENT = 1;
const PRESENT = 2;

function wordWriter(vector: FixedVector, sink: ByteSink): Writer {
  const words = orderedWords(vector);
  const width = words.length / vector.length;
  return (row) => {
    for (let i = width - 1; i >= 0; i--) {
      const word = words[row * width + i] ^ (i === width - 1 ? SIGN : 0);
      for (let shift = 24; shift >= 0; shift -= 8) sink.put(word >>> shift);
    }
  };
}

function presentWriter(vector: ColumnVector, sink: ByteSink): Writer {
  switch (vector.form) {
    case "fixed": {
      const { type, values } = vector;
      if (type.kind !== "vector") return wordWriter(vector, sink);
      const element = wordWriter(fixedVector(type.element === "float" ? FLOAT : DOUBLE, values, null), sink);
      const stride = strideOf(type);
      return (row) => {
        for (let i = 0; i < stride; i++) element(row * stride + i);
      };
    }
    case "bytes":
      return (row) => {
        for (let i = vector.offsets[row]; i < vector.offsets[row + 1]; i++) {
          sink.put(vector.data[i]);
          if (vector.data[i] === END) sink.put(PRESENT);
        }
        sink.put(END);
        sink.put(END);
      };
    case "list": {
      const item = writerOf(vector.items, sink);
      return (row) => {
        for (let i = vector.offsets[row]; i < vector.offsets[row + 1]; i++) item(i);
        sink.put(END);
      };
    }
    case "struct": {
      const fields = vector.fields.map((field) => writerOf(field, sink));
      return (row) => {
        for (const field of fields) field(row);
      };
    }
    case "boxed":
      // The only comparable type of this form is the null type, which has no value to write.
      return () => undefined;
  }
}

/** No value's bytes are a prefix of another's, so values can be written end to end. */
function writerOf(vector: ColumnVector, sink: ByteSink): Writer {
  const write = presentWriter(vector, sink);
  return (row) => {
    const present = isValid(vector.validity, row);
    sink.put(present ? PRESENT : ABSENT);
    if (present) write(row);
  };
}

export function byteKeysOf(vector: ColumnVector): ByteKeys {
  if (vector.form === "bytes") return vector;
  const sink = new ByteSink();
  const write = writerOf(vector, sink);
  const offsets = new Int32Array(vector.length + 1);
  for (let row = 0; row < vector.length; row++) {
    write(row);
    offsets[row + 1] = checkedOffset(sink.length);
  }
  return { offsets, data: sink.data, validity: vector.validity };
}
