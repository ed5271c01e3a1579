import { columnsIn, idsOf } from "../../src/expr/tree.ts";
import { UBIGINT } from "../../src/expr/types.ts";
import { defineRule } from "../../src/optimizer/rule.ts";
import { isAddressField } from "../../src/plan/analysis/addresses.ts";
import { take } from "../../src/plan/operators.ts";
import { ROW_ADDRESS } from "../../src/plan/tables.ts";
import { exprsOf } from "../../src/rules.ts";

/**
 * FlatKnn over Scan [id, title, embedding]  →  Take [id, title, embedding] over FlatKnn over Scan [embedding, _rowaddr]
 *
 * The search needs the vector alone, so the other columns are read for its k rows and not for every candidate.
 */
export const fetchColumnsLate = defineRule({
  name: "fetch-columns-late",
  summary: "Read a search's other columns only for the rows that it finds.",
  phase: "search",
  on: ["FlatKnn"],
  apply(search, { newColumn }) {
    const scan = search.input;
    if (scan.kind !== "Scan" || scan.coverage) return undefined;
    const ranked = idsOf(exprsOf(search).flatMap((expr) => columnsIn(expr)));
    if (scan.columns.every((column) => ranked.has(column.id) || isAddressField(column))) return undefined;
    const address = scan.columns.find(isAddressField) ?? newColumn(ROW_ADDRESS, UBIGINT);
    const columns = [...scan.columns.filter(({ id }) => ranked.has(id)), address];
    return take({ ...search, input: { ...scan, columns } }, scan.table, address, scan.columns);
  },
});
