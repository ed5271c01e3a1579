/** The rows of a batch that reach an expression. */
import { gather } from "../../columnar/gather.ts";
import type { Batch, ColumnVector, Selection } from "../../columnar/vector.ts";

/** Gives a value for each row of the frame, which is never empty. A constant gives one row, which stands for all. */
export type Term = (frame: Frame) => ColumnVector;

/** The positions that `inner` picks from among `outer`. */
export function chosen(outer: Uint32Array, inner: Uint32Array): Uint32Array {
  const rows = new Uint32Array(inner.length);
  for (let i = 0; i < inner.length; i++) rows[i] = outer[inner[i]];
  return rows;
}

/** Likewise, where null stands for all. */
export const within = (outer: Selection, inner: Selection): Selection =>
  outer && inner ? chosen(outer, inner) : (outer ?? inner);

/** A column is gathered only if it is read, and then once. */
export class Frame {
  readonly length: number;
  readonly #batch: Batch;
  readonly #rows: Selection;
  readonly #gathered = new Map<number, ColumnVector>();

  constructor(batch: Batch, rows: Selection) {
    this.length = (rows ?? batch).length;
    this.#batch = batch;
    this.#rows = rows;
  }

  column(position: number): ColumnVector {
    const vector = this.#gathered.get(position) ?? gather(this.#batch.columns[position], this.#rows);
    this.#gathered.set(position, vector);
    return vector;
  }

  /** `rows` are ascending positions in this frame. */
  narrow(rows: Selection): Frame {
    return rows === null || rows.length === this.length ? this : new Frame(this.#batch, within(this.#rows, rows));
  }
}

/** A term's result with a row for each row, even if it is a constant. */
export const spread = (vector: ColumnVector, length: number): ColumnVector =>
  vector.length === length ? vector : gather(vector, new Uint32Array(length));
