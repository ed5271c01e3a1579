/** Reading a table in address order: mask and deletions first, then bounds, then the refine, and only then the rest. */
import { sliceBatch } from "../../columnar/gather.ts";
import { BATCH_ROWS, type Batch, type ColumnVector, type Selection } from "../../columnar/vector.ts";
import { complement, countOf, type Offsets } from "../../mask/address-set.ts";
import { intersectAll, rowsIn } from "../../mask/offsets.ts";
import type { Column } from "../../plan/expr.ts";
import { columnsIn } from "../../plan/expr-tree.ts";
import type { Scan } from "../../plan/operators.ts";
import type { Fragment } from "../../storage/table.ts";
import type { Execution } from "../execution.ts";
import { compilePredicate } from "../expr/index.ts";
import { longestSuccess } from "../streams.ts";
import { mayMatch } from "./prune.ts";
import { fieldOf, GroupReader, lengthOf, type Span } from "./reader.ts";

/** A row group with at least one eligible row, for an operator that reads a scan's columns where they lie. */
export interface ScanPart {
  readonly fragment: number;
  /** That of its first row in the fragment. */
  readonly offset: number;
  readonly length: number;
  /** The rows that the mask, the deletions and the refine leave, ascending. */
  readonly rows: Selection;
  /** Whether `column` gives the very same vector on every run. */
  readonly resident: boolean;
  /** All `length` rows, eligible or not. */
  column(column: Column): Promise<ColumnVector>;
  /** The scan's output for those rows. */
  pick(rows: Selection): Promise<Batch>;
}

interface Candidate {
  readonly reader: GroupReader;
  /** Before the refine. */
  readonly rows: Selection;
}

/** Null for every row, so that a scan with no mask and no deletions builds no bitmap. */
async function liveRows(fragment: Fragment, selected: Offsets | null): Promise<Offsets | null> {
  const deleted = await fragment.deleted();
  if (!deleted) return selected;
  return selected ? intersectAll([selected, complement(deleted)]) : complement(deleted);
}

const isNone = (offsets: Offsets | null): boolean => offsets !== null && countOf(offsets) === 0;

async function* candidates(scan: Scan, execution: Execution): AsyncGenerator<Candidate> {
  const mayPass = mayMatch(scan.refine, scan.table, execution.environment);
  for (const label of ["row groups read", "row groups skipped", "fragments skipped"]) execution.count(scan, label, 0);
  const coverage = scan.coverage && (await execution.coverage(scan.table, scan.coverage.index));
  for (const fragment of execution.snapshot(scan.table).fragments) {
    if (scan.coverage && (scan.coverage.side === "indexed") !== Boolean(coverage?.covered.has(fragment.id))) continue;
    await execution.pause();
    const selected = scan.mask && execution.masks.offsets(scan.mask, fragment.id);
    const ruledOut = isNone(selected) || !mayPass(fragment);
    const eligible = ruledOut ? null : await liveRows(fragment, selected);
    if (ruledOut || isNone(eligible)) {
      execution.count(scan, "fragments skipped", 1);
      continue;
    }
    for (const group of await fragment.rowGroups()) {
      const rows = eligible && rowsIn(eligible, group.offset, group.offset + group.length);
      const isNeeded = (rows ?? group).length > 0 && mayPass(group);
      execution.count(scan, isNeeded ? "row groups read" : "row groups skipped", 1);
      if (isNeeded) yield { reader: new GroupReader(fragment.id, group), rows };
    }
  }
}

/** Cut by the number of eligible rows, so that a sparse mask still fills its batches. */
function* spansOf({ reader, rows }: Candidate): Generator<Span> {
  const { length } = rows ?? reader.group;
  for (let start = 0; start < length; start += BATCH_ROWS) {
    const end = Math.min(start + BATCH_ROWS, length);
    yield rows ? rows.subarray(start, end) : { start, end };
  }
}

/** The rows at those positions of a span, as rows of its group. */
function within(span: Span, positions: Uint32Array): Uint32Array {
  const rows = new Uint32Array(positions.length);
  if (span instanceof Uint32Array) for (let i = 0; i < rows.length; i++) rows[i] = span[positions[i]];
  else for (let i = 0, { start } = span; i < rows.length; i++) rows[i] = start + positions[i];
  return rows;
}

const firstOf = (span: Span, count: number): Span =>
  span instanceof Uint32Array ? span.subarray(0, count) : { start: span.start, end: span.start + count };

/** Gives a candidate's rows that pass the refine, in spans that are not empty. It throws after those ahead of a failure. */
function refiner(
  { refine, table }: Scan,
  execution: Execution,
): (from: Candidate) => Iterable<Span> | AsyncIterable<Span> {
  if (!refine) return spansOf;
  const columns = [...new Map(columnsIn(refine).map((column) => [column.id, column])).values()];
  const fields = columns.map((column) => fieldOf(table, column));
  const passing = compilePredicate(refine, columns, execution);
  return async function* (candidate) {
    for (const span of spansOf(candidate)) {
      const batch = await candidate.reader.read(fields, span);
      const { result, failure } = longestSuccess(batch.length, (count) => {
        const positions = passing(sliceBatch(batch, 0, count));
        return positions ? within(span, positions) : firstOf(span, count);
      });
      if (result && lengthOf(result) > 0) yield result;
      if (failure) throw failure;
      await execution.pause();
    }
  };
}

const fieldsOf = ({ table, columns }: Scan): number[] => columns.map((column) => fieldOf(table, column));

export async function* scanBatches(scan: Scan, execution: Execution): AsyncGenerator<Batch> {
  const fields = fieldsOf(scan);
  const refined = refiner(scan, execution);
  for await (const candidate of candidates(scan, execution))
    for await (const span of refined(candidate)) yield await candidate.reader.read(fields, span);
}

function joined(spans: readonly Span[], groupLength: number): Selection {
  const total = spans.reduce((sum, span) => sum + lengthOf(span), 0);
  if (total === groupLength) return null;
  const rows = new Uint32Array(total);
  let at = 0;
  for (const span of spans) {
    if (span instanceof Uint32Array) rows.set(span, at);
    else for (let row = span.start; row < span.end; row++) rows[at + row - span.start] = row;
    at += lengthOf(span);
  }
  return rows;
}

/** For an operator that takes in the whole scan before it gives a row: a refine that fails throws at once. */
export async function* scanParts(scan: Scan, execution: Execution): AsyncGenerator<ScanPart> {
  const fields = fieldsOf(scan);
  const refined = refiner(scan, execution);
  for await (const candidate of candidates(scan, execution)) {
    const { reader } = candidate;
    const { length, resident } = reader.group;
    let { rows } = candidate;
    if (scan.refine) {
      const spans: Span[] = [];
      for await (const span of refined(candidate)) spans.push(span);
      if (spans.length === 0) continue;
      rows = joined(spans, length);
    }
    const whole = { start: 0, end: length };
    yield {
      fragment: reader.fragment,
      offset: reader.group.offset,
      length,
      rows,
      resident,
      column: async (column) => (await reader.read([fieldOf(scan.table, column)], whole)).columns[0],
      pick: (picked) => reader.read(fields, picked ?? whole),
    };
    await execution.pause();
  }
}
