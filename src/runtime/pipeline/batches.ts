/** Between pipelines and streams of batches, which results, writes and the operators that run in order all take. */
import { inArrowLayout } from "../../columnar/arrow/layout.ts";
import { copyOf, copyOfBatches, outlivingFrame } from "../../columnar/concat.ts";
import { FRAME_ROWS, Frame } from "../../columnar/frame.ts";
import { type Batch, type ColumnVector, exactSizeOfBatch, sizeOfBatch } from "../../columnar/vector.ts";
import type { Region } from "../../common/memory/region.ts";
import { inRegion } from "../../common/memory/scratch.ts";
import type { Column } from "../../expr/expr.ts";
import type { Batches, Execution } from "../execution.ts";
import {
  type Piece,
  type Pipeline,
  type Segment,
  type Sink,
  type SourceReader,
  type StepKind,
  step,
} from "../execution.ts";
import { runPipeline } from "./scheduler.ts";

type SomeBatches = Batches | Iterable<Batch>;

const BATCH_READER: SourceReader<SomeBatches, void> = {
  async *read(batches) {
    for await (const batch of batches) yield Frame.of(batch);
  },
};

export const BATCHES: StepKind<null, SourceReader<SomeBatches, void>> = { name: "batches", start: () => BATCH_READER };

/** A stream is one piece, which the main thread reads. */
export const streamSegment = (batches: SomeBatches, execution: Execution): Segment => ({
  source: step(BATCHES, null, execution),
  pieces: [{ input: batches, rows: 0 }],
  operators: [],
});

/** The rows of a piece of batches that are already there. */
const PIECE_ROWS = 2 ** 16;

/** A source over batches in the shared memory, which any thread can read in place. They must outlast the segment. */
export function residentSegment(batches: readonly Batch[], columns: readonly Column[], execution: Execution): Segment {
  const pieces: Piece[] = [];
  for (let start = 0, end = 0, rows = 0; start < batches.length; start = end, rows = 0) {
    while (end < batches.length && rows < PIECE_ROWS) rows += batches[end++].length;
    const input = batches.slice(start, end);
    pieces.push({ input, rows, forWorker: () => input });
  }
  return { source: step(BATCHES, null, execution, { exprs: columns }), pieces, operators: [] };
}

const MAX_BATCH_BYTES = 2 ** 23;

interface CollectSpec {
  readonly maxRows: number;
  /** Whether the batches only go on to `toArrow`, whose copying the threads then share. */
  readonly isForArrow?: boolean;
}

const ordinaryCopyOf = (vector: ColumnVector): ColumnVector => inRegion(undefined, () => copyOf([vector]));

/** Gathers frames into batches of ordinary arrays, which their reader may keep. */
class Collector implements Sink<Batch> {
  readonly #spec: CollectSpec;
  readonly #region: Region;
  #held: Batch[] = [];
  #rows = 0;
  #bytes = 0;

  constructor(spec: CollectSpec, region: Region) {
    this.#spec = spec;
    this.#region = region;
  }

  get isFull(): boolean {
    return this.#rows >= this.#spec.maxRows || this.#bytes >= MAX_BATCH_BYTES;
  }

  add(frame: Frame): void {
    const batch = frame.batch();
    const laidOut = (vector: ColumnVector): ColumnVector | undefined =>
      this.#spec.isForArrow ? inArrowLayout(vector) : undefined;
    // Most batches are one frame, so the first goes straight to ordinary arrays.
    const columns =
      this.#held.length === 0
        ? batch.columns.map((vector) => ordinaryCopyOf(laidOut(vector) ?? vector))
        : inRegion(this.#region, () => batch.columns.map((vector) => laidOut(vector) ?? outlivingFrame(vector)));
    this.#held.push({ length: batch.length, columns });
    this.#rows += batch.length;
    this.#bytes += this.#spec.isForArrow ? sizeOfBatch(batch) : exactSizeOfBatch(batch);
  }

  take(): Batch | undefined {
    const batch = this.#held.length > 1 ? copyOfBatches(this.#held) : this.#held.at(0);
    this.#held = [];
    this.#rows = 0;
    this.#bytes = 0;
    this.#region.rewind();
    return batch;
  }
}

export const COLLECT: StepKind<CollectSpec, Sink<Batch>> = {
  name: "collect",
  start: (spec, context) => new Collector(spec, context.scratch()),
};

/** A pipeline's rows as a stream. `wanted` is the most that the caller will read, if it stops before the end. */
export function collected(
  pipeline: Pipeline | Iterable<Segment>,
  execution: Execution,
  wanted?: number,
  isForArrow = false,
): Batches {
  const maxRows = Math.max(1, Math.min(FRAME_ROWS, wanted ?? FRAME_ROWS));
  // Any other reader may work on a batch row by row before it lets the event loop turn.
  const traits = { onlyCopies: true, suitsLongFrames: isForArrow, sizeOfPart: sizeOfBatch };
  const sink = step(COLLECT, { maxRows, isForArrow }, execution, traits);
  return runPipeline(pipeline, sink, wanted !== undefined);
}
