/** CASE and coalesce. A branch is evaluated for the rows that take it, and the results are put back in row order. */
import { concat } from "../../columnar/concat.ts";
import { within } from "../../columnar/frame.ts";
import { gather } from "../../columnar/gather.ts";
import { firstNull } from "../../columnar/validity.ts";
import type { ColumnVector, Selection } from "../../columnar/vector.ts";
import { flagsKernels } from "../../columnar/wasm/generated/flags.ts";
import { addressOf, allocate } from "../../common/memory/scratch.ts";
import type { DataType } from "../../expr/types.ts";
import { spread, type Term } from "./frame.ts";
import { nullFlags, split } from "./logic.ts";

/** A result that is filled in part by part. A later part overwrites an earlier one. */
class Patchwork {
  readonly #parts: ColumnVector[] = [];
  readonly #sources: Uint32Array;
  #total = 0;

  constructor(length: number) {
    this.#sources = allocate(Uint32Array, length);
  }

  put(rows: Selection, part: ColumnVector): void {
    const sources = this.#sources;
    const step = part.length === 1 ? 0 : 1;
    flagsKernels().scatterCounting(this.#total, step, addressOf(rows), (rows ?? sources).length, sources.byteOffset);
    this.#parts.push(part);
    this.#total += part.length;
  }

  finish(type: DataType): ColumnVector {
    const parts = this.#parts;
    const sources = this.#sources;
    return parts.length === 1 ? spread(parts[0], sources.length) : gather(concat(parts, type), sources);
  }
}

export interface Branch {
  readonly when: Term;
  /** For a CASE with an operand: whether the operand equals `when`. */
  readonly equals: ((operands: readonly ColumnVector[], length: number) => ColumnVector) | null;
  readonly result: Term;
}

export function choice(operand: Term | null, branches: readonly Branch[], otherwise: Term, type: DataType): Term {
  return (start) => {
    const patchwork = new Patchwork(start.length);
    let frame = start;
    let rows: Selection = null;
    let wanted = operand && spread(operand(frame), frame.length);
    for (const { when, equals, result } of branches) {
      const value = when(frame);
      const { taken, rest } = split(
        wanted && equals ? equals([wanted, value], frame.length) : spread(value, frame.length),
      );
      if (taken.length === 0) continue;
      patchwork.put(within(rows, taken), result(frame.narrow(taken)));
      if (rest.length === 0) return patchwork.finish(type);
      [frame, rows, wanted] = [frame.narrow(rest), within(rows, rest), wanted && gather(wanted, rest)];
    }
    patchwork.put(rows, otherwise(frame));
    return patchwork.finish(type);
  };
}

export function firstPresent(args: readonly Term[], type: DataType): Term {
  return (start) => {
    const patchwork = new Patchwork(start.length);
    let frame = start;
    let rows: Selection = null;
    for (const arg of args) {
      const value = arg(frame);
      if (firstNull(value.validity, value.length) === -1) {
        patchwork.put(rows, value);
        break;
      }
      const { taken: missing, rest: present } = split(nullFlags(spread(value, frame.length)));
      if (present.length === 0 && arg !== args.at(-1)) continue;
      patchwork.put(rows, value);
      [frame, rows] = [frame.narrow(missing), within(rows, missing)];
    }
    return patchwork.finish(type);
  };
}
