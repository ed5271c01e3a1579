/** The memory in which a thread's kernels split text and read its fields. */

import { type KernelModule, newMemory } from "../../../columnar/wasm/kernels.ts";
import { powersOfTen } from "../../../columnar/wasm/powers-of-ten.ts";
import type { ByteSource } from "../../../common/byte-source.ts";
import type { ArrayType } from "../../../common/memory/region.ts";
import { copyInto } from "../../../common/memory/scratch.ts";
import type { Memory } from "../../../common/memory/webassembly.ts";

export const MAX_BYTES = 2 ** 20;
/** An object of JSON has a field for each key of the file, and so may have more fields than bytes. */
export const MAX_FIELDS = 4 * MAX_BYTES;
const PADDING_BYTES = 128;

// Each thread has one workspace, laid out as follows. Pages that are never touched cost nothing.
export const TOTALS_AT = 0;
/** Where kernels/lib/number-cells.ts looks for the powers of ten. */
const POWERS_AT = 128;
export const TEXT_AT = 2 ** 14;
export const KEYS_AT = TEXT_AT + MAX_BYTES + PADDING_BYTES;
export const FIELDS_AT = KEYS_AT + MAX_BYTES + PADDING_BYTES;
export const VALUES_AT = FIELDS_AT + 8 * MAX_FIELDS + PADDING_BYTES;
/** Row numbers, offsets or a bitmap. */
export const ROWS_AT = VALUES_AT + 8 * MAX_BYTES + PADDING_BYTES;
export const PATTERNS_AT = ROWS_AT + 4 * MAX_BYTES + PADDING_BYTES;
/** Where the kernels note which column a key of JSON last stood for. */
export const HINTS_AT = PATTERNS_AT + 2 ** 18;
/** The line on which each object of JSON starts. */
export const LINES_AT = HINTS_AT + 2 ** 16;

let memory: Memory | undefined;
const instances = new Map<unknown, unknown>();

function workspace(): Memory {
  if (!memory) {
    memory = newMemory(LINES_AT + 2 * MAX_BYTES, true);
    new Uint8Array(memory.buffer).set(powersOfTen(), POWERS_AT);
  }
  return memory;
}

export function onWorkspace<Kernels>(module: KernelModule<Kernels>): Kernels {
  if (!instances.has(module)) instances.set(module, module.on(workspace()));
  return instances.get(module) as Kernels;
}

export const workspaceView = <Values>(Type: ArrayType<Values>, address: number, length: number): Values =>
  new Type(workspace().buffer, address, length);

export function putInWorkspace(address: number, bytes: ArrayBufferView): void {
  if (bytes.buffer !== workspace().buffer) copyInto(workspaceView(Uint8Array, address, bytes.byteLength), bytes);
}

/** Puts text where the kernels take it. If it `isWhole`, its last line is ended. A zero follows. */
export function putText(text: Buffer, isWhole: boolean, newline = "\n"): void {
  putInWorkspace(TEXT_AT, text);
  workspaceView(Uint8Array, TEXT_AT + text.length, 2).set([isWhole ? newline.charCodeAt(0) : 0, 0]);
}

/**
 * Reads text of a local file straight to where the kernels take it, which spares a buffer and a copy. The bytes are valid
 * only until the next `await`. Undefined if the file cannot be read without waiting, or the text does not fit.
 */
export function readToWorkspace(file: ByteSource, start: number, length: number): Buffer | undefined {
  if (!file.readSync || length > MAX_BYTES) return undefined;
  const bytes = Buffer.from(workspace().buffer, TEXT_AT, Math.min(length, file.size - start));
  file.readSync(bytes, start);
  return bytes;
}

export function copiedOut<Values extends ArrayBufferView>(
  Type: ArrayType<Values>,
  address: number,
  length: number,
): Values {
  const copy = new Type(length);
  copyInto(copy, workspaceView(Type, address, length));
  return copy;
}
