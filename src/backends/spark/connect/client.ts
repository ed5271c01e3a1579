/** One session on a Spark Connect server. */

import { randomUUID } from "node:crypto";
import { type ServiceError, status } from "@grpc/grpc-js";
import { RowlessError, stopIfAborted } from "../../../common/errors.ts";
import { clip, printable } from "../../../common/source.ts";
import type { Address } from "./address.ts";
import { Channel } from "./channel.ts";
import { errorOfStatus } from "./errors.ts";
import { errorIdIn, type Method, type Response } from "./protocol.ts";
import { type Operation, responsesOf } from "./reattach.ts";
import { hasClass, isServiceError, isTransient, withRetries } from "./retries.ts";

/** A server that takes longer than this to answer a trivial call is considered dead. */
const RESPONSE_TIMEOUT_MS = 20_000;
/** How long a call that only cleans up may take. */
const CLEANUP_TIMEOUT_MS = 3000;
/** The interval between heartbeat calls. gRPC's own pings cannot be used: Spark allows one in five minutes. */
const HEARTBEAT_MS = 5000;

/** How long to retry a server that has never answered. It is short, because the address is probably mistyped. */
const FIRST_CONTACT_MS = 500;

const PADDING = /^No connection established. Last error: (Error: )?|\.? Resolution note:.*/gs;

interface Session {
  readonly id: string;
  /** The server's own id for the session, which changes if it loses the session and with it the settings. */
  readonly serverId?: string | undefined;
}

export class SparkClient {
  readonly #address: Address;
  readonly #settings: Readonly<Record<string, string>>;
  readonly #channel: Channel;
  #session: Session = { id: randomUUID() };
  #hasAnswered = false;

  constructor(address: Address, settings: Readonly<Record<string, string>>) {
    this.#address = address;
    this.#settings = settings;
    this.#channel = new Channel(address);
  }

