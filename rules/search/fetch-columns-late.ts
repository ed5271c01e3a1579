import { columnsIn, idsOf } from "../../src/expr/tree.ts";
import { UBIGINT } from "../../src/expr/types.ts";
import { hasVariableSize } from "../../src/functions/heap.ts";
import { defineRule } from "../../src/optimizer/rule.ts";
import { isAddressField } from "../../src/plan/analysis/addresses.ts";
import { formatOf } from "../../src/plan/formats.ts";
import { type Limit, type TopK, take } from "../../src/plan/operators.ts";
import { ROW_ADDRESS } from "../../src/plan/tables.ts";
import { exprsOf } from "../../src/rules.ts";

/** A top-k of more rows has some in most pages, and one of fewer narrow columns saves less than a second visit costs. */
const MAX_FETCHED_ROWS = 50;
const MIN_FETCHED_COLUMNS = 3;

/** The rows of a limit lie together, so it pays once its offset has skipped some pages. */
const MIN_SKIPPED_ROWS = 20_000;

const keepsFew = (node: TopK | Limit): boolean =>
  node.kind === "TopK"
    ? node.k <= MAX_FETCHED_ROWS
    : node.offset >= Math.max(MIN_SKIPPED_ROWS, 10 * (node.count ?? Infinity));

/**
 * FlatKnn over Scan [id, title, embedding]  →  Take [id, title, embedding] over FlatKnn over Scan [embedding, _rowaddr]
 *
 * The search needs the vector alone, so the other columns are read for its k rows and not for every candidate. The same
 * goes for a small top-k, or a large offset, of a table whose pages can be read singly.
 */
export const fetchColumnsLate = defineRule({
  name: "fetch-columns-late",
  summary: "Read the other columns of a search or a small top-k only for the rows that it finds.",
  phase: "search",
  on: ["FlatKnn", "TopK", "Limit"],
  apply(search, { newColumn }) {
    const scan = search.input;
    if (scan.kind !== "Scan" || scan.coverage) return undefined;
    const ranked = idsOf(exprsOf(search).flatMap((expr) => columnsIn(expr)));
    const others = scan.columns.filter((column) => !ranked.has(column.id) && !isAddressField(column));
    const isWide = others.length >= MIN_FETCHED_COLUMNS || others.some(({ type }) => hasVariableSize(type));
    const pays =
      search.kind === "FlatKnn" ? others.length > 0 : isWide && keepsFew(search) && formatOf(scan.table).hasPages;
    if (!pays) return undefined;
    const address = scan.columns.find(isAddressField) ?? newColumn(ROW_ADDRESS, UBIGINT);
    const columns = [...scan.columns.filter(({ id }) => ranked.has(id) && id !== address.id), address];
    return take({ ...search, input: { ...scan, columns } }, scan.table, address, scan.columns);
  },
});
