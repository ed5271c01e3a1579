/** The threads that encode large row groups, while the main one prepares the next. */
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { type Wasm, wasmPath } from "./wasm.ts";

/** An Arrow IPC stream, and the columns of it that get a dictionary. */
export interface Task {
  readonly stream: Uint8Array;
  readonly rows: number;
  readonly repeating: readonly string[];
}

/** A thread is given this function's source, so it may use nothing from outside itself. */
export function encodeWith(wasm: Wasm, { stream, rows, repeating }: Task): Uint8Array {
  const table = wasm.Table.fromIPCStream(stream);
  let properties = new wasm.WriterPropertiesBuilder()
    .setCompression(wasm.Compression.SNAPPY)
    .setStatisticsEnabled(wasm.EnabledStatistics.Chunk)
    .setMaxRowGroupSize(Math.max(rows, 1))
    .setDictionaryEnabled(false);
  for (const name of repeating) properties = properties.setColumnDictionaryEnabled(name, true);
  return wasm.writeParquet(table, properties.build());
}

const PROGRAM = `
  const { parentPort, workerData } = require("node:worker_threads");
  const wasm = require(workerData);
  parentPort.on("message", (task) => {
    const bytes = (${encodeWith})(wasm, task);
    parentPort.postMessage(bytes, [bytes.buffer]);
  });`;

export const THREADS = Math.min(4, availableParallelism());

/** A thread's heap never shrinks, so one that has been idle for this long is ended. */
const IDLE_MS = 5000;

class Encoder {
  readonly waiting: { resolve(bytes: Uint8Array): void; reject(error: unknown): void }[] = [];
  readonly #worker = new Worker(PROGRAM, { eval: true, workerData: wasmPath(), execArgv: [] });
  #idle: NodeJS.Timeout | undefined;

  constructor() {
    this.#worker.on("error", (error) => this.#end(error));
    this.#worker.on("message", (bytes: Uint8Array) => {
      this.waiting.shift()?.resolve(bytes);
      if (this.waiting.length > 0) return;
      this.#worker.unref();
      this.#idle = setTimeout(() => this.#end(), IDLE_MS).unref();
    });
  }

  encode(task: Task): Promise<Uint8Array> {
    clearTimeout(this.#idle);
    this.#worker.ref();
    this.#worker.postMessage(task, [task.stream.buffer as ArrayBuffer]);
    return new Promise((resolve, reject) => this.waiting.push({ resolve, reject }));
  }

  #end(error?: unknown): void {
    encoders.delete(this);
    for (const { reject } of this.waiting.splice(0)) reject(error);
    void this.#worker.terminate();
  }
}

const encoders = new Set<Encoder>();

/** It takes the task's stream away from the caller. */
export function encodeOnThread(task: Task): Promise<Uint8Array> {
  let [encoder] = [...encoders].sort((a, b) => a.waiting.length - b.waiting.length);
  if (!encoder || (encoder.waiting.length > 0 && encoders.size < THREADS)) {
    encoder = new Encoder();
    encoders.add(encoder);
  }
  return encoder.encode(task);
}
