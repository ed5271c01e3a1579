/**
 * parquet-wasm, through its synchronous calls alone. Damaged bytes can make it panic: such a call then throws, where
 * `ParquetFile` and the streams would end the process from a microtask that nobody can catch.
 */
import { createRequire } from "node:module";
import type * as ParquetWasm from "parquet-wasm/node";

export type Wasm = typeof ParquetWasm;

let instance: Wasm | undefined;

function load(): Wasm {
  const loader = createRequire(import.meta.url);
  const path = loader.resolve("parquet-wasm/node");
  // Outside the module cache, the instance is rowless's own, and can be dropped.
  const shared = loader.cache[path];
  delete loader.cache[path];
  const wasm = loader(path);
  if (shared) loader.cache[path] = shared;
  else delete loader.cache[path];
  return wasm;
}

/** No object of the module may outlive `use`. Its `into…` methods and `writeParquet` free what they are given. */
export function withWasm<T>(use: (wasm: Wasm) => T): T {
  instance ??= load();
  try {
    return use(instance);
  } catch (error) {
    // A panic unwinds nothing, so its stack and heap would be lost for good.
    if (error instanceof Error && error.name === "RuntimeError") instance = undefined;
    throw error;
  }
}
