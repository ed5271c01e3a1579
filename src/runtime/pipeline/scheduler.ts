/**
 * Running a pipeline: its pieces go to the pool's threads in order, and are read back in order, failures included. On a
 * few cores the main thread takes pieces too, in place of one worker.
 */
import { setImmediate } from "node:timers/promises";
import {
  areThreadsForbidden,
  areThreadsReady,
  type Call,
  forget,
  onThreadAmong,
  threadCount,
} from "../../common/threads/pool.ts";
import type { Piece, Pipeline, Segment, Sink, Step } from "../execution.ts";
import { MAX_CLAIMS, tryClaim } from "./claim.ts";
import { Driver, type Output, type Steps } from "./driver.ts";
import { EarlyRun } from "./early-run.ts";
import { frameRowsOf } from "./frame-rows.ts";
import {
  allSteps,
  canRunOnWorker,
  PIPELINE_TASK,
  type SerializedPipeline,
  serialized,
  type WorkerOutput,
} from "./serialized.ts";

/** A segment with less work than this starts no worker, and one with less than half stays on the main thread. */
const MIN_PARALLEL_ROWS = 2 ** 18;

/** How many pieces each thread is given before their turn. */
const PIECES_AHEAD = 3;

/** How many pieces a worker gets ahead while the main thread takes pieces too, and so is slower to hand out more. */
const PIECES_AHEAD_OF_MAIN = 8;

/** Fewer pieces are worked on ahead once their parts would take more than this. Each thread still gets two. */
const MAX_BYTES_AHEAD = 2 ** 25;

/** Each worker must compile the same code again. On more cores, that costs less than a main thread that is slow to answer. */
const MAX_THREADS_WITH_MAIN = 4;

interface Queued<Part> {
  readonly piece: Piece;
  /** How many pieces come before it. */
  readonly position: number;
  /** Set once it is on its way to a worker. */
  call?: Promise<Call<WorkerOutput>> | undefined;
  /** The value of `call`, once the piece has been sent. */
  sent?: Call<WorkerOutput>;
  /** Set if the main thread may take it back, until the worker starts it. */
  claim?: number | undefined;
  early?: EarlyRun<Part>;
}

const isUnclaimed = ({ call, early }: Queued<unknown>): boolean => !call && !early;

const isOnWorker = ({ call, sent }: Queued<unknown>): boolean =>
  call !== undefined && (!sent || sent.thread !== undefined);

class Scheduler<Part> {
  readonly #steps: Steps<Part>;
  readonly #pieces: AsyncIterator<Piece> | Iterator<Piece>;
  readonly #queue: Queued<Part>[] = [];
  /** Set once the source has given its last piece, or has failed to give the next. */
  #end: { readonly error?: unknown } | undefined;
  #shareableRows = 0;
  #shareablePieces = 0;
  #canShare: boolean | undefined;
  #serialized: SerializedPipeline | undefined;
  #pieceCount = 0;
  #claimCount = 0;
  /** The main thread uses the last. Each meets its pieces in their order, as a worker's does. */
  readonly #drivers: Driver<Part>[] = [];
  #lastPositionRun = Number.POSITIVE_INFINITY;
  /** The last piece that the main thread took before its turn. */
  #early: EarlyRun<Part> | undefined;
  /** What is left of the outputs of the piece whose turn it is, once that has been started. */
  #outputs: AsyncIterator<WorkerOutput> | undefined;
  readonly #mayStopEarly: boolean;
  #threadCount: number | undefined;
  /** What the parts of the last piece took, which starts as a guess, and what those of this one have so far. */
  #lastPieceBytes: number;
  #pieceBytes = 0;

  constructor({ source, operators, pieces }: Segment, sink: Step<Sink<Part>>, mayStopEarly: boolean) {
    this.#mayStopEarly = mayStopEarly;
    this.#steps = { source, operators, sink, frameRows: frameRowsOf([source, ...operators, sink]) };
    this.#lastPieceBytes = sink.sizeOfPart ? MAX_BYTES_AHEAD / 8 : 0;
    this.#pieces = Symbol.asyncIterator in pieces ? pieces[Symbol.asyncIterator]() : pieces[Symbol.iterator]();
    if (Array.isArray(pieces) && pieces.length === 1) {
      this.#queue.push({ piece: pieces[0], position: 0 });
      this.#end = {};
    }
  }

