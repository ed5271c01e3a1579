/** Bounds the memory of expressions on batches, by evaluating fewer rows at a time when their values are large. */
import type { MemoryBudget } from "../memory.ts";

const MB = 1024 * 1024;

/** The values of one piece take up to the first, or less if the budget is short. The second is always allowed. */
const MAX_PIECE_BYTES = 32 * MB;
const MIN_PIECE_BYTES = MB;

/** Abandons a piece. It is no `RowlessError`, so that nothing takes it for the failure of a row. */
class PieceTooLarge extends Error {}

export class Workspace {
  /** The bytes of the values that are alive. A term sets it back when its operands are done with. */
  used = 0;
  readonly #memory: MemoryBudget;
  #room = Number.POSITIVE_INFINITY;
  #peak = 0;
  #rows = 0;
  #maxRows = Number.POSITIVE_INFINITY;

  constructor(memory: MemoryBudget) {
    this.#memory = memory;
  }

  /** Counts values that were just made, or are about to be. */
  charge(bytes: number): void {
    this.used += bytes;
    this.#peak = Math.max(this.#peak, this.used);
    if (this.used <= this.#room) return;
    if (this.#rows > 1) throw new PieceTooLarge();
    this.#memory.checkValues(this.used);
  }

  /** Does `work` on ranges that cover `length` rows, in order. It must be pure, since it may be abandoned. */
  *inPieces<T>(length: number, work: (start: number, end: number) => T): Generator<T> {
    for (let start = 0; start < length; ) {
      const rows = Math.min(this.#maxRows, length - start);
      this.#room = Math.max(MIN_PIECE_BYTES, Math.min(MAX_PIECE_BYTES, this.#memory.available));
      this.#rows = rows;
      this.#peak = 0;
      let result: T;
      try {
        result = work(start, start + rows);
      } catch (error) {
        if (!(error instanceof PieceTooLarge)) throw error;
        this.#maxRows = Math.ceil(rows / 8);
        continue;
      }
      if (rows === this.#maxRows && this.#peak < this.#room / 4) this.#maxRows *= 2;
      start += rows;
      yield result;
    }
  }
}
