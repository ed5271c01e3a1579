/** Columns through the kernels of `kernels/columns.ts`. They are copied in and out in runs that stay in the cache. */
import { type Validity, wordsFor } from "../../columnar/validity.ts";
import type { BytesVector, FixedArrayType, FixedValues } from "../../columnar/vector.ts";
import { columnsKernels } from "../../columnar/wasm/generated/columns.ts";
import { newMemory } from "../../columnar/wasm/kernels.ts";

export type ComparisonKernel = "compareInt32s" | "compareInt64s" | "compareUint64s" | "compareDoubles";

export type ArithmeticKernel = "add" | "subtract" | "multiply" | "divide" | "quotient" | "remainder";

type PairKernel = ComparisonKernel | ArithmeticKernel;

const RUN = 8192;
const FIRST_AT = 0;
const SECOND_AT = 8 * RUN;
const THIRD_AT = 16 * RUN;
const TEXT_AT = 24 * RUN;
const TEXT_BYTES = 16 * RUN;

const memory = newMemory(TEXT_AT + TEXT_BYTES + 16, true);
const [{ buffer }, kernels] = [memory, columnsKernels.on(memory)];

/** An array's type does not matter to the copying, and TypeScript cannot tie those of two arrays together. */
const slotOf = (type: FixedArrayType, at: number): Float64Array => new type(buffer, at, RUN) as Float64Array;

/** Widens each run to the slot's type. A constant is there from the start. */
function loaderOf(slot: Float64Array, values: FixedValues, length: number): (start: number, end: number) => void {
  if (values.length === length) return (start, end) => slot.set(values.subarray(start, end) as Float64Array);
  slot.fill(values[0] as number, 0, length);
  return () => {};
}

/** An operand has a value for each of `out`, or one for all. The kernel reads both as `type`. */
export function applyToPairs(
  kernel: PairKernel,
  type: FixedArrayType,
  operands: readonly [FixedValues, FixedValues],
  out: Uint8Array | Float64Array,
  option = 0,
): void {
  const loadFirst = loaderOf(slotOf(type, FIRST_AT), operands[0], out.length);
  const loadSecond = loaderOf(slotOf(type, SECOND_AT), operands[1], out.length);
  const results = slotOf(out.constructor as FixedArrayType, THIRD_AT);
  for (let start = 0; start < out.length; start += RUN) {
    const end = Math.min(start + RUN, out.length);
    loadFirst(start, end);
    loadSecond(start, end);
    kernels[kernel](FIRST_AT, SECOND_AT, THIRD_AT, end - start, option);
    out.set(results.subarray(0, end - start), start);
  }
}

const OPEN = new Uint8Array(buffer, FIRST_AT, RUN);
const FLAGS = new Uint8Array(buffer, SECOND_AT, RUN);
const VALIDITY = new Int32Array(buffer, THIRD_AT, wordsFor(RUN));

/** Clears `open` where a flag is `decisive`, and where it is null unless `nullStays`. Gives how many stay open. */
export function close(
  open: Uint8Array,
  flags: Uint8Array,
  validity: Validity,
  decisive: 0 | 1,
  nullStays: 0 | 1,
): number {
  let stay = 0;
  if (validity === null) VALIDITY.fill(-1);
  for (let start = 0; start < open.length; start += RUN) {
    const count = Math.min(RUN, open.length - start);
    OPEN.fill(0, count, count + 16).set(open.subarray(start, start + count));
    FLAGS.set(flags.subarray(start, start + count));
    if (validity !== null) VALIDITY.set(validity.subarray(start >>> 5, wordsFor(start + count)));
    stay += kernels.closeRows(FIRST_AT, SECOND_AT, THIRD_AT, count, decisive, nullStays);
    open.set(OPEN.subarray(0, count), start);
  }
  return stay;
}

const ANCHORS = { start: 0, end: 1, whole: 2 } as const;

export const MAX_ANCHORED_LENGTH = RUN;

const BYTES = new Uint8Array(buffer);
const OFFSETS = new Int32Array(buffer, FIRST_AT, RUN + 1);

/** Flags with `found` each string that starts with `part`, ends with it, or is it, and the rest with the opposite. */
export function findAnchored(
  { offsets, data }: BytesVector,
  part: Uint8Array,
  anchor: keyof typeof ANCHORS,
  found: 0 | 1,
  out: Uint8Array,
): void {
  BYTES.set(part, SECOND_AT);
  for (let start = 0, count = 0; start < out.length; start += count) {
    count = Math.min(RUN, out.length - start);
    while (count > 1 && offsets[start + count] - offsets[start] > TEXT_BYTES) count >>>= 1;
    // Of one string that is too long for the room, only the anchored end is copied.
    const size = Math.min(TEXT_BYTES, offsets[start + count] - offsets[start]);
    const first = anchor === "end" ? offsets[start + count] - size : offsets[start];
    BYTES.set(data.subarray(first, first + size), TEXT_AT);
    OFFSETS.set(offsets.subarray(start, start + count + 1));
    kernels.findAnchored(FIRST_AT, TEXT_AT - first, THIRD_AT, count, SECOND_AT, part.length, ANCHORS[anchor], found);
    out.set(BYTES.subarray(THIRD_AT, THIRD_AT + count), start);
  }
}
