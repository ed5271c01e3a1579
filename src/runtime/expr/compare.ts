/** Comparisons. Each loop finds an order (0 less, 1 equal, 2 greater) and looks it up in the operator's three bits. */

import {
  type BytesVector,
  type ColumnVector,
  type FixedArrayType,
  type FixedVector,
  fixedVector,
  isWideDecimal,
  wordsOf,
} from "../../columnar/vector.ts";
import type { Comparison } from "../../expr/expr.ts";
import { BOOLEAN, type DataType } from "../../expr/types.ts";
import { type BatchKernel, stepOf, validityOfBoth } from "./kernel.ts";
import type { ComparisonKernel } from "./simd.ts";
import { applyToPairs, findAnchored, MAX_ANCHORED_LENGTH } from "./simd.ts";

const HOLDS: Readonly<Record<Comparison, number>> = {
  "<": 0b001,
  "=": 0b010,
  "<=": 0b011,
  ">": 0b100,
  "<>": 0b101,
  ">=": 0b110,
};

type Loop = (left: ColumnVector, right: ColumnVector, holds: number, out: Uint8Array) => void;

const SIGN = 1 << 31;

const inSimd =
  (kernel: ComparisonKernel, type: FixedArrayType): Loop =>
  (left, right, holds, out) =>
    applyToPairs(kernel, type, [(left as FixedVector).values, (right as FixedVector).values], out, holds);

const compareInt32s = inSimd("compareInt32s", Int32Array);
const compareInt64s = inSimd("compareInt64s", BigInt64Array);
const compareDoubles = inSimd("compareDoubles", Float64Array);

/** Flipping a word's sign bit makes a signed comparison of it an unsigned one. */
const compareLongDecimals: Loop = (left, right, holds, out) => {
  const a = wordsOf((left as FixedVector).values);
  const b = wordsOf((right as FixedVector).values);
  const stepA = stepOf(left);
  const stepB = stepOf(right);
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

const compareDecimals: Loop = (left, right, holds, out) =>
  (isWideDecimal(left.type) ? compareLongDecimals : compareInt64s)(left, right, holds, out);

const compareBytes: Loop = (left, right, holds, out) => {
  const { offsets: offsetsA, data: a } = left as BytesVector;
  const { offsets: offsetsB, data: b } = right as BytesVector;
  const stepA = stepOf(left);
  const stepB = stepOf(right);
  const onlyEquality = holds === HOLDS["="] || holds === HOLDS["<>"];
  if (onlyEquality && left.length > right.length && offsetsB[1] - offsetsB[0] <= MAX_ANCHORED_LENGTH) {
    findAnchored(left as BytesVector, b.subarray(offsetsB[0], offsetsB[1]), "whole", holds === HOLDS["="] ? 1 : 0, out);
    return;
  }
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
  ubigint: inSimd("compareUint64s", BigUint64Array),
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
