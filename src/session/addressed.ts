import { RowlessError } from "../common/errors.ts";
import { addressSourcesOf } from "../plan/analysis/addresses.ts";
import type { TableDefinition } from "../plan/tables.ts";
import { outputOf } from "../plan/tree.ts";
import type { Job, PlanStep } from "./job.ts";

const hint = "for example: SELECT _rowaddr FROM docs WHERE lang = 'en'";

/** The table that a mask's query gives addresses of. Any other number would select rows by chance. */
export function addressedTable(job: Job): { readonly last: PlanStep; readonly table: TableDefinition } {
  const { last } = job;
  if (!last || last.plan.kind === "Write")
    throw new RowlessError("usage", "a mask is made by a script that ends with a query", { hint });
  const columns = outputOf(last.plan);
  const sources = columns.length === 1 ? addressSourcesOf(columns[0], last.plan) : [];
  const [table, ...others] = new Set(
    sources.flatMap((source) => (source.kind === "padding" ? [] : source.kind === "own" ? source.scan.table : null)),
  );
  if (table && others.length === 0) return { last, table };
  const message = "a mask's query must give one column, the _rowaddr of one table";
  throw job.located(new RowlessError("bad-mask", message, { hint }), last);
}
