/** Overlapping writes land: those of one session take turns on each table, and one that loses to another process runs again. */
import { setTimeout as sleep } from "node:timers/promises";
import { stopIfAborted } from "../common/errors.ts";
import { StaleRead } from "../storage/table.ts";

const MAX_ATTEMPTS = 20;
const MAX_BACKOFF_MS = 500;

/** Settles with `earlier`, or as soon as the signal aborts. */
function untilAborted(earlier: Promise<unknown>, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => {
      signal?.removeEventListener("abort", finish);
      resolve();
    };
    signal?.addEventListener("abort", finish);
    void earlier.then(finish);
  });
}

/** An attempt that fails so has committed nothing, and the next reads the table anew. */
async function withRetries<Result>(write: () => Promise<Result>, signal: AbortSignal | undefined): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    stopIfAborted(signal);
    const start = performance.now();
    try {
      return await write();
    } catch (error) {
      if (!(error instanceof StaleRead) || attempt === MAX_ATTEMPTS) throw error;
    }
    // A random wait, which grows with the write's own length, keeps rivals from starting together again.
    await sleep(Math.random() * Math.min(MAX_BACKOFF_MS, attempt * (performance.now() - start)));
  }
}

export class WriteQueue {
  /** By a table's location, or by the table itself if it is in memory. None of them rejects. */
  readonly #last = new Map<string | object, Promise<unknown>>();

  async run<Result>(
    table: string | object,
    write: () => Promise<Result>,
    signal: AbortSignal | undefined,
  ): Promise<Result> {
    const earlier = this.#last.get(table);
    const result = earlier
      ? untilAborted(earlier, signal).then(() => withRetries(write, signal))
      : withRetries(write, signal);
    const last = Promise.allSettled([earlier, result]).then(() => {
      if (this.#last.get(table) === last) this.#last.delete(table);
    });
    this.#last.set(table, last);
    return result;
  }
}
