/** The keys that a join holds, as a test of the rows of a scan on its other side. */

import { gather } from "../../columnar/gather.ts";
import { isValid } from "../../columnar/validity.ts";
import { type Batch, type ColumnVector, type FixedVector, type Selection, wordsOf } from "../../columnar/vector.ts";
import { compare, type Expr, literal } from "../../plan/expr.ts";
import { columnsIn } from "../../plan/expr-tree.ts";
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

/** Gives 1 for each row that has one of the keys. What it gives for a null means nothing. */
function testOf({ operand, keys }: KeyMask): (vector: ColumnVector) => Uint8Array {
  if (!("bits" in keys)) {
    const members = new Members(operand.type);
    for (const vector of keys) members.add(vector);
    return (vector) => (members.testVector(vector) as FixedVector).values as Uint8Array;
  }
  const { least, most, bits } = keys;
  return (vector) => {
    const numbers = numbersOf(vector as FixedVector);
    const found = new Uint8Array(numbers.length);
    for (let i = 0; i < found.length; i++) {
      const key = numbers[i];
      if (key >= least && key <= most) found[i] = (bits[(key - least) >>> 5] >>> (key - least)) & 1;
    }
    return found;
  };
}

export function keyStage(mask: KeyMask, { table }: Scan, execution: Execution): Stage {
  const columns = columnsIn(mask.operand);
  const keysOf = compileVector(mask.operand, columns, execution);
  const test = testOf(mask);
  const wanted = mask.blocks ? 0 : 1;
  const passing = (batch: Batch): Selection => {
    const vector = keysOf(batch);
    const found = test(vector);
    if (vector.validity !== null) for (let i = 0; i < found.length; i++) if (!isValid(vector.validity, i)) found[i] = 0;
    const rows = new Uint32Array(found.length + 1);
    let count = 0;
    for (let i = 0; i < found.length; i++) {
      rows[count] = i;
      count += found[i] === wanted ? 1 : 0;
    }
    return count === found.length ? null : rows.subarray(0, count);
  };
  return { fields: columns.map((column) => fieldOf(table, column)), passing };
}
