/** The kernels of `kernels/`, each instance with a memory of its own. Their arguments are byte offsets in it. */
import { SHARED_WASM, WASM } from "./generated.ts";

export type ComparisonKernel = "compareInt32s" | "compareInt64s" | "compareUint64s" | "compareDoubles";

export type ArithmeticKernel = "add" | "subtract" | "multiply" | "divide" | "quotient" | "remainder";

export type PairKernel = ComparisonKernel | ArithmeticKernel;

type OnPairs = (a: number, b: number, out: number, count: number, option: number) => void;

export interface Kernels extends Record<PairKernel, OnPairs> {
  closeRows(open: number, values: number, validity: number, count: number, decisive: number, nullStays: number): number;
  findAnchored(
    offsets: number,
    data: number,
    out: number,
    count: number,
    part: number,
    size: number,
    anchor: number,
    found: number,
  ): void;
  splitCsv(text: number, length: number, delimiter: number, width: number, fields: number, totals: number): number;
  passPlainCells(text: number, fields: number, step: number, count: number, allowed: number, totals: number): number;
  rankRun(metric: number, query: number, first: number, dimension: number, count: number, ranks: number): void;
  rankRows(
    metric: number,
    query: number,
    vectors: number,
    dimension: number,
    rows: number,
    count: number,
    ranks: number,
  ): void;
  sketchRun(vectors: number, dimension: number, count: number, sketches: number): void;
  sketchQuery(query: number, dimension: number, sketch: number): void;
  screenRows(
    metric: number,
    query: number,
    querySketch: number,
    vectors: number,
    sketches: number,
    dimension: number,
    rows: number,
    first: number,
    count: number,
    bound: number,
    ranks: number,
  ): number;
  assign(
    points: number,
    count: number,
    dimension: number,
    centroids: number,
    panels: number,
    nearest: number,
    work: number,
  ): void;
}

export interface Memory {
  readonly buffer: ArrayBuffer;
}

/** Node has this global, but its types come only with the browser's. */
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Memory: new (pages: { initial: number; maximum: number; shared: boolean }) => Memory;
  Instance: new (module: object, imports: object) => { readonly exports: Kernels };
};

/** A module says whether its memory is shared, so there is one for each kind. */
const modules = new Map<string, object>();

const PAGE = 65_536;

/** The memory never grows, so views of it last. It is freed when it is collected. */
export function newMemory(bytes: number, shared: boolean): Memory {
  const pages = Math.ceil(bytes / PAGE);
  return new WebAssembly.Memory({ initial: pages, maximum: pages, shared });
}

export function kernelsOn(memory: Memory): Kernels {
  const code = memory.buffer instanceof SharedArrayBuffer ? SHARED_WASM : WASM;
  const module = modules.get(code) ?? new WebAssembly.Module(Buffer.from(code, "base64"));
  modules.set(code, module);
  return new WebAssembly.Instance(module, { env: { memory } }).exports;
}

export function instantiate(bytes: number): { readonly buffer: ArrayBuffer; readonly kernels: Kernels } {
  const memory = newMemory(bytes, false);
  return { buffer: memory.buffer, kernels: kernelsOn(memory) };
}
