/** One session on a Spark Connect server. */
import { randomUUID } from "node:crypto";
import { Client, credentials, Metadata, type ServiceError, status } from "@grpc/grpc-js";
import { RowlessError, stopIfAborted } from "../../../common/errors.ts";
import { clip, printable } from "../../../common/source.ts";
import type { Address } from "./address.ts";
import { errorOfStatus } from "./faults.ts";
import { codecOf, errorIdIn, type Method, type Response } from "./protocol.ts";

/** A server that takes longer to answer a trivial call is taken for dead. */
const PATIENCE_MS = 20_000;
/** How long a call that only cleans up may take. */
const BRIEF_MS = 3000;
/** gRPC's own pings would be refused: Spark allows one in five minutes. */
const HEARTBEAT_MS = 5000;

/** Spark's own limit on a message. From 4.1 it sends a large batch in chunks, and before that whole. */
const MAX_MESSAGE_BYTES = 2 ** 27;
const CHUNKING = { resultChunkingOptions: { allowArrowBatchChunking: true, preferredArrowChunkSize: 2 ** 22 } };

const PADDING = /^No connection established. Last error: (Error: )?|\.? Resolution note:.*/gs;

const isServiceError = (error: unknown): error is ServiceError => error instanceof Error && "details" in error;

export class SparkClient {
  readonly #address: Address;
  readonly #settings: Readonly<Record<string, string>>;
  readonly #grpc: Client;
  #session = randomUUID();
  /** The server's own id for the session, by which it can tell that it has lost it and with it the settings. */
  #serverSession: string | undefined;

  constructor(address: Address, settings: Readonly<Record<string, string>>) {
    this.#address = address;
    this.#settings = settings;
    this.#grpc = new Client(
      `dns:${address.target}`,
      address.isSecure ? credentials.createSsl() : credentials.createInsecure(),
      {
        "grpc.max_receive_message_length": MAX_MESSAGE_BYTES + 2 ** 20,
        "grpc.max_reconnect_backoff_ms": 1000,
        "grpc.use_local_subchannel_pool": 1,
        "grpc.primary_user_agent": "rowless",
      },
    );
  }

  /** Call it before each statement. It starts another session if the server has ended an idle one. */
  async configure(signal?: AbortSignal): Promise<void> {
    const pairs = Object.entries(this.#settings).map(([key, value]) => ({ key, value }));
    const set = (): Promise<Response> => this.#unary("Config", { operation: { set: { pairs } } }, PATIENCE_MS, signal);
    const { serverSideSessionId } = await set()
      .catch((error) => {
        if (!isServiceError(error) || !error.details.includes("SESSION_CLOSED")) throw error;
        this.#session = randomUUID();
        return set();
      })
      .catch((error) => this.#fail(error, signal));
    this.#serverSession = serverSideSessionId;
  }

  async analyze(request: object, signal?: AbortSignal): Promise<Response> {
    const watch = this.#watch(signal);
    try {
      return await this.#unary("AnalyzePlan", request, Number.POSITIVE_INFINITY, watch.signal);
    } catch (error) {
      return await this.#fail(watch.fault() ?? error, signal);
    } finally {
      watch.end();
    }
  }

  /** The responses come as they are read, and leaving early stops the work on the server. */
  async *execute(plan: object, signal?: AbortSignal): AsyncGenerator<Response> {
    stopIfAborted(signal);
    const operationId = randomUUID();
    const watch = this.#watch(signal);
    const request = {
      plan,
      operationId,
      requestOptions: [CHUNKING],
      clientObservedServerSideSessionId: this.#serverSession,
    };
    const call = this.#grpc.makeServerStreamRequest(
      ...codecOf("ExecutePlan"),
      this.#inSession(request),
      this.#headers(),
    );
    // A call that is cancelled fails, also when nobody is reading it.
    call.on("error", () => {});
    watch.signal.addEventListener("abort", () => call.cancel());
    let isOver = false;
    try {
      for await (const response of call) {
        watch.signal.throwIfAborted();
        yield response;
      }
      isOver = true;
    } catch (error) {
      isOver = !signal?.aborted;
      await this.#fail(watch.fault() ?? error, signal);
    } finally {
      watch.end();
      if (!isOver) {
        const interrupt = { interruptType: "INTERRUPT_TYPE_OPERATION_ID", operationId };
        await Promise.allSettled([this.#unary("Interrupt", interrupt, BRIEF_MS)]);
        call.cancel();
      }
    }
  }

  /** Frees all that the session holds on the server. It never throws: the server ends an idle session by itself. */
  async close(): Promise<void> {
    if (this.#serverSession !== undefined) await Promise.allSettled([this.#unary("ReleaseSession", {}, BRIEF_MS)]);
    this.#grpc.close();
  }

  /** A signal that also fires when the server stops answering. */
  #watch(outer: AbortSignal | undefined): { signal: AbortSignal; fault(): unknown; end(): void } {
    const controller = new AbortController();
    const stop = (): void => controller.abort();
    let fault: unknown;
    const beat = (): Promise<unknown> =>
      this.#unary("AnalyzePlan", { sparkVersion: {} }, PATIENCE_MS).catch((error: ServiceError) => {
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

  #inSession(request: object): object {
    return { ...request, sessionId: this.#session, userContext: { userId: this.#address.user } };
  }

  #headers(): Metadata {
    const { headers, token } = this.#address;
    const metadata = new Metadata();
    for (const [name, value] of headers) metadata.set(name, value);
    if (token !== undefined) metadata.set("authorization", `Bearer ${token}`);
    return metadata;
  }

  #unary(method: Method, request: object, milliseconds: number, signal?: AbortSignal): Promise<Response> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const cancel = (): void => call.cancel();
      const options = { deadline: Date.now() + milliseconds };
      const call = this.#grpc.makeUnaryRequest(
        ...codecOf(method),
        this.#inSession(request),
        this.#headers(),
        options,
        (error, response) => {
          signal?.removeEventListener("abort", cancel);
          if (response) resolve(response);
          else reject(error);
        },
      );
      signal?.addEventListener("abort", cancel);
    });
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
        return fail(`gave no answer in ${PATIENCE_MS / 1000} seconds`);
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
      const { errors = [] } = await this.#unary("FetchErrorDetails", { errorId: errorIdIn(details) }, PATIENCE_MS);
      return [outermost, ...errors.map(({ message = "" }) => message)];
    } catch {
      return [outermost];
    }
  }
}
