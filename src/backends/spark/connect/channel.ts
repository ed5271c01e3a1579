/** The gRPC channel to a Spark Connect server, and single calls on it. */
import { Client, credentials, Metadata } from "@grpc/grpc-js";
import type { Address } from "./address.ts";
import { type Method, methodCodec, type Response } from "./protocol.ts";

/** Spark's own limit on a message. From 4.1 it sends a large batch in chunks, and before that whole. */
const MAX_MESSAGE_BYTES = 2 ** 27;

export class Channel {
  readonly #address: Address;
  readonly #grpc: Client;

  constructor(address: Address) {
    const { target, isSecure, channel } = address;
    this.#address = address;
    this.#grpc = new Client(`dns:${target}`, isSecure ? credentials.createSsl() : credentials.createInsecure(), {
      "grpc.max_receive_message_length": MAX_MESSAGE_BYTES + 2 ** 20,
      "grpc.initial_reconnect_backoff_ms": 100,
      "grpc.max_reconnect_backoff_ms": 1000,
      "grpc.use_local_subchannel_pool": 1,
      "grpc.primary_user_agent": "rowless",
      ...channel,
    });
  }

  #withUser(request: object): object {
    return { ...request, userContext: { userId: this.#address.user }, clientType: this.#address.userAgent };
  }

  #headers(): Metadata {
    const { headers, token } = this.#address;
    const metadata = new Metadata();
    for (const [name, value] of headers) metadata.set(name, value);
    if (token !== undefined) metadata.set("authorization", `Bearer ${token}`);
    return metadata;
  }

  unary(method: Method, request: object, milliseconds: number, signal?: AbortSignal): Promise<Response> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const cancel = (): void => call.cancel();
      const options = { deadline: Date.now() + milliseconds };
      const call = this.#grpc.makeUnaryRequest(
        ...methodCodec(method),
        this.#withUser(request),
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

  /** Streams the responses of one call, as the caller reads them. */
  async *stream(method: Method, request: object, signal: AbortSignal): AsyncGenerator<Response> {
    signal.throwIfAborted();
    const call = this.#grpc.makeServerStreamRequest(...methodCodec(method), this.#withUser(request), this.#headers());
    const cancel = (): void => call.cancel();
    // A call that is cancelled fails, also when nobody is reading it.
    call.on("error", () => {});
    signal.addEventListener("abort", cancel);
    try {
      for await (const response of call) {
        signal.throwIfAborted();
        yield response;
      }
    } finally {
      signal.removeEventListener("abort", cancel);
      cancel();
    }
  }

  close(): void {
    this.#grpc.close();
  }
}
