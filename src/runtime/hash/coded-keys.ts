/**
 * Keys that are dictionary codes, or integers in small ranges, are looked up once for each combination of codes, and not
 * for each row.
 */

import { codedOf } from "../../columnar/encoded.ts";
import { codesInRange, mayHaveSmallRange, type SmallRange, smallRangeOf } from "../../columnar/ranges.ts";
import type { BytesVector, Coded, ColumnVector, FixedVector } from "../../columnar/vector.ts";
import { keyRowsKernels } from "../../columnar/wasm/generated/key-rows.ts";
import { viewAt } from "../../common/memory/region.ts";
import { addressOf, allocate, copyInto } from "../../common/memory/scratch.ts";

/** Several columns are taken together only if they have no more combinations than this. */
const MAX_COMBINATIONS = 2 ** 14;

/** Integers are coded only if there are this many rows for each combination, and this many in all. */
const MIN_ROWS_FOR_EACH = 2;
const MIN_ROWS = 2 ** 10;

/** A memo is copied to where a kernel can read it, which does not pay if it has more entries than this for each row. */
const MAX_ENTRIES_FOR_EACH_ROW = 16;

/** What a column's codes stand for. */
type Domain = BytesVector | SmallRange;

interface Memo {
  readonly domains: readonly Domain[];
  /** kernels/key-rows.ts describes it. */
  readonly ids: Int32Array;
  /** The size that the table had when the memo last noted a miss. */
  missedAt: number | undefined;
}

interface Table {
  readonly size: number;
}

/** Each thread has its own memos, so that a table which threads share is never written to. */
const MEMOS = new WeakMap<Table, Memo>();

/** A range has one more code, for NULL. */
const codeCountOf = (domain: Domain): number => ("span" in domain ? domain.span + 1 : domain.length);

/** Undefined if the columns do not suit. A domain of `known` is given again if it still serves. */
function domainsOf(columns: readonly ColumnVector[], known: readonly Domain[] | undefined): Domain[] | undefined {
  const [{ length }] = columns;
  const domains: Domain[] = [];
  let room = columns.length > 1 ? MAX_COMBINATIONS : MAX_ENTRIES_FOR_EACH_ROW * length;
  for (const column of columns) {
    if (column.form === "bytes" ? !column.coded : length < MIN_ROWS || !mayHaveSmallRange(column.type))
      return undefined;
    if (column.form === "fixed") room = Math.min(room, length / MIN_ROWS_FOR_EACH);
  }
  for (const [i, column] of columns.entries()) {
    const domain =
      column.form === "bytes"
        ? column.coded?.dictionary
        : smallRangeOf(column as FixedVector, room, known?.[i] as SmallRange | undefined);
    if (!domain) return undefined;
    room /= codeCountOf(domain);
    if (room < 1) return undefined;
    domains.push(domain);
  }
  return domains;
}

function memoOf(table: Table, columns: readonly ColumnVector[], adding: boolean): Memo | undefined {
  const known = MEMOS.get(table);
  const domains = domainsOf(columns, known?.domains);
  if (!domains) return undefined;
  const isCurrent = known?.missedAt === undefined || (!adding && known.missedAt === table.size);
  if (known && isCurrent && domains.every((domain, i) => domain === known.domains[i])) return known;
  const combinations = domains.reduce((product, domain) => product * codeCountOf(domain), 1);
  const memo = { domains, ids: new Int32Array(combinations), missedAt: undefined };
  MEMOS.set(table, memo);
  return memo;
}

/** The address of one code for each row, which stands for those of all the columns. */
function combinedCodes(columns: readonly ColumnVector[], domains: readonly Domain[]): number {
  const [{ length }] = columns;
  let combined = 0;
  for (const [i, domain] of domains.entries()) {
    const column = columns[i];
    const codes = "span" in domain ? codesInRange(column as FixedVector, domain) : (codedOf(column) as Coded).codes;
    const out = i === 0 ? addressOf(codes) : allocate(Uint32Array, length).byteOffset;
    if (i > 0) keyRowsKernels().combineCodes(combined, codeCountOf(domain), addressOf(codes), length, out);
    combined = out;
  }
  return combined;
}

/** The ids of the rows in `table`, or undefined if the columns do not suit. `lookUp` gives the ids of a few of them. */
export function idsByCodes(
  table: Table,
  columns: readonly ColumnVector[],
  adding: boolean,
  lookUp: (rows: Uint32Array) => Int32Array,
): Int32Array | undefined {
  const memo = memoOf(table, columns, adding);
  if (!memo) return undefined;
  const kernels = keyRowsKernels();
  const [{ length }] = columns;
  const codes = combinedCodes(columns, memo.domains);
  const known = addressOf(memo.ids);
  const ids = allocate(Int32Array, length);
  const stop = kernels.recall(known, codes, 0, length, ids.byteOffset);
  if (stop === length) return ids;
  const room = allocate(Uint32Array, Math.min(length, memo.ids.length));
  const rows = room.subarray(0, kernels.listUnknown(known, codes, stop, length, room.byteOffset));
  kernels.learn(known, codes, rows.byteOffset, addressOf(lookUp(rows)), rows.length);
  kernels.recall(known, codes, stop, length, ids.byteOffset);
  copyInto(memo.ids, viewAt(Int32Array, known, memo.ids.length));
  if (!adding) memo.missedAt = table.size;
  return ids;
}
