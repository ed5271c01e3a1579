/**
 * Finds a join's candidates by any arithmetic on both sides, or only those that may be a row's first partners. The build
 * rows are points in a k-d tree, and a search skips each box in which no pair can pass, fail or come early enough.
 * Each thread builds its own trees, when a frame first needs one. Unless memory is short, what a frame finds
 * depends on no other frame.
 */
import type { Frame } from "../../../columnar/frame.ts";
import { allRows } from "../../../columnar/gather.ts";
import { isValid } from "../../../columnar/validity.ts";
import type { Batch, FixedVector } from "../../../columnar/vector.ts";
import { boxTreeKernels } from "../../../columnar/wasm/generated/box-tree.ts";
import { roomIn } from "../../../common/memory/account.ts";
import type { Region } from "../../../common/memory/region.ts";
import { allocate } from "../../../common/memory/scratch.ts";
import { NO_ROWS } from "../../execution.ts";
import { STEP_ROWS } from "../building.ts";
import type { EqualityIndex } from "../equality-index.ts";
import { LISTED_PAIRS, type Matches, spreadRows } from "../matches.ts";
import type { Program } from "./program.ts";

/** A row's first `k` partners by the program's key and then by rank, with any that tie with them. */
export interface FirstByKey {
  readonly k: number;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
  /** Whether partners that tie count as one. */
  readonly isDense: boolean;
}

export interface Boxes {
  /** The build rows by their equal keys, of which some key has several. */
  readonly groups: EqualityIndex;
  /** A column of doubles for each dimension. */
  readonly coordinates: Batch;
  readonly program: Program;
  readonly first: FirstByKey | undefined;
  /** As in `JOIN_LIMITS`. */
  readonly pairsPerBox: number;
}

// As in the kernels.
const [REGISTER_BYTES, STEP_BYTES, LEAF_POINTS, SLOT_BITS] = [32, 64, 8, 2];

/** A search tries at least about this many boxes for a row. */
export const BOXES_PER_ROW = 16;

const SAMPLED_POINTS = 32;

/** A join can do without a tree, which therefore leaves this share of the memory budget to the rest of the statement. */
const SPARED_SHARE = 1 / 32;

/** Writes a point for each of `rows`, with NaN for NULL and infinity for NaN. Its row follows its values. */
function writePoints({ columns }: Batch, rows: Uint32Array, out: Float64Array): void {
  const stride = columns.length + 1;
  for (const [dimension, { values, validity }] of (columns as FixedVector[]).entries())
    for (let i = 0; i < rows.length; i++) {
      const value = values[rows[i]] as number;
      const present = Number.isNaN(value) ? Number.POSITIVE_INFINITY : value;
      out[i * stride + dimension] = isValid(validity, rows[i]) ? present : Number.NaN;
    }
  for (let i = 0; i < rows.length; i++) out[(i + 1) * stride - 1] = rows[i];
}

function pointsOf(batch: Batch, rows: Uint32Array): Float64Array {
  const points = allocate(Float64Array, rows.length * (batch.columns.length + 1));
  writePoints(batch, rows, points);
  return points;
}

function encoded({ steps }: Program, addressOf: (register: number) => number, region: Region): Float64Array {
  const doubles = region.array(Float64Array, (steps.length * STEP_BYTES) / 8);
  const words = new Uint32Array(doubles.buffer, doubles.byteOffset, 2 * doubles.length);
  for (const [i, { operation, operands, kind, limits }] of steps.entries()) {
    const [a = 0, b = a, c = a] = operands;
    words.set([operation, ...[a, b, c].map(addressOf), kind], (i * STEP_BYTES) / 4);
    doubles.set(limits, (i * STEP_BYTES) / 8 + 4);
  }
  return doubles;
}

/** The addresses of a tree's points and boxes. */
export type Tree = readonly [points: number, boxes: number];

