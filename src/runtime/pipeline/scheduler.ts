/** Running a pipeline: its pieces go to the pool's threads in order, and are read back in order, failures included. */
import {
  areThreadsForbidden,
  areThreadsReady,
  type Call,
  forget,
  onThread,
  threadCount,
} from "../../common/threads/pool.ts";
import type { Piece, Pipeline, Segment, Sink, Step } from "../execution.ts";
import { Driver, type Steps } from "./driver.ts";
import {
  allSteps,
  canRunOnWorker,
  PIPELINE_TASK,
  type SerializedPipeline,
  serialized,
  type WorkerOutput,
} from "./serialized.ts";

/** A segment with less work than this stays on the main thread. */
const MIN_PARALLEL_ROWS = 2 ** 18;

/** How many pieces each thread is given before their turn. */
const PIECES_AHEAD = 3;

interface Queued {
  readonly piece: Piece;
  /** Set once it has been sent to a worker. */
  call?: Promise<Call<WorkerOutput>>;
}

class Scheduler<Part> {
  readonly #steps: Steps<Part>;
  readonly #pieces: AsyncIterator<Piece> | Iterator<Piece>;
  readonly #queue: Queued[] = [];
  /** Set once the source has given its last piece, or has failed to give the next. */
  #end: { readonly error?: unknown } | undefined;
  #shareableRows = 0;
  #shareablePieces = 0;
  #canShare: boolean | undefined;
  #serialized: SerializedPipeline | undefined;
  #driver: Driver<Part> | undefined;

  constructor({ source, operators, pieces }: Segment, sink: Step<Sink<Part>>) {
    this.#steps = { source, operators, sink };
    this.#pieces = Symbol.asyncIterator in pieces ? pieces[Symbol.asyncIterator]() : pieces[Symbol.iterator]();
  }

  async *parts(mayStopEarly: boolean): AsyncGenerator<Part> {
    try {
      for (let isFirst = true; ; isFirst = false) {
        if (this.#queue.length === 0) await this.#takePiece();
        if (this.#queue.length === 0) break;
        if (!(isFirst && mayStopEarly)) await this.#workAhead();
        if (this.#queue[0].piece.mustLeaveMainThread) this.#sendAlone(this.#queue[0]);
        yield* this.#partsOf(this.#queue[0]);
        this.#queue.shift();
      }
      if (this.#end && "error" in this.#end) throw this.#end.error;
    } finally {
      await this.#close();
    }
  }

  async #takePiece(): Promise<void> {
    if (this.#end) return;
    try {
      const next = await this.#pieces.next();
      if (next.done) {
        this.#end = {};
        return;
      }
      this.#queue.push({ piece: next.value });
      if (!next.value.forWorker) return;
      this.#shareableRows += next.value.rows;
      this.#shareablePieces++;
    } catch (error) {
      this.#end = { error };
    }
  }

  /** Until a thread has started, the main thread does the work. */
  async #workAhead(): Promise<void> {
    if (!this.#queue[0].piece.forWorker || threadCount() === 1 || this.#canShare === false) return;
    const { operators, sink } = this.#steps;
    if (this.#queue[0].piece.isInMainMemory && sink.onlyCopies && operators.every((each) => each.onlyCopies)) return;
    const isLarge = (): boolean => this.#shareablePieces > 1 && this.#shareableRows >= MIN_PARALLEL_ROWS;
    while (!this.#end && !isLarge() && this.#queue[this.#queue.length - 1].piece.forWorker) await this.#takePiece();
    if (!isLarge()) return;
    this.#canShare ??= canRunOnWorker(this.#steps);
    if (!this.#canShare || !areThreadsReady()) return;
    for (let position = 0; position < PIECES_AHEAD * threadCount(); position++) {
      if (position === this.#queue.length) await this.#takePiece();
      const queued = this.#queue.at(position);
      if (!queued?.piece.forWorker) return;
      queued.call ??= this.#send(queued.piece.forWorker);
      // A failure waits for its turn.
      queued.call.catch(() => {});
    }
  }

  #sendAlone(queued: Queued): void {
    const { forWorker } = queued.piece;
    this.#canShare ??= canRunOnWorker(this.#steps);
    if (forWorker && this.#canShare && !areThreadsForbidden()) queued.call ??= this.#send(forWorker);
  }

  async #send(forWorker: () => unknown): Promise<Call<WorkerOutput>> {
    this.#serialized ??= serialized(this.#steps);
    return onThread(this.#steps.source.execution.owner, PIPELINE_TASK, await forWorker(), this.#serialized);
  }

  async *#partsOf({ piece, call }: Queued): AsyncGenerator<Part> {
    if (!call) this.#driver ??= new Driver(this.#steps);
    for await (const output of call ? await call : (this.#driver as Driver<Part>).run(piece.input)) {
      if ("part" in output) yield output.part as Part;
      else if ("findings" in output) piece.finish?.(output.findings);
      else this.#record(output);
    }
    const { node, execution } = this.#steps.source;
    if (call && node) execution.count(node, "pieces on threads", 1);
  }

  #record({ metrics }: Extract<WorkerOutput, { metrics: unknown }>): void {
    for (const [i, { node, execution }] of allSteps(this.#steps).entries())
      for (const each of metrics[i])
        if (node) execution.record(node, { ...each, milliseconds: each.milliseconds / threadCount() });
  }

  /** The caller may free what the steps read once this returns, so it waits until no worker runs them. */
  async #close(): Promise<void> {
    if (this.#serialized) {
      Atomics.store(this.#serialized.cancelled, 0, 1);
      await Promise.allSettled(this.#queue.map(async ({ call }) => (await call)?.stop()));
      forget(this.#serialized);
    }
    this.#driver?.close();
    await this.#pieces.return?.();
  }
}

/**
 * The parts that a sink makes of a pipeline's rows, in order. With `mayStopEarly` the first piece of each segment is
 * read alone, in case the caller needs no other.
 */
export async function* runPipeline<Part>(
  pipeline: Pipeline | Iterable<Segment>,
  sink: Step<Sink<Part>>,
  mayStopEarly = false,
): AsyncGenerator<Part> {
  for await (const segment of pipeline) yield* new Scheduler(segment, sink).parts(mayStopEarly);
}