  get #threads(): number {
    this.#threadCount ??= threadCount();
    return this.#threadCount;
  }

  /** Whether every piece has been read to its end. */
  get isDone(): boolean {
    return this.#queue.length === 0 && this.#end !== undefined && !("error" in this.#end);
  }

  /** The next part. Undefined if a piece, or the source, has ended without one. */
  async next(): Promise<Part | undefined> {
    if (this.#queue.length === 0) await this.#takePiece();
    if (this.isDone) return undefined;
    const queued = this.#queue.at(0);
    if (!queued) throw this.#end?.error;
    if (!this.#outputs) {
      if (this.#mayShare(queued) && !(this.#mayStopEarly && queued.position === 0)) await this.#workAhead();
      if (queued.piece.mustLeaveMainThread) this.#sendAlone(queued);
      this.#takeBack(queued);
    }
    const sent = queued.call && (await queued.call);
    if (sent) await this.#workWhileWaiting(sent);
    this.#outputs ??= (sent ?? queued.early ?? this.#run(queued))[Symbol.asyncIterator]();
    const output: WorkerOutput = (await this.#outputs.next()).value;
    if (output.part !== undefined) this.#pieceBytes += this.#steps.sink.sizeOfPart?.(output.part as never) ?? 0;
    if (output.end) this.#finish(queued, output);
    return output.part as Part | undefined;
  }

  #finish({ piece, call }: Queued<Part>, { end, metrics }: WorkerOutput): void {
    this.#outputs = undefined;
    this.#lastPieceBytes = this.#pieceBytes;
    this.#pieceBytes = 0;
    this.#queue.shift();
    piece.finish?.(end?.findings);
    if (metrics) this.#record(metrics);
    const { node, execution } = this.#steps.source;
    if (call && node) execution.count(node, "pieces on threads", 1);
  }

  async #takePiece(): Promise<void> {
    if (this.#end) return;
    try {
      const next = await this.#pieces.next();
      if (next.done) {
        this.#end = {};
        return;
      }
      this.#queue.push({ piece: next.value, position: this.#pieceCount++ });
      if (!next.value.forWorker) return;
      this.#shareableRows += next.value.rows;
      this.#shareablePieces++;
    } catch (error) {
      this.#end = { error };
    }
  }

  #suitsMainThread({ forWorker, mustLeaveMainThread, isReadForWorker }: Piece): boolean {
    return this.#threads <= MAX_THREADS_WITH_MAIN && !!forWorker && !mustLeaveMainThread && !isReadForWorker;
  }

  #workersFor(piece: Piece): number {
    return this.#suitsMainThread(piece) ? this.#threads - 1 : this.#threads;
  }

  #mayShare({ piece }: Queued<Part>): boolean {
    if (!piece.forWorker || this.#canShare === false || (this.#end && this.#shareablePieces < 2)) return false;
    const { operators, sink } = this.#steps;
    return !(piece.isInMainMemory && sink.onlyCopies && operators.every((each) => each.onlyCopies));
  }

  /** Sends queued pieces to workers. Until a worker has started, the main thread does the work. */
  async #workAhead(): Promise<void> {
    const queue = this.#queue;
    const first = queue[0].piece;
    if (this.#end && !queue.some(isUnclaimed)) return;
    if (!this.#mayShare(queue[0]) || this.#threads === 1) return;
    const minRows = areThreadsReady(0) ? MIN_PARALLEL_ROWS / 2 : MIN_PARALLEL_ROWS;
    const isLarge = (): boolean => this.#shareablePieces > 1 && this.#shareableRows >= minRows;
    const mayGrow = (): boolean => !this.#end && queue[queue.length - 1].piece.forWorker !== undefined;
    while (!isLarge() && mayGrow()) await this.#takePiece();
    if (!isLarge()) return;
    this.#canShare ??= canRunOnWorker(this.#steps);
    if (!this.#canShare || (!this.#serialized && !areThreadsReady(this.#workersFor(first)))) return;
    const widest = (this.#suitsMainThread(first) ? PIECES_AHEAD_OF_MAIN + 2 : PIECES_AHEAD) * this.#threads;
    const window = Math.min(widest, Math.max(2 * this.#threads, MAX_BYTES_AHEAD / this.#lastPieceBytes));
    while (queue.length < window && mayGrow()) await this.#takePiece();
    // The main thread keeps the piece whose turn it is, since it starts sooner than a worker does.
    const waiting = queue.filter((queued, i) => isUnclaimed(queued) && (i > 0 || !this.#suitsMainThread(first)));
    let busy = queue.filter(isOnWorker).length;
    for (const queued of waiting) {
      const workers = this.#workersFor(queued.piece);
      // Near the end, the workers are offered all they can hold, and the main thread takes back what it reaches first.
      const share = this.#end ? PIECES_AHEAD_OF_MAIN : window / this.#threads;
      const depth = workers < this.#threads ? Math.min(PIECES_AHEAD_OF_MAIN, share) : PIECES_AHEAD;
      if (!queued.piece.forWorker || busy++ >= depth * workers) break;
      this.#send(queued);
    }
    // The pieces must be on their way before the main thread starts one of its own.
    if (this.#suitsMainThread(first)) await Promise.allSettled(waiting.map(({ call }) => call));
  }

  #sendAlone(queued: Queued<Part>): void {
    this.#canShare ??= canRunOnWorker(this.#steps);
    if (!queued.call && queued.piece.forWorker && this.#canShare && !areThreadsForbidden()) this.#send(queued);
  }

  #send(queued: Queued<Part>): void {
    const { piece } = queued;
    const send = async (): Promise<Call<WorkerOutput>> => {
      this.#serialized ??= serialized(this.#steps);
      const [{ owner }, input] = [this.#steps.source.execution, await piece.forWorker?.()];
      const sent = { input, claim: queued.claim };
      queued.sent = onThreadAmong(this.#workersFor(piece), owner, PIPELINE_TASK, sent, this.#serialized);
      return queued.sent;
    };
    // A worker keeps the first piece that is sent, so that it takes part however late it wakes.
    if (this.#serialized && this.#end && this.#suitsMainThread(piece) && this.#claimCount < MAX_CLAIMS)
      queued.claim = this.#claimCount++;
    queued.call = send();
    // A failure waits for its turn.
    queued.call.catch(() => {});
  }

  #run({ piece, position }: Queued<Part>): AsyncGenerator<Output<Part>> {
    if (position < this.#lastPositionRun) this.#drivers.push(new Driver(this.#steps));
    this.#lastPositionRun = position;
    return this.#drivers[this.#drivers.length - 1].run(piece.input);
  }

  /** Whether the piece was still waiting for its worker, and is now the main thread's. */
  #takeBack(queued: Queued<Part>): boolean {
    const { sent, claim } = queued;
    if (!sent || !this.#serialized || claim === undefined) return false;
    queued.claim = undefined;
    if (!tryClaim(this.#serialized.claims, claim, "main")) return false;
    // Its worker will touch nothing of the pipeline, so nobody waits for its answer.
    queued.call = undefined;
    return true;
  }

  /** Works on later pieces, in their order, until a call has something to read. */
  async #workWhileWaiting(call: Call<WorkerOutput>): Promise<void> {
    while (!call.hasReply && this.#suitsMainThread(this.#queue[0].piece)) {
      await this.#workAhead();
      const isFree = this.#early?.isComplete ?? true;
      const next = isFree && this.#queue.find((queued, i) => i > 0 && (isUnclaimed(queued) || this.#takeBack(queued)));
      if (next && this.#suitsMainThread(next.piece)) {
        next.early = new EarlyRun(this.#run(next));
        this.#early = next.early;
      }
      if (!this.#early?.canAdvance) return;
      await this.#early.advance();
      // The workers' replies arrive only as the event loop turns.
      await setImmediate();
    }
  }

  #record(metrics: NonNullable<WorkerOutput["metrics"]>): void {
    for (const [i, { node, execution }] of allSteps(this.#steps).entries())
      for (const each of metrics[i])
        if (node) execution.record(node, { ...each, milliseconds: each.milliseconds / this.#threads });
  }

  /** The caller may free what the steps read once this returns, so it waits until no worker runs them. */
  async close(): Promise<void> {
    if (this.#outputs) await this.#outputs.return?.();
    if (this.#serialized) {
      Atomics.store(this.#serialized.cancelled, 0, 1);
      await Promise.allSettled(this.#queue.map(async ({ call }) => (await call)?.stop()));
      forget(this.#serialized);
    }
    if (this.#early) await this.#early.stop();
    for (const driver of this.#drivers) driver.close();
    if (this.#pieces.return) await this.#pieces.return();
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
  for await (const segment of pipeline) {
    const scheduler = new Scheduler(segment, sink, mayStopEarly);
    try {
      while (!scheduler.isDone) {
        const part = await scheduler.next();
        if (part !== undefined) yield part;
      }
    } finally {
      await scheduler.close();
    }
  }
}
