/** Reattachable execution: the server keeps responses until they are released, so a broken stream can be taken up again. */

import { RowlessError } from "../../../common/errors.ts";
import type { Channel } from "./channel.ts";
import type { Response } from "./protocol.ts";
import { Backoff, hasClass, isTransient } from "./retries.ts";

const OPTIONS = [
  { reattachOptions: { reattachable: true } },
  { resultChunkingOptions: { allowArrowBatchChunking: true, preferredArrowChunkSize: 2 ** 22 } },
];

/** Spark ends a stream every two minutes. One that ends with nothing in less than this is taken for broken. */
const SHORT_STREAM_MS = 1000;

/** The fields that name one operation in every request about it. */
export interface Operation {
  readonly sessionId: string;
  readonly clientObservedServerSideSessionId: string | undefined;
  readonly operationId: string;
}

/** Yields each response once and in order. The plan is sent again only if the server never received it. */
export async function* responsesOf(
  channel: Channel,
  operation: Operation,
  plan: object,
  timeoutMs: number,
  signal: AbortSignal,
): AsyncGenerator<Response> {
  const backoff = new Backoff(timeoutMs);
  let lastResponseId: string | undefined;
  let [isSent, hasAnswered, isReleasing] = [false, false, false];
  async function release(responseId: string): Promise<void> {
    isReleasing = true;
    await Promise.allSettled([
      channel.unary("ReleaseExecute", { ...operation, releaseUntil: { responseId } }, timeoutMs),
    ]);
    isReleasing = false;
  }
  for (;;) {
    const responses = isSent
      ? channel.stream("ReattachExecute", { ...operation, lastResponseId }, signal)
      : channel.stream("ExecutePlan", { ...operation, plan, requestOptions: OPTIONS }, signal);
    const [started, before] = [performance.now(), lastResponseId];
    isSent = true;
    let fault: unknown;
    try {
      for await (const response of responses) {
        hasAnswered = true;
        lastResponseId = response.responseId;
        backoff.succeeded();
        yield response;
        if (response.resultComplete) return;
        if (lastResponseId && !isReleasing) void release(lastResponseId);
      }
      if (lastResponseId !== before || performance.now() - started > SHORT_STREAM_MS) backoff.succeeded();
      else fault = new RowlessError("engine", "Spark keeps ending a result that is not complete");
    } catch (error) {
      signal.throwIfAborted();
      fault = error;
      if (!hasAnswered && hasClass(error, "INVALID_HANDLE.OPERATION_NOT_FOUND")) isSent = false;
      else if (!isTransient(error) && !hasClass(error, "INVALID_HANDLE.OPERATION_ALREADY_EXISTS")) throw error;
      // A long query may send nothing for longer than the retry timeout, and a proxy may then close its stream as idle.
      if (performance.now() - started > timeoutMs) backoff.succeeded();
    }
    if (fault) await backoff.after(fault, signal);
  }
}
