/** Reading a table in address order. */

import type { Span } from "../../columnar/span.ts";
import type { Batch, ColumnVector, Selection } from "../../columnar/vector.ts";
import type { Column } from "../../expr/expr.ts";
import type { Scan } from "../../plan/operators.ts";
import type { Execution } from "../execution.ts";
import { candidatesOf } from "./candidates.ts";
import type { RecalledWork } from "./kept-masks.ts";
import { KeptMasks } from "./kept-masks.ts";
import { fieldOf, GroupReader } from "./reader.ts";
import { Scanner, selectionOf } from "./scanner.ts";

/** A row group with at least one eligible row, for an operator that reads a scan's columns where they lie. */
export interface ScanPart {
  readonly fragment: number;
  /** The offset in the fragment of its first row. */
  readonly offset: number;
  readonly length: number;
  /** The rows that the mask, the deletions and the refine leave, ascending. */
  readonly rows: Selection;
  /** Whether `column` gives the very same vector on every run. */
  readonly resident: boolean;
  /** All `length` rows, eligible or not. */
  column(column: Column): Promise<ColumnVector>;
  /** The scan's output for those rows, in that order. */
  pick(rows: Uint32Array): Promise<Batch>;
}

/** The row groups that a scan must read, with what earlier queries found out about each. */
export async function* workOf(scan: Scan, scanner: Scanner, execution: Execution): AsyncGenerator<RecalledWork> {
  let kept: KeptMasks | undefined;
  for await (const candidate of candidatesOf(scan, scanner.mayPass, execution)) {
    kept ??= new KeptMasks(scan, execution);
    yield await kept.recall(candidate);
  }
}

async function refinedRows(scanner: Scanner, work: RecalledWork): Promise<Selection> {
  const spans: Span[] = [];
  for await (const { rows } of scanner.read(work, [])) spans.push(rows);
  work.keep();
  return selectionOf(spans, work.group.length);
}

/** For an operator that takes in the whole scan before it gives a row: a refine that fails throws at once. */
export async function* scanParts(scan: Scan, execution: Execution): AsyncGenerator<ScanPart> {
  const scanner = new Scanner(scan, execution);
  for await (const work of workOf(scan, scanner, execution)) {
    const { fragment, group } = work;
    const isSettled = !scan.refine || work.tested === "all";
    if (isSettled) execution.count(scan, "row groups read", 1);
    const rows = isSettled ? work.rows : await refinedRows(scanner, work);
    if (rows?.length === 0) continue;
    const reader = new GroupReader(fragment, group, rows);
    yield {
      fragment,
      offset: group.offset,
      length: group.length,
      rows,
      resident: group.resident,
      column: (column) => reader.whole(fieldOf(scan.table, column)),
      pick: (picked) => reader.fetch(scanner.fields, picked),
    };
    await execution.pause();
  }
}
