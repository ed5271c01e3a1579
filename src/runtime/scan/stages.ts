/** Filtering a row group in stages. Each reads its own columns, and only for the rows that those before it passed. */
import { gather, slice, sliceBatch } from "../../columnar/gather.ts";
import { rowsAt, type Span, subspan } from "../../columnar/span.ts";
import type { Batch, ColumnVector, Selection } from "../../columnar/vector.ts";
import { and, type Column, conjunctsOf, type Expr } from "../../expr/expr.ts";
import { columnsIn } from "../../expr/tree.ts";
import type { Scan } from "../../plan/operators.ts";
import type { Execution } from "../execution.ts";
import { compilePredicate } from "../expr/index.ts";
import { longestSuccess } from "../streams.ts";
import { fieldOf, type GroupReader } from "./reader.ts";

export interface Stage {
  /** The columns of the batch that `passing` is given. */
  readonly fields: readonly number[];
  passing(batch: Batch): Selection;
}

const distinctColumnsIn = (expr: Expr): Column[] => [...new Map(columnsIn(expr).map((it) => [it.id, it])).values()];

/** A term that needs no new column stays with those before it. */
function groupedByColumns(terms: readonly Expr[]): Expr[][] {
  const groups: Expr[][] = [];
  const read = new Set<number>();
  for (const term of terms) {
    const before = read.size;
    for (const { id } of columnsIn(term)) read.add(id);
    if (groups.length === 0 || (read.size > before && groups.length < MAX_STAGES)) groups.push([term]);
    else groups[groups.length - 1].push(term);
  }
  return groups;
}

/** Each stage copies the columns that are carried through it. */
const MAX_STAGES = 8;

/** Whole columns cost the same however few rows are wanted, so for them the refine is one stage. */
export function refineStages({ refine, table }: Scan, isPaged: boolean, execution: Execution): Stage[] {
  if (!refine) return [];
  return (isPaged ? groupedByColumns(conjunctsOf(refine)).map(and) : [refine]).map((predicate) => {
    const columns = distinctColumnsIn(predicate);
    const passing = compilePredicate(predicate, columns, execution);
    return { fields: columns.map((column) => fieldOf(table, column)), passing };
  });
}

export interface Passed {
  readonly rows: Span;
  readonly batch: Batch;
}

type Vectors = ReadonlyMap<number, ColumnVector>;

/** The `output` fields of the rows that pass every stage, in parts that are not empty. It throws after those ahead of a failure. */
export async function* throughStages(
  reader: GroupReader,
  stages: readonly Stage[],
  output: readonly number[],
  span: Span,
  carried: Vectors = new Map(),
): AsyncGenerator<Passed> {
  const [stage, ...later] = stages;
  const fields = stage?.fields ?? output;
  const unread = fields.filter((field) => !carried.has(field));
  let start = 0;
  for await (const { length, columns } of reader.read(unread, span)) {
    const rows = subspan(span, start, start + length);
    const vectors = new Map(unread.map((field, i) => [field, columns[i]]));
    for (const [field, vector] of carried) vectors.set(field, slice(vector, start, start + length));
    start += length;
    const batch = { length, columns: fields.map((field) => vectors.get(field) as ColumnVector) };
    if (!stage) {
      yield { rows, batch };
      continue;
    }
    const { result, failure } = longestSuccess(length, (count) => ({
      count,
      positions: stage.passing(sliceBatch(batch, 0, count)),
    }));
    if (result && result.positions?.length !== 0) {
      const { count, positions } = result;
      const kept = new Map<number, ColumnVector>();
      for (const [field, vector] of vectors)
        if (output.includes(field) || later.some((next) => next.fields.includes(field)))
          kept.set(field, positions ? gather(vector, positions) : slice(vector, 0, count));
      yield* throughStages(reader, later, output, positions ? rowsAt(rows, positions) : subspan(rows, 0, count), kept);
    }
    if (failure) throw failure;
  }
}
