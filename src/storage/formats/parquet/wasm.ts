/**
 * parquet-wasm, through its synchronous calls alone. Damaged bytes can make it panic: such a call then throws, where
 * `ParquetFile` and the streams would end the process from a microtask that nobody can catch.
 */
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { compileFunction } from "node:vm";
import type * as ParquetWasm from "parquet-wasm/node";

export type Wasm = typeof ParquetWasm;

let instance: Wasm | undefined;

/** The package makes its instance as it loads, so a new instance takes a new evaluation of the package. */
function load(): Wasm {
  const filename = createRequire(import.meta.url).resolve("parquet-wasm/node");
  const module = { exports: {} };
  const scope = { module, exports: module.exports, require: createRequire(filename), __dirname: dirname(filename) };
  compileFunction(readFileSync(filename, "utf8"), Object.keys(scope), { filename })(...Object.values(scope));
  return module.exports as Wasm;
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
