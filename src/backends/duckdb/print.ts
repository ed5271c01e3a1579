/** A plan as SQL for plain DuckDB, for `optimize --format duckdb-sql`. */

import { rowsOf } from "../../columnar/values.ts";
import { RowlessError } from "../../common/errors.ts";
import { engineOption } from "../../common/option-names.ts";
import { clip, printable } from "../../common/source.ts";
import type { Plan } from "../../plan/operators.ts";
import { printExpr } from "../../plan/print/expr.ts";
import { outputOf } from "../../plan/tree.ts";
import type { SqlTextOptions } from "../backend.ts";
import type { Upload } from "../sql/bitmaps.ts";
import { planToQuery, selectAs } from "../sql/query.ts";
import { inputsForSqlText } from "../sql/text-inputs.ts";
import { duckDbSql } from "./sql/dialect.ts";
import { literalSql, quoted, typeText } from "./sql/text.ts";
import { checkDuckDbSupports } from "./supported.ts";
import { DuckDbSources } from "./tables.ts";

const MAX_TEXT = 2 ** 26;

/** Masks, and the rows of files that DuckDB cannot read, are written into the text. */
const inline: Upload = async (columns, batches) => {
  const rows: string[] = [];
  let length = 0;
  for await (const batch of batches) {
    for (const row of rowsOf(batch)) {
      rows.push(`(${row.map((value, i) => literalSql(value, columns[i].type)).join(", ")})`);
      length += rows[rows.length - 1].length;
      if (length > MAX_TEXT)
        throw new RowlessError("limit", "a table or a mask is over the limit of 64 MB as DuckDB SQL", {
          hint: `run it with ${engineOption("duckdb")}`,
        });
    }
  }
  const nulls = `(${columns.map(({ type }) => literalSql(null, type)).join(", ")})`;
  const names = columns.map(({ name }) => name).join(", ");
  return `(SELECT * FROM (VALUES ${rows.join(", ") || nulls}) AS _rows(${names})${rows.length > 0 ? "" : " WHERE FALSE"})`;
};

const unprintable = (what: string): RowlessError =>
  new RowlessError("unsupported", printable(`${what} cannot be written as DuckDB SQL`), {
    hint: `run it with ${engineOption("duckdb")}`,
  });

export async function printDuckDbSql(plan: Plan, options: SqlTextOptions): Promise<string> {
  checkDuckDbSupports(plan);
  if (plan.kind === "Write" && (plan.change || plan.table.location !== null))
    throw unprintable(plan.change?.toUpperCase() ?? `an insert into the stored table ${clip(plan.table.name)}`);
  const dialect = duckDbSql((expr, _, spelling) => {
    if (spelling) return spelling.plain;
    throw unprintable(expr.kind === "Call" ? expr.name : clip(printExpr(expr), 60));
  });
  const sources = new DuckDbSources(await inputsForSqlText(plan, options, () => true), inline);
  const query = await planToQuery(plan, dialect, sources, true);
  const columns = plan.kind === "Write" ? plan.table.columns : outputOf(plan);
  const select = selectAs(
    query,
    columns.map(({ name }) => quoted(name)),
  );
  if (plan.kind !== "Write") return `${select};\n`;
  const name = quoted(plan.table.name);
  const declared = columns.map((column) => `${quoted(column.name)} ${typeText(column.type)}`).join(", ");
  return `${options.written.has(plan.table) ? "" : `CREATE TABLE IF NOT EXISTS ${name} (${declared});\n`}INSERT INTO ${name}\n${select};\n`;
}
