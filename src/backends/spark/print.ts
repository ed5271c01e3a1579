/** A script as Spark SQL text, for `optimize --format spark-sql`. What a connection would send is written out in it. */

import { rowsOf } from "../../columnar/values.ts";
import { engineOption } from "../../common/option-names.ts";
import { nameKey } from "../../expr/types.ts";
import type { Plan } from "../../plan/operators.ts";
import type { TableDefinition } from "../../plan/tables.ts";
import { outputOf } from "../../plan/tree.ts";
import { openDataFile } from "../../storage/formats/data-file.ts";
import { openFile } from "../../storage/stores/index.ts";
import type { SqlTextOptions } from "../backend.ts";
import { balanced } from "../sql/balanced.ts";
import { planToQuery, selectAs } from "../sql/query.ts";
import { inputsForSqlText } from "../sql/text-inputs.ts";
import { sparkAccessTo } from "./formats.ts";
import { SPARK_SQL } from "./sql/dialect.ts";
import { castTo, escapeGlob, literalSql, quoted, unsupportedOnSpark } from "./sql/text.ts";
import { checkSparkSupports } from "./supported.ts";
import { SparkSources, type Transport } from "./tables.ts";

function nameOf(table: TableDefinition): string {
  const { nameAt } = sparkAccessTo(table);
  return nameAt && table.location !== null ? nameAt(table.location) : quoted(table.name);
}

const AS_TEXT: Transport = {
  maxSeparateFiles: Number.POSITIVE_INFINITY,
  async upload(columns, batches) {
    const rows: string[][] = [];
    for await (const batch of batches)
      for (const row of rowsOf(batch)) rows.push(row.map((value, i) => literalSql(value, columns[i].type)));
    const names = columns.map(({ name }) => name);
    return `(${SPARK_SQL.inlineTable(rows, names)})`;
  },
  async open(table, paths, fields, more) {
    const select = (from: string, isStored: (name: string) => boolean): string => {
      const items = fields.map((i) => {
        const { name, type } = table.fields[i];
        return `${castTo(type, isStored(name) ? quoted(name) : "NULL")} AS _f${i}`;
      });
      return `SELECT ${items.concat(more).join(", ") || "1"} FROM ${from}`;
    };
    if (!paths) return `(${select(nameOf(table), () => true)})`;
    // Text cannot give Spark a schema, and given a folder it would choose other files and other types.
    const selects: string[] = [];
    for (const path of paths) {
      const stored = new Set(
        (await openDataFile(await openFile(path), "parquet")).fields.map(({ name }) => nameKey(name)),
      );
      selects.push(select(`parquet.${quoted(escapeGlob(path))}`, (name) => stored.has(nameKey(name))));
    }
    return `(${balanced(selects, "UNION ALL")})`;
  },
};

export async function printSparkSql(plan: Plan, options: SqlTextOptions): Promise<string> {
  checkSparkSupports(plan);
  const inputs = await inputsForSqlText(plan, options, (table) => sparkAccessTo(table).hasParquetFiles);
  const query = await planToQuery(plan, SPARK_SQL, new SparkSources(inputs, AS_TEXT), plan.kind !== "Write");
  const names = (plan.kind === "Write" ? plan.table.columns : outputOf(plan)).map(({ name }) => quoted(name));
  const select = selectAs(query, names);
  const text = plan.kind === "Write" ? `INSERT INTO ${nameOf(plan.table)}\n${select}` : select;
  // Spark substitutes its settings for `${…}`. A string can escape that, and a name cannot.
  if (text.includes("${")) throw unsupportedOnSpark("as text, a name with ${ in it", `use ${engineOption()}`);
  return `${text};\n`;
}
