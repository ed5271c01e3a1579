/** Starting later row groups while an earlier one is consumed, so that fetching and decompressing overlap with the rest. */

import type { Batch } from "../../columnar/vector.ts";
import { sizeOfBatch } from "../../columnar/vector.ts";

/** The most streams that are started before their turn, and the output that each may then hold. */
const MAX_STREAMS_AHEAD = 3;
const MAX_BYTES_AHEAD = 2 ** 23;

class StartedStream {
  readonly #source: AsyncIterator<Batch>;
  readonly #ready: Batch[] = [];
  /** Settles once nothing is being read ahead. It holds any failure until the batches before that have been given. */
  readonly #filled: Promise<{ readonly error: unknown } | undefined>;
  #isAhead = true;

  constructor(source: AsyncIterable<Batch>) {
    this.#source = source[Symbol.asyncIterator]();
    this.#filled = this.#fill().then(
      () => undefined,
      (error: unknown) => ({ error }),
    );
  }

  async #fill(): Promise<void> {
    for (let bytes = 0; this.#isAhead && bytes < MAX_BYTES_AHEAD; ) {
      const next = await this.#source.next();
      if (next.done) return;
      this.#ready.push(next.value);
      bytes += sizeOfBatch(next.value) + next.value.length;
    }
  }

  async *batches(): AsyncGenerator<Batch> {
    this.#isAhead = false;
    const failure = await this.#filled;
    yield* this.#ready.splice(0);
    if (failure) throw failure.error;
    yield* { [Symbol.asyncIterator]: () => this.#source };
  }

  async stop(): Promise<void> {
    this.#isAhead = false;
    await this.#filled;
  }
}

export interface GroupStream {
  readonly batches: AsyncIterable<Batch>;
  /** Whether it waits for a file or for other threads, and so gains from an early start. */
  readonly waits: boolean;
}

/**
 * The batches of each stream in turn, with each failure in its own place. One more stream is started early for each that
 * is read to its end, so a `LIMIT` that the first one meets starts no other.
 */
export async function* withReadAhead(streams: AsyncIterable<GroupStream>): AsyncGenerator<Batch> {
  const started: StartedStream[] = [];
  async function* drain(kept: number): AsyncGenerator<Batch> {
    while (started.length > kept) yield* (started.shift() as StartedStream).batches();
  }
  const source = streams[Symbol.asyncIterator]();
  try {
    for (let count = 0; ; count++) {
      const next = await source.next().catch((error: unknown) => ({ error }));
      if ("error" in next || next.done || !next.value.waits) yield* drain(0);
      if ("error" in next) throw next.error;
      if (next.done) return;
      if (next.value.waits) started.push(new StartedStream(next.value.batches));
      else yield* next.value.batches;
      yield* drain(Math.min(MAX_STREAMS_AHEAD, count));
    }
  } finally {
    for (const stream of started) await stream.stop();
  }
}