  /** Must be called before each statement. Starts a new session if the server has ended an idle one. */
  async configure(signal?: AbortSignal): Promise<void> {
    const pairs = Object.entries(this.#settings).map(([key, value]) => ({ key, value }));
    const set = async (): Promise<void> => {
      const { id } = this.#session;
      const { serverSideSessionId } = await this.#withRetries(
        "Config",
        { operation: { set: { pairs } } },
        RESPONSE_TIMEOUT_MS,
        signal,
      );
      this.#hasAnswered = true;
      if (this.#session.id === id) this.#session = { id, serverId: serverSideSessionId };
    };
    const { id } = this.#session;
    await set()
      .catch((error) => {
        if (!hasClass(error, "SESSION_CLOSED")) throw error;
        // Of calls that overlap, only the first makes a new session.
        if (this.#session.id === id) this.#session = { id: randomUUID() };
        return set();
      })
      .catch((error) => this.#fail(error, signal));
  }

  async analyze(request: object, signal?: AbortSignal): Promise<Response> {
    const watch = this.#watch(signal);
    const session = this.#session;
    try {
      return fromSession(
        await this.#withRetries("AnalyzePlan", request, Number.POSITIVE_INFINITY, watch.signal),
        session,
      );
    } catch (error) {
      return await this.#fail(watch.fault() ?? error, signal);
    } finally {
      watch.end();
    }
  }

  /** Streams a plan's responses. Leaving the loop early, or losing the server, cancels the work on the server. */
  async *execute(plan: object, signal?: AbortSignal): AsyncGenerator<Response> {
    stopIfAborted(signal);
    const session = this.#session;
    const operation = {
      sessionId: session.id,
      clientObservedServerSideSessionId: session.serverId,
      operationId: randomUUID(),
    };
    const watch = this.#watch(signal);
    let [isOver, isLost] = [false, false];
    try {
      for await (const response of responsesOf(this.#channel, operation, plan, this.#timeoutMs(), watch.signal))
        yield fromSession(response, session);
      isOver = true;
    } catch (error) {
      isLost = watch.fault() !== undefined || isTransient(error);
      await this.#fail(watch.fault() ?? error, signal);
    } finally {
      watch.end();
      if (!isOver) await this.#interrupt(operation, isLost);
      this.#channel.unary("ReleaseExecute", { ...operation, releaseAll: {} }, CLEANUP_TIMEOUT_MS).catch(() => {});
    }
  }

  /** A connection that was lost may still look open, so another is made. */
  async #interrupt(operation: Operation, isLost: boolean): Promise<void> {
    const channel = isLost ? new Channel(this.#address) : this.#channel;
    const request = { ...operation, interruptType: "INTERRUPT_TYPE_OPERATION_ID" };
    await Promise.allSettled([
      withRetries(() => channel.unary("Interrupt", request, CLEANUP_TIMEOUT_MS), CLEANUP_TIMEOUT_MS),
    ]);
    if (isLost) channel.close();
  }

  /** Frees all that the session holds on the server. It never throws: the server ends an idle session by itself. */
  async close(): Promise<void> {
    if (this.#hasAnswered) await Promise.allSettled([this.#unary("ReleaseSession", {}, CLEANUP_TIMEOUT_MS)]);
    this.#channel.close();
  }

  #timeoutMs(): number {
    return this.#hasAnswered ? RESPONSE_TIMEOUT_MS : FIRST_CONTACT_MS;
  }

  /** A signal that also fires when the server stops answering. */
  #watch(outer: AbortSignal | undefined): { signal: AbortSignal; fault(): unknown; end(): void } {
    const controller = new AbortController();
    const stop = (): void => controller.abort();
    let fault: unknown;
    const beat = (): Promise<unknown> =>
      this.#unary("AnalyzePlan", { sparkVersion: {} }, RESPONSE_TIMEOUT_MS).catch((error: ServiceError) => {
        if (error.code !== status.DEADLINE_EXCEEDED) return;
        fault = error;
        stop();
      });
    const timer = setInterval(beat, HEARTBEAT_MS).unref();
    outer?.addEventListener("abort", stop);
    if (outer?.aborted) stop();
    const end = (): void => {
      clearInterval(timer);
      outer?.removeEventListener("abort", stop);
    };
    return { signal: controller.signal, fault: () => fault, end };
  }

  #unary(method: Method, request: object, milliseconds: number, signal?: AbortSignal): Promise<Response> {
    return this.#channel.unary(method, { ...request, sessionId: this.#session.id }, milliseconds, signal);
  }

  #withRetries(method: Method, request: object, milliseconds: number, signal?: AbortSignal): Promise<Response> {
    return withRetries(() => this.#unary(method, request, milliseconds, signal), this.#timeoutMs(), signal);
  }

  /** The error has no `cause`, since gRPC's may hold the headers. */
  async #fail(error: unknown, signal: AbortSignal | undefined): Promise<never> {
    stopIfAborted(signal);
    if (!isServiceError(error)) throw error;
    const { target, token, isSecure } = this.#address;
    const hidden = (text: string): string => (token ? text.replaceAll(token, "…") : text);
    const fail = (fault: string, hint?: string): never => {
      throw new RowlessError("engine", printable(`Spark at ${target} ${fault}`), { hint });
    };
    const reason = clip(hidden(error.details.replace(PADDING, "").trim()), 200);
    const [details] = error.metadata.get("grpc-status-details-bin");
    if (details) throw errorOfStatus((await this.#chainOf(details as Buffer, error.details)).map(hidden));
    switch (error.code) {
      case status.DEADLINE_EXCEEDED:
        return fail(`gave no answer in ${RESPONSE_TIMEOUT_MS / 1000} seconds`);
      case status.UNAUTHENTICATED:
      case status.PERMISSION_DENIED:
        return fail(`refused the credentials: ${reason}`, "give a token: sc://host:port/;token=TOKEN");
      case status.UNAVAILABLE:
        return fail(
          `cannot be reached, or has gone: ${reason}`,
          `is a Spark Connect server listening there, ${isSecure ? "with" : "without"} TLS?`,
        );
      default:
        return fail(`failed: ${reason}`);
    }
  }

  /** A status holds only the outermost message, and that cut short. A failed write hides its reason in a cause. */
  async #chainOf(details: Buffer, outermost: string): Promise<string[]> {
    try {
      const { errors = [] } = await this.#unary(
        "FetchErrorDetails",
        { errorId: errorIdIn(details) },
        RESPONSE_TIMEOUT_MS,
      );
      return [outermost, ...errors.map(({ message = "" }) => message)];
    } catch {
      return [outermost];
    }
  }
}

/** A server that has started the session afresh has lost its settings, and could give other answers. */
function fromSession(response: Response, { serverId }: Session): Response {
  const { serverSideSessionId = serverId } = response;
  if (serverId === undefined || serverSideSessionId === serverId) return response;
  throw new RowlessError("engine", "Spark has lost the session in which the statement started", {
    hint: "run it again",
  });
}
