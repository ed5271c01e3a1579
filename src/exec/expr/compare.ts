/** Comparisons. Each loop finds an order (0 less, 1 equal, 2 greater) and looks it up in the operator's three bits. */
import { type BytesVector, type FixedVector, fixedVector, type Vector, wordsOf } from "../../batch/vector.ts";
import type { Comparison } from "../../plan/expr.ts";
import { BOOLEAN, type DataType } from "../../plan/types.ts";
import { type BatchKernel, stepOf, validityOfBoth } from "./kernel.ts";

const HOLDS: Readonly<Record<Comparison, number>> = {
  "<": 0b001,
  "=": 0b010,
  "<=": 0b011,
  ">": 0b100,
  "<>": 0b101,
  ">=": 0b110,
};

type Loop = (left: Vector, right: Vector, holds: number, out: Uint8Array) => void;

const SIGN = 1 << 31;

function int32sOf(vector: Vector): Int32Array {
  const { values } = vector as FixedVector;
  return values instanceof Int32Array ? values : new Int32Array(values as Int8Array);
}

function doublesOf(vector: Vector): Float64Array {
  const { values } = vector as FixedVector;
  return values instanceof Float64Array ? values : new Float64Array(values as Float32Array);
}

// The loops take their arrays as arguments: V8 compiles a loop over what was destructured beside it far worse.

function orderInt32s(a: Int32Array, stepA: number, b: Int32Array, stepB: number, holds: number, out: Uint8Array): void {
  for (let i = 0; i < out.length; i++) {
    const x = a[i & stepA];
    const y = b[i & stepB];
    out[i] = (holds >> (+(x > y) + +(x >= y))) & 1;
  }
}

const compareInt32s: Loop = (left, right, holds, out) =>
  orderInt32s(int32sOf(left), stepOf(left), int32sOf(right), stepOf(right), holds, out);

/** NaN is the greatest, and equals itself. */
function orderDoubles(
  a: Float64Array,
  stepA: number,
  b: Float64Array,
  stepB: number,
  holds: number,
  out: Uint8Array,
): void {
  for (let i = 0; i < out.length; i++) {
    const x = a[i & stepA];
    const y = b[i & stepB];
    const order = Number.isNaN(x - y) ? 1 + +Number.isNaN(x) - +Number.isNaN(y) : +(x > y) + +(x >= y);
    out[i] = (holds >> order) & 1;
  }
}

const compareDoubles: Loop = (left, right, holds, out) =>
  orderDoubles(doublesOf(left), stepOf(left), doublesOf(right), stepOf(right), holds, out);

/** Flipping a word's sign bit makes a signed comparison of it an unsigned one. */
const compareInt64s: Loop = (left, right, holds, out) => {
  const [a, b] = [wordsOf((left as FixedVector).values), wordsOf((right as FixedVector).values)];
  const [stepA, stepB, flip] = [stepOf(left), stepOf(right), left.type.kind === "ubigint" ? SIGN : 0];
  for (let i = 0; i < out.length; i++) {
    const atA = (i & stepA) << 1;
    const atB = (i & stepB) << 1;
    let x = a[atA + 1] ^ flip;
    let y = b[atB + 1] ^ flip;
    if (x === y) {
      x = a[atA] ^ SIGN;
      y = b[atB] ^ SIGN;
    }
    out[i] = (holds >> (+(x > y) + +(x >= y))) & 1;
  }
};

const compareDecimals: Loop = (left, right, holds, out) => {
  const [a, b] = [wordsOf((left as FixedVector).values), wordsOf((right as FixedVector).values)];
  const [stepA, stepB] = [stepOf(left), stepOf(right)];
  for (let i = 0; i < out.length; i++) {
    const atA = (i & stepA) << 2;
    const atB = (i & stepB) << 2;
    let x = a[atA + 3];
    let y = b[atB + 3];
    for (let word = 2; x === y && word >= 0; word--) {
      x = a[atA + word] ^ SIGN;
      y = b[atB + word] ^ SIGN;
    }
    out[i] = (holds >> (+(x > y) + +(x >= y))) & 1;
  }
};

const compareBytes: Loop = (left, right, holds, out) => {
  const [{ offsets: offsetsA, data: a }, { offsets: offsetsB, data: b }] = [left, right] as BytesVector[];
  const [stepA, stepB] = [stepOf(left), stepOf(right)];
  const onlyEquality = holds === HOLDS["="] || holds === HOLDS["<>"];
  for (let i = 0; i < out.length; i++) {
    const atA = offsetsA[i & stepA];
    const atB = offsetsB[i & stepB];
    let x = offsetsA[(i & stepA) + 1] - atA;
    let y = offsetsB[(i & stepB) + 1] - atB;
    const shared = onlyEquality && x !== y ? 0 : Math.min(x, y);
    let same = 0;
    while (same < shared && a[atA + same] === b[atB + same]) same++;
    if (same < shared) {
      x = a[atA + same];
      y = b[atB + same];
    }
    out[i] = (holds >> (+(x > y) + +(x >= y))) & 1;
  }
};

const LOOPS: Partial<Record<DataType["kind"], Loop>> = {
  boolean: compareInt32s,
  tinyint: compareInt32s,
  smallint: compareInt32s,
  int: compareInt32s,
  date: compareInt32s,
  float: compareDoubles,
  double: compareDoubles,
  bigint: compareInt64s,
  ubigint: compareInt64s,
  timestamp: compareInt64s,
  decimal: compareDecimals,
  string: compareBytes,
  binary: compareBytes,
};

export function comparisonKernel(op: Comparison, type: DataType): BatchKernel | undefined {
  const loop = LOOPS[type.kind];
  if (loop === undefined) return undefined;
  return ([left, right], length) => {
    const out = new Uint8Array(length);
    loop(left, right, HOLDS[op], out);
    return fixedVector(BOOLEAN, out, validityOfBoth(left, right, length));
  };
}
