/** Ruling out rows of a row group by its Bloom filters and the bounds of its pages. */
import { countBelow, joinSpans, type RowRange, type Span, subspan } from "../../columnar/span.ts";
import type { Selection } from "../../columnar/vector.ts";
import type { Bounds, PageBounds, PagedColumns, RowGroup } from "../../storage/table.ts";
import type { MayMatch, Pruner } from "./prune.ts";

/** Testing this many rows costs less than reading the bounds of their pages. */
const MAX_UNPAGED_ROWS = 2 ** 10;

const ANY_VALUES: Bounds = { mayHaveNulls: true, mayHaveValues: true };

async function byField<T>(
  fields: ReadonlySet<number>,
  read: (field: number) => Promise<T | undefined>,
): Promise<Map<number, T>> {
  const listed = [...fields];
  const values = listed.length === 1 ? [await read(listed[0])] : await Promise.all(listed.map((field) => read(field)));
  const found = new Map<number, T>();
  for (let i = 0; i < listed.length; i++) if (values[i] !== undefined) found.set(listed[i], values[i] as T);
  return found;
}

/** Whether the Bloom filters leave a chance of a match. */
async function mayHoldKeys(group: RowGroup, paged: PagedColumns<number>, pruner: Pruner): Promise<boolean> {
  const filters = await byField(pruner.equatedFields, (field) => paged.bloomFilter(field));
  const known: Bounds[] = [];
  const bounds = (field: number): Bounds => {
    known[field] ??= { mayHold: filters.get(field), ...(group.bounds(field) ?? ANY_VALUES) };
    return known[field];
  };
  return filters.size === 0 || pruner.mayPass({ bounds });
}

/** The ranges of rows that may match. Each lies within one page of every field. */
function matchingRanges(
  group: RowGroup,
  pages: ReadonlyMap<number, readonly PageBounds[]>,
  mayPass: MayMatch,
): RowRange[] {
  const cursors = new Map(Array.from(pages, ([field, list]) => [field, { list, at: 0 }]));
  const bounds: typeof group.bounds = (field) => {
    const cursor = cursors.get(field);
    return cursor ? cursor.list[cursor.at].bounds : group.bounds(field);
  };
  const ranges: RowRange[] = [];
  for (let start = 0; start < group.length; ) {
    const end = Math.min(...Array.from(cursors.values(), ({ list, at }) => list[at].end));
    if (mayPass({ bounds })) ranges.push({ start, end });
    for (const cursor of cursors.values()) if (cursor.list[cursor.at].end === end) cursor.at++;
    start = end;
  }
  return ranges;
}

/** Whether `rowsInMatchingPages` has anything to go by. */
export function canPrunePages({ paged }: RowGroup, { fields }: Pruner): boolean {
  for (const field of fields) if (paged?.hasIndexes(field)) return true;
  return false;
}

/** Those of a row group's rows that may still match. */
export async function rowsInMatchingPages(group: RowGroup, rows: Selection, pruner: Pruner): Promise<Selection> {
  const { paged } = group;
  if (!paged) return rows;
  if (pruner.equatedFields.size > 0 && !(await mayHoldKeys(group, paged, pruner))) return new Uint32Array(0);
  if (group.length <= MAX_UNPAGED_ROWS) return rows;
  const pages = await byField(pruner.fields, (field) => paged.pageBounds(field));
  if (pages.size === 0) return rows;
  const ranges = matchingRanges(group, pages, pruner.mayPass);
  if (ranges.reduce((sum, { start, end }) => sum + end - start, 0) === group.length) return rows;
  const within = (range: RowRange): Span =>
    rows ? subspan(rows, countBelow(rows, range.start), countBelow(rows, range.end)) : range;
  return joinSpans(ranges.map(within));
}