/** A probe row's keys are its equal keys, and then the doubles that the program needs of it. */
export class BoxSearch {
  readonly #boxes: Boxes;
  readonly #region: Region;
  readonly #rows: Uint32Array;
  readonly #found: Uint32Array;
  readonly #wholeBox: number;
  readonly #use: (tree: Tree) => void;
  /** By the mask of the dimensions that they split first. */
  readonly #trees = new Map<number, Tree>();

  constructor(boxes: Boxes, region: Region) {
    const { program, first, groups } = boxes;
    const { dimensions, probeWidth, steps, condition, key } = program;
    this.#boxes = boxes;
    this.#region = region;
    this.#rows = groups.lists.rows as Uint32Array;
    this.#found = region.array(Uint32Array, this.#rows.length + LISTED_PAIRS);
    this.#wholeBox = region.take(dimensions * REGISTER_BYTES);
    const registers = region.take((dimensions + probeWidth + steps.length) * REGISTER_BYTES);
    const addressOf = (register: number): number => registers + register * REGISTER_BYTES;
    const { byteOffset, byteLength } = encoded(program, addressOf, region);
    const leaders = first ? region.take(16 * first.k) : 0;
    this.#use = (tree) => {
      const kernels = boxTreeKernels();
      kernels.useTree(dimensions, ...tree);
      kernels.useProgram(probeWidth, registers, byteOffset, byteOffset + byteLength, addressOf(condition));
      if (first)
        kernels.useOrder(addressOf(key), +first.descending, +first.nullsFirst, first.k, +first.isDense, leaders);
    };
  }

  /** A tree that suits some probe rows or, if there is no room for it, any other. It yields wherever the thread may pause. */
  *treeFor(sample: Batch): Generator<Frame, Tree | undefined> {
    const preferred = this.#selectiveDimensions(sample);
    const tree = this.#trees.get(preferred) ?? (yield* this.#build(preferred));
    if (tree) this.#trees.set(preferred, tree);
    return tree ?? this.#trees.values().next().value;
  }

  /** What searching for some probe rows costs, as a number of pairs tested. It gives up once that is over `limit`. */
  costOf(tree: Tree, sample: Batch, most: number, limit: number): number {
    const { ids, list } = this.#searchFor(sample, most);
    this.#use(tree);
    let cost = 0;
    for (let row = 0; row < ids.length && cost <= limit; row++)
      if (ids[row] >= 0) cost += list(row, 0) + this.#boxes.pairsPerBox * boxTreeKernels().triedCount();
    return cost;
  }

  /** As a `Matcher`. The candidates of a row are in the build side's order if one of them may fail. */
  *matches(tree: Tree, keys: Batch, most: number): Generator<Matches> {
    const kernels = boxTreeKernels();
    const { ids, list } = this.#searchFor(keys, most);
    const spans = { starts: allocate(Uint32Array, ids.length), ends: allocate(Uint32Array, ids.length) };
    for (let first = 0, row = 0; first < ids.length; first = row) {
      this.#use(tree);
      for (let end = 0, tried = 0; row < ids.length && end < LISTED_PAIRS && tried < STEP_ROWS; row++) {
        if (ids[row] < 0) continue;
        const start = end;
        end += list(row, start);
        tried += kernels.triedCount();
        if (kernels.foundMayFail()) this.#found.subarray(start, end).sort();
        spans.starts[row] = start;
        spans.ends[row] = end;
        ids[row] = end > start ? row : -1;
      }
      yield { ids: ids.subarray(first, row), spans, rows: this.#found };
    }
  }

  #valuesIn({ length, columns }: Batch): { points: Float64Array; stride: number } {
    const { probeWidth } = this.#boxes.program;
    const values = { length, columns: columns.slice(columns.length - probeWidth) };
    return { points: pointsOf(values, allRows(length)), stride: 8 * (probeWidth + 1) };
  }

  /** `list` writes a row's candidates to `#found` from `first` on, and gives how many they are. */
  #searchFor(keys: Batch, most: number): { ids: Int32Array; list: (row: number, first: number) => number } {
    const kernels = boxTreeKernels();
    const { groups, first: wantsFirst } = this.#boxes;
    const { starts, ends } = groups.lists.spans as NonNullable<Matches["spans"]>;
    const ids = groups.keys.find({
      length: keys.length,
      columns: keys.columns.slice(0, groups.keys.matchesNull.length),
    });
    const { points, stride } = this.#valuesIn(keys);
    const list = (row: number, first: number): number => {
      const [probe, out] = [points.byteOffset + row * stride, this.#found.byteOffset + 4 * first];
      const id = ids[row];
      return wantsFirst
        ? kernels.listFirst(probe, starts[id], ends[id], out)
        : kernels.list(probe, starts[id], ends[id], most, out);
    };
    return { ids, list };
  }

  /** A mask of the dimensions that order the partners, and of those that each rule out a good share of a sample of pairs. */
  #selectiveDimensions(sample: Batch): number {
    const kernels = boxTreeKernels();
    const { coordinates, program, first } = this.#boxes;
    const rows = spreadRows(coordinates.length, SAMPLED_POINTS);
    const { points, stride } = this.#valuesIn(sample);
    this.#use([pointsOf(coordinates, rows).byteOffset, 0]);
    kernels.enclose(0, rows.length, this.#wholeBox);
    const counts = coordinates.columns.map((_, dimension) => {
      let count = 0;
      for (let row = 0; row < sample.length; row++)
        count += kernels.countRuledOut(points.byteOffset + row * stride, rows.length, dimension, this.#wholeBox);
      return count;
    });
    const enough = Math.max(0.4 * Math.max(...counts), 0.1 * rows.length * sample.length);
    const ofOrder = first ? (1 << program.keyDimensions) - 1 || 1 << (program.dimensions - 1) : 0;
    return counts.reduce((mask, count, dimension) => mask | (Number(count >= enough) << dimension), ofOrder);
  }

  *#build(preferred: number): Generator<Frame, Tree | undefined> {
    const kernels = boxTreeKernels();
    const { coordinates, groups, program } = this.#boxes;
    const [rows, stride, boxBytes] = [this.#rows, program.dimensions + 1, program.dimensions * REGISTER_BYTES];
    const [pointBytes, boxesBytes] = [8 * rows.length * stride, ((rows.length >>> SLOT_BITS) + 1) * 2 * boxBytes];
    const limit = Math.min(this.#region.account.limit, 2 ** 32);
    if (pointBytes + boxesBytes > roomIn(limit) - SPARED_SHARE * limit) return undefined;
    const points = this.#region.array(Float64Array, rows.length * stride);
    const tree = [points.byteOffset, this.#region.take(boxesBytes)] as const;
    for (let from = 0; from < rows.length; from += STEP_ROWS, yield NO_ROWS)
      writePoints(coordinates, rows.subarray(from, from + STEP_ROWS), points.subarray(from * stride));
    const { starts, ends } = groups.lists.spans as NonNullable<Matches["spans"]>;
    const runs: [start: number, end: number, depth: number][] = [];
    for (let id = 0; id < ends.length; id++)
      if (ends[id] - starts[id] > LEAF_POINTS) runs.push([starts[id], ends[id], 0]);
    for (let run = runs.pop(), moved = 0; run; run = runs.pop()) {
      const [start, end, depth] = run;
      const [middle, isSmall] = [(start + end) >>> 1, end - start <= STEP_ROWS];
      this.#use(tree);
      kernels.enclose(start, end, this.#wholeBox);
      kernels.split(start, end, this.#wholeBox, preferred, depth, +isSmall);
      if (!isSmall) runs.push([start, middle, depth + 1], [middle, end, depth + 1]);
      moved += end - start;
      if (moved < STEP_ROWS / 2) continue;
      moved = 0;
      yield NO_ROWS;
    }
    return tree;
  }
}
