/** Reading a table in address order: mask and deletions first, then bounds, then the refine, and only then the rest. */

import { asRangeIfDense, joinSpans, lengthOf, type Span } from "../../columnar/span.ts";
import { BATCH_ROWS, type Batch, type ColumnVector, type Selection } from "../../columnar/vector.ts";
import type { Column } from "../../plan/expr.ts";
import type { Scan } from "../../plan/operators.ts";
import type { Execution } from "../execution.ts";
import { type Candidate, candidatesOf } from "./candidates.ts";
import { type Pruner, prunerOf } from "./prune.ts";
import { rowsInMatchingPages } from "./prune-pages.ts";
import type { GroupStream } from "./read-ahead.ts";
import { withReadAhead } from "./read-ahead.ts";
import { fieldOf, GroupReader } from "./reader.ts";
import { type Passed, refineStages, type Stage, throughStages } from "./stages.ts";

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

/** Cut by the number of eligible rows, so that a sparse mask still fills its batches. */
function* spansOf(rows: Selection, groupLength: number): Generator<Span> {
  const length = rows?.length ?? groupLength;
  for (let start = 0; start < length; start += BATCH_ROWS) {
    const end = Math.min(start + BATCH_ROWS, length);
    yield rows ? asRangeIfDense(rows.subarray(start, end)) : { start, end };
  }
}

/** One run of a scan. */
export class Scanner {
  readonly fields: readonly number[];
  readonly #scan: Scan;
  readonly #execution: Execution;
  readonly #pruner: Pruner;
  readonly #stages = new Map<boolean, readonly Stage[]>();

  constructor(scan: Scan, execution: Execution) {
    this.fields = scan.columns.map((column) => fieldOf(scan.table, column));
    this.#scan = scan;
    this.#execution = execution;
    this.#pruner = prunerOf(scan.refine, scan.table, execution.environment);
  }

  candidates(): AsyncIterable<Candidate> {
    return candidatesOf(this.#scan, this.#pruner.mayPass, this.#execution);
  }

  /** The `output` fields of a candidate's rows that pass the refine. */
  async *read(candidate: Candidate, output: readonly number[]): AsyncGenerator<Passed> {
    const { fragment, group } = candidate;
    const execution = this.#execution;
    const rows = await rowsInMatchingPages(candidate, this.#pruner);
    execution.count(this.#scan, rows?.length === 0 ? "row groups skipped" : "row groups read", 1);
    const isPaged = group.paged !== undefined;
    const stages = this.#stages.get(isPaged) ?? refineStages(this.#scan, isPaged, execution);
    this.#stages.set(isPaged, stages);
    const reader = new GroupReader(fragment, group, rows);
    for (const span of spansOf(rows, group.length)) {
      yield* throughStages(reader, stages, output, span);
      await execution.pause();
    }
  }
}

export async function* scanBatches(scan: Scan, execution: Execution): AsyncGenerator<Batch> {
  const scanner = new Scanner(scan, execution);
  async function* batchesOf(candidate: Candidate): AsyncGenerator<Batch> {
    for await (const { batch } of scanner.read(candidate, scanner.fields)) yield batch;
  }
  async function* streams(): AsyncGenerator<GroupStream> {
    for await (const candidate of scanner.candidates())
      yield { batches: batchesOf(candidate), waits: candidate.group.paged !== undefined };
  }
  yield* withReadAhead(streams());
}

async function refinedRows(scanner: Scanner, candidate: Candidate): Promise<Selection> {
  const spans: Span[] = [];
  for await (const { rows } of scanner.read(candidate, [])) spans.push(rows);
  return spans.reduce((sum, span) => sum + lengthOf(span), 0) === candidate.group.length ? null : joinSpans(spans);
}

/** For an operator that takes in the whole scan before it gives a row: a refine that fails throws at once. */
export async function* scanParts(scan: Scan, execution: Execution): AsyncGenerator<ScanPart> {
  const scanner = new Scanner(scan, execution);
  for await (const candidate of scanner.candidates()) {
    const { fragment, group } = candidate;
    if (!scan.refine) execution.count(scan, "row groups read", 1);
    const rows = scan.refine ? await refinedRows(scanner, candidate) : candidate.rows;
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
