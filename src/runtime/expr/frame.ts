/** What the parts of a compiled expression share. */
import type { Frame } from "../../columnar/frame.ts";
import { gather } from "../../columnar/gather.ts";
import type { ColumnVector } from "../../columnar/vector.ts";
import { allocateZeroed } from "../../common/memory/scratch.ts";

/** Gives a value for each row of the frame, which is never empty. A constant gives one row, which stands for all. */
export type Term = (frame: Frame) => ColumnVector;

/** A term's result with a row for each row, even if it is a constant. */
export const spread = (vector: ColumnVector, length: number): ColumnVector =>
  vector.length === length ? vector : gather(vector, allocateZeroed(Uint32Array, length));
