/** Sort keys as sequences of 32-bit digits, the most significant first, whose signed order is the order wanted. */
import { isValid, type Validity } from "../../columnar/validity.ts";
import type { ColumnVector } from "../../columnar/vector.ts";
import type { SortKey } from "../../plan/operators.ts";
import { type ByteKeys, keysOf, SIGN, type WordKeys } from "../hash/keys.ts";

export interface Digits {
  /** Writes the digit at `depth` of each of `rows` from `start` to `end`, to the same places. They tie on those before. */
  read(rows: Uint32Array, start: number, end: number, depth: number, digits: Int32Array): void;
  /** Whether rows that tie up to this digit are equal. */
  isLast(depth: number, digit: number): boolean;
  /** A depth, from `depth` on, up to which all of `rows` tie and go on. They tie on the digits before `depth`. */
  skipTies(rows: Uint32Array, depth: number): number;
}

/** Rows that tie on this many digits may well tie on thousands, which are quicker to compare in bulk. */
export const LONG_TIE = 64;

function wordDigits({ words, width }: WordKeys, flip: number): Digits {
  return {
    read(rows, start, end, depth, digits) {
      const word = width - 1 - depth;
      const mask = depth === 0 ? flip : flip ^ SIGN;
      for (let i = start; i < end; i++) digits[i] = words[rows[i] * width + word] ^ mask;
    },
    isLast: (depth) => depth === width - 1,
    skipTies: (_, depth) => depth,
  };
}

/** A digit is three bytes and a count of those that were left, where 4 stands for more than three. */
function byteDigits({ offsets, data }: ByteKeys, flip: number): Digits {
  return {
    read(rows, start, end, depth, digits) {
      for (let i = start; i < end; i++) {
        const at = offsets[rows[i]] + 3 * depth;
        const left = offsets[rows[i] + 1] - at;
        const bytes =
          (left > 0 ? data[at] << 16 : 0) | (left > 1 ? data[at + 1] << 8 : 0) | (left > 2 ? data[at + 2] : 0);
        digits[i] = ((bytes << 3) | Math.min(left, 4)) ^ flip;
      }
    },
    isLast: (_, digit) => ((digit ^ flip) & 4) === 0,
    skipTies(rows, first) {
      let depth = first;
      const allShare = (count: number): boolean => {
        const bytesOf = (row: number): Uint8Array =>
          data.subarray(offsets[row] + 3 * depth, offsets[row] + 3 * (depth + count));
        const model = bytesOf(rows[0]);
        return rows.every(
          (row) => offsets[row + 1] - offsets[row] > 3 * (depth + count) && Buffer.compare(model, bytesOf(row)) === 0,
        );
      };
      for (let count = LONG_TIE; count >= LONG_TIE; ) {
        if (allShare(count)) {
          depth += count;
          count *= 2;
        } else count /= 2;
      }
      return depth;
    },
  };
}

/** Puts a digit for being null ahead of a value's digits. */
function afterNullDigit(value: Digits, validity: Validity, nullDigit: number): Digits {
  return {
    read(rows, start, end, depth, digits) {
      if (depth > 0) value.read(rows, start, end, depth - 1, digits);
      else if (validity === null) digits.fill(0, start, end);
      else for (let i = start; i < end; i++) digits[i] = isValid(validity, rows[i]) ? 0 : nullDigit;
    },
    isLast: (depth, digit) => (depth === 0 ? digit !== 0 : value.isLast(depth - 1, digit)),
    skipTies: (rows, depth) => value.skipTies(rows, depth - 1) + 1,
  };
}

/** Digits of two vectors of one type can be compared with each other. */
export function digitsOf(vector: ColumnVector, { descending, nullsFirst }: Omit<SortKey, "expr">): Digits {
  const keys = keysOf(vector);
  const flip = descending ? -1 : 0;
  const value = keys.form === "words" ? wordDigits(keys, flip) : byteDigits(keys, flip);
  return afterNullDigit(value, vector.validity, nullsFirst ? -1 : 1);
}
