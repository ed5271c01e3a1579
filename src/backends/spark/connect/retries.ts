/** Which failures of a call are worth another try, and how long to wait for it. */
import { setTimeout } from "node:timers/promises";
import { type ServiceError, status } from "@grpc/grpc-js";

export const isServiceError = (error: unknown): error is ServiceError => error instanceof Error && "details" in error;

/** Whether Spark failed with an error of this class. */
export const hasClass = (error: unknown, errorClass: string): boolean =>
  isServiceError(error) && error.details.includes(errorClass);

/** gRPC reports a stream that a proxy resets as an internal error, or as cancelled. */
export const isTransient = (error: unknown): boolean =>
  isServiceError(error) &&
  (error.code === status.UNAVAILABLE ||
    hasClass(error, "INVALID_CURSOR.DISCONNECTED") ||
    /^(Received RST_STREAM|Call cancelled$)/.test(error.details));

/** Spark's own clients start with this wait, and multiply it by four. */
const FIRST_WAIT_MS = 50;
const LONGEST_WAIT_MS = 2000;

/** The waits between the tries of one call. */
export class Backoff {
  readonly #timeoutMs: number;
  #wait = FIRST_WAIT_MS;
  #firstFailure: number | undefined;

  /** Retries stop after this many milliseconds of failures. */
  constructor(timeoutMs: number) {
    this.#timeoutMs = timeoutMs;
  }

  succeeded(): void {
    this.#wait = FIRST_WAIT_MS;
    this.#firstFailure = undefined;
  }

  /** Throws `error` if it is time to give up. */
  async after(error: unknown, signal: AbortSignal | undefined): Promise<void> {
    this.#firstFailure ??= performance.now();
    if (performance.now() + this.#wait - this.#firstFailure > this.#timeoutMs) throw error;
    await setTimeout(this.#wait * (0.75 + Math.random() / 4), undefined, { signal });
    this.#wait = Math.min(4 * this.#wait, LONGEST_WAIT_MS);
  }
}

export async function withRetries<T>(call: () => Promise<T>, timeoutMs: number, signal?: AbortSignal): Promise<T> {
  for (const backoff = new Backoff(timeoutMs); ; ) {
    try {
      return await call();
    } catch (error) {
      if (!isTransient(error)) throw error;
      await backoff.after(error, signal);
    }
  }
}
