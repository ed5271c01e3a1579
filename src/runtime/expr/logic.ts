/** AND, OR and a Filter's terms. Each term sees only the rows that those before it left undecided. */

import { type Frame, within } from "../../columnar/frame.ts";
import { allRows } from "../../columnar/gather.ts";
import { allValid, bothValid, gatherValidity, isValid, setNull, type Validity } from "../../columnar/validity.ts";
import { type ColumnVector, type FixedVector, fixedVector, type Selection } from "../../columnar/vector.ts";
import { BOOLEAN } from "../../expr/types.ts";
import { spread, type Term } from "./frame.ts";
import { close } from "./simd.ts";

export interface Condition {
  readonly term: Term;
  /** It cannot fail and costs less than gathering its columns, so it may as well see rows that are decided. */
  readonly harmless: boolean;
}

/** With fewer than one row in this many undecided, gathering pays even for a harmless term. */
const SPARSE = 4;

const flagsOf = (vector: ColumnVector): Uint8Array => (vector as FixedVector).values as Uint8Array;

/** The positions of the `count` flags that are 1. The spare slot takes the writes after the last, so nothing branches. */
export function positionsOf(flags: Uint8Array, count: number): Uint32Array {
  const rows = new Uint32Array(count + 1);
  for (let i = 0, at = 0; i < flags.length; i++) {
    rows[at] = i;
    at += flags[i];
  }
  return rows.subarray(0, count);
}

interface Undecided {
  readonly rows: Selection;
  /** For each of `rows`, whether no term was null. */
  readonly known: Validity;
}

/** Room for flags that a finished call left behind. Fresh memory would cost more than the work. */
const SPARE: Uint8Array[] = [];

function undecided(conditions: readonly Condition[], start: Frame, decisive: 0 | 1, nullStays: 0 | 1): Undecided {
  let frame = start;
  let rows: Selection = null;
  let known: Validity = null;
  const spare = SPARE.pop();
  const room = spare && spare.length >= frame.length ? spare : new Uint8Array(frame.length);
  let open = room.subarray(0, frame.length).fill(1);
  let count = frame.length;
  for (let i = 0; i < conditions.length && count > 0; i++) {
    const vector = spread(conditions[i].term(frame), frame.length);
    count = close(open, flagsOf(vector), vector.validity, decisive, nullStays);
    if (nullStays) known = bothValid(known, vector.validity, frame.length);
    const next = conditions.at(i + 1);
    if (count === frame.length || (next?.harmless && count * SPARSE >= frame.length)) continue;
    const kept = positionsOf(open, count);
    rows = within(rows, kept);
    known = gatherValidity(known, kept);
    if (next) [frame, open] = [frame.narrow(kept), open.subarray(0, count).fill(1)];
  }
  SPARE.push(room);
  return { rows, known };
}

/** The rows for which every term is true, or null if that is all of them. */
export const passing = (conditions: readonly Condition[], frame: Frame): Selection =>
  undecided(conditions, frame, 0, 0).rows;

export function junction(kind: "And" | "Or", conditions: readonly Condition[]): Term {
  const decisive = kind === "Or" ? 1 : 0;
  return (frame) => {
    const { rows, known } = undecided(conditions, frame, decisive, 1);
    const values = new Uint8Array(frame.length).fill(rows === null ? decisive ^ 1 : decisive);
    if (rows === null) return fixedVector(BOOLEAN, values, known);
    const validity = known && allValid(frame.length);
    for (let i = 0; i < rows.length; i++) values[rows[i]] = decisive ^ 1;
    if (validity) for (let i = 0; i < rows.length; i++) if (!isValid(known, i)) setNull(validity, rows[i]);
    return fixedVector(BOOLEAN, values, validity);
  };
}

export function negated(vector: ColumnVector): ColumnVector {
  const flags = flagsOf(vector);
  const values = new Uint8Array(vector.length);
  for (let i = 0; i < values.length; i++) values[i] = flags[i] ^ 1;
  return fixedVector(BOOLEAN, values, vector.validity);
}

export function nullFlags({ validity, length }: ColumnVector): ColumnVector {
  const values = new Uint8Array(length);
  if (validity !== null) for (let i = 0; i < length; i++) values[i] = ~(validity[i >>> 5] >>> i) & 1;
  return fixedVector(BOOLEAN, values, null);
}

/** The positions where a condition is true, and the rest. */
export function split(condition: ColumnVector): [taken: Uint32Array, rest: Uint32Array] {
  const { length } = condition;
  const flags = new Uint8Array(length).fill(1);
  const count = close(flags, flagsOf(condition), condition.validity, 0, 0);
  if (count === 0) return [new Uint32Array(0), allRows(length)];
  const taken = positionsOf(flags, count);
  for (let i = 0; i < length; i++) flags[i] ^= 1;
  return [taken, positionsOf(flags, length - count)];
}
