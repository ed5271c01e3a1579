/** The accumulator of `collect_list`. */
import { concat, copyOf } from "../../columnar/concat.ts";
import { allRows, gather, slice } from "../../columnar/gather.ts";
import { allValid, setNull } from "../../columnar/validity.ts";
import {
  arrayTypeOf,
  type ColumnVector,
  type FixedVector,
  fixedVector,
  type ListVector,
  listVector,
  sizeOf,
  strideOf,
  wordsOf,
} from "../../columnar/vector.ts";
import { allocate, inRegion } from "../../common/memory/scratch.ts";
import { shareClass } from "../../common/threads/sharing.ts";
import type { DataType } from "../../expr/types.ts";
import type { Accumulator, Wanted } from "./accumulator.ts";

/** Copies of some values. Each id names the group of one value, or with `offsets` that of a run of them. */
interface Part {
  readonly ids: Int32Array;
  readonly offsets?: Int32Array;
  readonly values: ColumnVector;
}

/** Each count goes one place after its id, so that sums of them become the starts of the groups. */
function countValues({ ids, offsets }: Part, counts: Int32Array): void {
  if (offsets) for (let run = 0; run < ids.length; run++) counts[ids[run] + 1] += offsets[run + 1] - offsets[run];
  else for (let row = 0; row < ids.length; row++) counts[ids[row] + 1]++;
}

/** Past this many words, one bulk copy beats a loop. */
const BULK_WORDS = 32;

/** Puts `stride` words for each value of a part at the next place of its group. */
function placeWords(
  { ids, offsets }: Part,
  words: Int32Array,
  stride: number,
  next: Int32Array,
  out: Int32Array,
): void {
  for (let run = 0, from = 0; run < ids.length; run++) {
    const count = offsets ? offsets[run + 1] - offsets[run] : 1;
    let to = stride * next[ids[run]];
    next[ids[run]] += count;
    const end = from + stride * count;
    if (end - from >= BULK_WORDS) out.set(words.subarray(from, end), to);
    else while (from < end) out[to++] = words[from++];
    from = end;
  }
}

const idsUpTo = (count: number): Int32Array => wordsOf(allRows(count));

/** Holds every value. Pieces are merged in their order, so a result has the order of the rows. */
export class CollectedLists implements Accumulator {
  bytes = 0;
  private readonly argument: DataType;
  private groupCount = 0;
  private parts: Part[] = [];
  /** Set while the values are one part, in the order of their groups. It has where each group starts. */
  private starts: Int32Array | undefined;

  constructor(argument: DataType) {
    this.argument = argument;
  }

  reserve(groupCount: number): void {
    if (groupCount !== this.groupCount) this.starts = undefined;
    this.groupCount = groupCount;
  }

  add(ids: Int32Array, values: ColumnVector, offsets?: Int32Array): void {
    const copy = inRegion(undefined, () => copyOf([values]));
    this.parts.push({ ids: new Int32Array(ids), values: copy, ...(offsets && { offsets: new Int32Array(offsets) }) });
    this.bytes += ids.byteLength + (offsets?.byteLength ?? 0) + sizeOf(copy);
    this.starts = undefined;
  }

  merge(ids: Int32Array, { offsets, items }: ListVector): void {
    this.add(ids, slice(items, offsets[0], offsets[ids.length]), offsets.subarray(0, ids.length + 1));
  }

  /** Gives where each group starts, once the values are in the order of their groups. */
  condense(): Int32Array {
    this.starts ??= inRegion(undefined, () => this.arrange());
    return this.starts;
  }

  states(start: number, end: number): ListVector {
    const starts = this.condense();
    const [first, last] = [starts[start], starts[end]];
    const offsets = starts.slice(start, end + 1).map((offset) => offset - first);
    const validity = allValid(end - start);
    for (let i = 0; i < end - start; i++) if (offsets[i] === offsets[i + 1]) setNull(validity, i);
    const items = copyOf([slice(this.parts[0].values, first, last)]);
    return listVector({ kind: "array", element: this.argument }, offsets, items, validity);
  }

  results({ type }: Wanted, start: number, end: number): ColumnVector {
    return { ...this.states(start, end), type, validity: null };
  }

  free(): void {
    this.parts = [];
  }

  /** A counting sort by group. */
  private arrange(): Int32Array {
    const starts = new Int32Array(this.groupCount + 1);
    if (this.groupCount > 1) for (const part of this.parts) countValues(part, starts);
    else for (const { values } of this.parts) starts[1] += values.length;
    for (let group = 1; group < starts.length; group++) starts[group] += starts[group - 1];
    this.parts = [{ ids: idsUpTo(this.groupCount), offsets: starts, values: this.inOrder(starts.slice()) }];
    return starts;
  }

  /** `next` has where each group starts. Values of whole words go straight to their places, and others by position. */
  private inOrder(next: Int32Array): ColumnVector {
    const { argument, parts, groupCount } = this;
    const [vectors, total, Values] = [parts.map(({ values }) => values), next[groupCount], arrayTypeOf(argument)];
    if (groupCount === 1) return concat(vectors, argument);
    if (Values && Values.BYTES_PER_ELEMENT >= 4 && vectors.every(({ validity }) => !validity)) {
      const out = allocate(Values, strideOf(argument) * total);
      const stride = (strideOf(argument) * Values.BYTES_PER_ELEMENT) / 4;
      for (const part of parts)
        placeWords(part, wordsOf((part.values as FixedVector).values), stride, next, wordsOf(out));
      return fixedVector(argument, out, null);
    }
    const [positions, order] = [idsUpTo(total), new Uint32Array(total)];
    let first = 0;
    for (const part of parts) {
      placeWords(part, positions.subarray(first), 1, next, wordsOf(order));
      first += part.values.length;
    }
    return gather(concat(vectors, argument), order);
  }
}

shareClass("collected lists", CollectedLists);
