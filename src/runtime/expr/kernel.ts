/** What the kernels on batches share. */
import { allNull, bothValid, isValid, type Validity } from "../../columnar/validity.ts";
import type { ColumnVector } from "../../columnar/vector.ts";

/**
 * An operand has `length` rows, or one if it is a constant. A kernel raises no error of its own: where a row would fail
 * or is beyond it, it gives undefined, and the scalar kernel decides.
 */
export type BatchKernel = (operands: readonly ColumnVector[], length: number) => ColumnVector | undefined;

/** Row `i` of an operand is at `i & stepOf(operand)`, so one loop serves both a column and a constant. */
export const stepOf = (operand: { readonly length: number }): number => (operand.length === 1 ? 0 : -1);

const validityOver = ({ validity, length }: ColumnVector, rows: number): Validity =>
  length === rows ? validity : isValid(validity, 0) ? null : allNull(rows);

export const validityOfBoth = (a: ColumnVector, b: ColumnVector, length: number): Validity =>
  bothValid(validityOver(a, length), validityOver(b, length), length);
