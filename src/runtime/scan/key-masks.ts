/** The keys that a join holds, as a test of the rows of a scan on its other side. */

import type { Frame } from "../../columnar/frame.ts";
import { allRows, gather } from "../../columnar/gather.ts";
import { isValid } from "../../columnar/validity.ts";
import { type ColumnVector, type FixedVector, type Selection, wordsOf } from "../../columnar/vector.ts";
import { compare, type Expr, literal } from "../../expr/expr.ts";
import { columnsIn } from "../../expr/tree.ts";
import type { Scan } from "../../plan/operators.ts";
import type { Execution, KeyMask } from "../execution.ts";
import { compileVector } from "../expr/index.ts";
import { presentRows } from "../hash/table.ts";
import { Members } from "../value-set.ts";
import { fieldOf } from "./reader.ts";
import type { Stage } from "./stages.ts";

const MAX_BITS = 2 ** 27;
const WORD = 2 ** 32;

/** Exact below 2^53. Any other is far from every range of bits. */
function numbersOf({ values, type, length }: FixedVector): Int32Array | Float64Array {
  if (type.kind !== "bigint") return values as Int32Array;
  const words = wordsOf(values);
  const numbers = new Float64Array(length);
  for (let i = 0; i < length; i++) numbers[i] = words[2 * i + 1] * WORD + (words[2 * i] >>> 0);
  return numbers;
}

export function keyMaskOf(operand: Expr, blocks: boolean, given: readonly ColumnVector[]): KeyMask {
  const keys = given.map((vector) => gather(vector, presentRows(vector.validity, vector.length)));
  if (!["int", "bigint", "date"].includes(operand.type.kind)) return { operand, blocks, keys };
  const lists = keys.map((vector) => numbersOf(vector as FixedVector));
  let least = Infinity;
  let most = -Infinity;
  for (const list of lists) {
    for (let i = 0; i < list.length; i++) {
      if (list[i] < least) least = list[i];
      if (list[i] > most) most = list[i];
    }
  }
  if (!(least <= most && most - least < MAX_BITS && Math.abs(least) < 2 ** 52)) return { operand, blocks, keys };
  const bits = new Int32Array(((most - least) >>> 5) + 1);
  for (const list of lists)
    for (let i = 0; i < list.length; i++) bits[(list[i] - least) >>> 5] |= 1 << (list[i] - least);
  return { operand, blocks, keys: { least, most, bits } };
}

/** Terms that every row which passes the mask meets, by which statistics can rule rows out. */
export function boundsOfKeys({ operand, blocks, keys }: KeyMask): Expr[] {
  if (blocks || !("bits" in keys)) return [];
  const bound = (value: number): Expr => literal(operand.type.kind === "bigint" ? BigInt(value) : value, operand.type);
  return [compare(">=", operand, bound(keys.least)), compare("<=", operand, bound(keys.most))];
}

type Bitmap = Extract<KeyMask["keys"], { readonly bits: Int32Array }>;

/** Lists the rows whose bit is `wanted`, and gives how many they are. The keys take `width` words each. */
function listByBit(
  words: Int32Array,
  width: number,
  { least, most, bits }: Bitmap,
  wanted: number,
  rows: Uint32Array,
): number {
  let count = 0;
  if (least >= 0 && most < 2 ** 31) {
    // Such keys need no doubles.
    const [first, span, last] = [least | 0, (most - least) | 0, width - 1];
    for (let i = 0, length = words.length >> last; i < length; i++) {
      const at = (words[i << last] - first) | 0;
      const isWithin = at >= 0 && at <= span && (last === 0 || words[2 * i + 1] === 0);
      rows[count] = i;
      count += (isWithin ? (bits[at >> 5] >> at) & 1 : 0) ^ wanted ^ 1;
    }
    return count;
  }
  for (let i = 0, length = words.length / width; i < length; i++) {
    const key = width === 1 ? words[i] : words[2 * i + 1] * WORD + (words[2 * i] >>> 0);
    rows[count] = i;
    count += (key >= least && key <= most ? (bits[(key - least) >>> 5] >>> (key - least)) & 1 : 0) ^ wanted ^ 1;
  }
  return count;
}

/** Lists the rows that pass, and gives how many they are. What it decides for a null means nothing. */
function listerOf({ operand, keys, blocks }: KeyMask): (vector: ColumnVector, rows: Uint32Array) => number {
  const wanted = blocks ? 0 : 1;
  const width = operand.type.kind === "bigint" ? 2 : 1;
  if ("bits" in keys)
    return (vector, rows) => listByBit(wordsOf((vector as FixedVector).values), width, keys, wanted, rows);
  const members = new Members(operand.type);
  for (const vector of keys) members.add(vector);
  return (vector, rows) => {
    const found = (members.testVector(vector) as FixedVector).values as Uint8Array;
    let count = 0;
    for (let i = 0; i < found.length; i++) {
      rows[count] = i;
      count += found[i] ^ wanted ^ 1;
    }
    return count;
  };
}

/** The rows that pass are listed here, and then copied. */
let scratch = new Uint32Array(0);

export function keyStage(mask: KeyMask, { table }: Scan, execution: Execution): Stage {
  const columns = columnsIn(mask.operand);
  const keysOf = compileVector(mask.operand, columns, execution);
  const list = listerOf(mask);
  const passing = (frame: Frame): Selection => {
    const vector = keysOf(frame.batch());
    const { length, validity } = vector;
    if (scratch.length <= length) scratch = new Uint32Array(length + 1);
    const count = list(vector, scratch);
    if (validity === null) return count === length ? null : scratch.slice(0, count);
    // A null has none of the keys.
    const isListed = new Uint8Array(length);
    for (let i = 0; i < count; i++) isListed[scratch[i]] = 1;
    return allRows(length).filter((row) => (isValid(validity, row) ? isListed[row] : mask.blocks));
  };
  return { fields: columns.map((column) => fieldOf(table, column)), passing };
}
