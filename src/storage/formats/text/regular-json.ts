/**
 * Regular JSON lines, read as bytes: each line is one object, whose keys have been met before. No object is made of a
 * line, and only the wanted keys' values are parsed. Whatever is irregular or wrong is left to the general parser.
 */

import type { ColumnVector } from "../../../columnar/vector.ts";
import { jsonKindsKernels } from "../../../columnar/wasm/generated/json-kinds.ts";
import { jsonLinesKernels } from "../../../columnar/wasm/generated/json-lines.ts";
import type { DataType, Value } from "../../../expr/types.ts";
import { exactNumber, parseJson } from "./json-values.ts";
import type { Shape } from "./shapes.ts";
import {
  FIELDS_AT,
  KEYS_AT,
  MAX_BYTES,
  MAX_FIELDS,
  onWorkspace,
  putInWorkspace,
  ROWS_AT,
  SplitText,
  TEXT_AT,
  TOTALS_AT,
  VALUES_AT,
  workspaceView,
} from "./split-text.ts";

const [LF, MINUS, NINE] = Buffer.from("\n-9");

/** Writes where each key starts, and then the keys as JSON spells them. It returns whether they fit. */
function putKeys(keys: readonly string[]): boolean {
  const spelt = keys.map((key) => JSON.stringify(key));
  const bounds = new Int32Array(keys.length + 1);
  bounds[0] = KEYS_AT + bounds.byteLength;
  for (const [i, key] of spelt.entries()) bounds[i + 1] = bounds[i] + Buffer.byteLength(key);
  if (bounds[keys.length] > KEYS_AT + MAX_BYTES) return false;
  putInWorkspace(KEYS_AT, bounds);
  putInWorkspace(bounds[0], Buffer.from(spelt.join("")));
  return true;
}

/** The whole lines at the start of some bytes. It is valid only until the next text is split. */
export class RegularObjects {
  readonly rows: number;
  readonly bytes: number;
  readonly lines: number;
  readonly #text: Buffer;
  readonly #keys: readonly string[];
  readonly #split: SplitText;

  private constructor(text: Buffer, keys: readonly string[], rows: number) {
    [this.rows, this.lines, this.bytes] = [rows, rows, text.length];
    this.#text = text;
    this.#keys = keys;
    this.#split = new SplitText(rows, keys.length);
  }

  /** Undefined if the lines are not regular, or if there is none. */
  static of(bytes: Buffer, keys: readonly string[]): RegularObjects | undefined {
    const text = bytes.subarray(0, bytes.lastIndexOf(LF) + 1);
    // To assign to `__proto__` makes no key.
    if (text.length > MAX_BYTES || keys.length === 0 || keys.includes("__proto__") || !putKeys(keys)) return undefined;
    putInWorkspace(TEXT_AT, text);
    const maxRows = Math.floor(MAX_FIELDS / keys.length);
    const { splitJsonLines } = onWorkspace(jsonLinesKernels);
    const rows = splitJsonLines(TEXT_AT, text.length, KEYS_AT, keys.length, FIELDS_AT, maxRows);
    return rows > 0 ? new RegularObjects(text, keys, rows) : undefined;
  }

  /** Adds the lines to a shape that has their keys. It returns false, with nothing added, if a nested value is not JSON. */
  observe(shape: Shape, path: string, firstLine: number): boolean {
    const { countPlainValues } = onWorkspace(jsonKindsKernels);
    // Of each line, the values that could tell something new.
    const records = new Array<Record<string, unknown> | undefined>(this.rows);
    const counts: Int32Array[] = [];
    for (const [column, key] of this.#keys.entries()) {
      const place = this.#split.columnAt(column);
      const left = countPlainValues(TEXT_AT, ...place, +shape.hasPlainText(key), VALUES_AT, ROWS_AT, TOTALS_AT);
      counts.push(workspaceView(Int32Array, TOTALS_AT, 6).slice());
      try {
        for (const row of workspaceView(Int32Array, ROWS_AT, left)) {
          const record = records[row] ?? {};
          record[key] = this.#valueAt(2 * (row * this.#keys.length + column));
          records[row] = record;
        }
      } catch {
        return false;
      }
    }
    let others = this.rows;
    for (let row = 0; row < records.length; row++) {
      if (records[row] === undefined) continue;
      shape.add(records[row], { path, line: firstLine + row });
      others--;
    }
    shape.addMore({ others });
    for (const [i, [integers, fractions, booleans, texts, times, quotedNumbers]] of counts.entries())
      shape.addMore(
        { numbers: integers + fractions, quotedNumbers, times, others: booleans + texts + times },
        this.#keys[i],
      );
    return true;
  }

  /** `convert` is given each value that is not plainly of the type. */
  vector(key: string, type: DataType, convert: (value: unknown) => Value): ColumnVector {
    const valueAt = (at: number): Value => convert(this.#valueAt(at));
    return this.#split.vector(this.#keys.indexOf(key), type, { isJson: true, valueAt });
  }

  #valueAt(at: number): unknown {
    const { fields } = this.#split;
    const start = Math.max(fields[at], ~fields[at]);
    const token = this.#text.toString("utf8", start, fields[at + 1]);
    const first = this.#text[start];
    return first < MINUS ? JSON.parse(token) : first <= NINE ? exactNumber(token) : parseJson(token);
  }
}
