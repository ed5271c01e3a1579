/** Finding the rows that have some keys in a time that follows the number of keys, and not of rows. */

import { piecesOf } from "../../columnar/gather.ts";
import { joinSpans } from "../../columnar/span.ts";
import { vectorOf } from "../../columnar/values.ts";
import type { ColumnVector } from "../../columnar/vector.ts";
import { BATCH_ROWS } from "../../columnar/vector.ts";
import type { Expr } from "../../expr/expr.ts";
import { columnsIn, operandsOf } from "../../expr/tree.ts";
import type { Value } from "../../expr/types.ts";
import { compileExpr } from "../../functions/evaluate.ts";
import { isListTest, withListInlined } from "../../functions/list-membership.ts";
import type { Scan } from "../../plan/operators.ts";
import { printExpr } from "../../plan/print/expr.ts";
import type { Fragment } from "../../storage/table.ts";
import type { Execution } from "../execution.ts";
import { compileVector } from "../expr/index.ts";
import { cacheCapacity } from "../reuse/cache.ts";
import { Matches } from "./key-rows.ts";
import { fieldOf, GroupReader, inOrder } from "./reader.ts";

/** A map costs about as much to make as this many passes over its column. */
const LOOKUPS_BEFORE_MAPPING = 3;

const BYTES_PER_ROW = 32;

/** The keys that a term asks for, if it is true of just the rows whose operand is one of them. */
function wantedBy(term: Expr, { subqueries, environment }: Execution): readonly ColumnVector[] | undefined {
  if (term.kind === "InSubquery") return subqueries.get(term.name)?.members;
  if (term.kind !== "Call" || !isListTest(term)) return undefined;
  const test = withListInlined(term, compileExpr(term.args[1], environment)([]) as Value[]);
  return test.kind === "InList" ? [vectorOf(test.values, test.operand.type)] : [];
}

async function mapOf(
  operand: Expr,
  scan: Scan,
  fragment: Fragment,
  rows: number,
  execution: Execution,
): Promise<Matches> {
  const columns = columnsIn(operand);
  const fields = columns.map((column) => fieldOf(scan.table, column));
  const keysOf = compileVector(operand, columns, execution);
  const map = new Matches([{ probe: operand, build: operand, matchesNull: false }], rows);
  for (const group of await fragment.rowGroups()) {
    const reader = new GroupReader(fragment.id, group, null);
    for (let start = 0; start < group.length; start += BATCH_ROWS) {
      for await (const batch of reader.read(fields, { start, end: Math.min(group.length, start + BATCH_ROWS) }))
        map.add({ length: batch.length, columns: [keysOf(batch)] });
      await execution.pause();
    }
  }
  map.seal();
  return map;
}

/**
 * The offsets, ascending, of the fragment's rows that pass a term, deleted and masked ones included. Undefined unless
 * the term's key has been looked up often enough to have a map. `version` is the fragment's key.
 */
export async function rowsByKey(
  term: Expr,
  scan: Scan,
  fragment: Fragment,
  version: string,
  execution: Execution,
): Promise<Uint32Array | undefined> {
  const { cache } = execution;
  const [operand] = operandsOf(term);
  const isPlain = (operand?.kind === "Cast" ? operand.operand : operand)?.kind === "Column";
  if (!cache || !isPlain || (term.kind !== "InSubquery" && !isListTest(term))) return undefined;
  const key = `map ${version} ${printExpr(operand)}`;
  let map = cache.get<Matches | number>(key) ?? 0;
  if (typeof map === "number") {
    const last = (await fragment.rowGroups()).at(-1);
    const rows = last ? last.offset + last.length : 0;
    if (map + 1 < LOOKUPS_BEFORE_MAPPING || 2 * BYTES_PER_ROW * rows > cacheCapacity())
      return void cache.set(key, map + 1, 0);
    map = await mapOf(operand, scan, fragment, rows, execution);
    cache.set(key, map, map.bytes);
  }
  const found: Uint32Array[] = [];
  for (const keys of wantedBy(term, execution) ?? [])
    for (const piece of piecesOf({ length: keys.length, columns: [keys] }))
      for (const { build } of map.pairs(map.find(piece), BATCH_ROWS)) found.push(build.slice());
  execution.count(scan, "key maps used", 1);
  // A list may name a key twice.
  return inOrder(joinSpans(found)).ascending;
}
