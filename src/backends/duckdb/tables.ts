/** A plan's tables, made ready for DuckDB to read. */

import { isObjectPath } from "../../common/paths.ts";
import type { Parameter } from "../../expr/expr.ts";
import { TIMESTAMP, unconstrained } from "../../expr/types.ts";
import type { TableDefinition } from "../../plan/tables.ts";
import type { Fragment } from "../../storage/table.ts";
import { balanced } from "../sql/balanced.ts";
import type { AddressNeed, Source } from "../sql/sources.ts";
import { TableSources } from "../sql/tables.ts";
import { castTo, fromUtc, inUtc, literalSql, quoted, stringSql } from "./sql/text.ts";

/** Escapes glob characters, because DuckDB reads every path as a pattern. */
const escapeGlob = (path: string): string => path.replace(/[*?[]/g, "[$&]");

/** DuckDB must not read folder names as partitions, nor trust float statistics that leave NaN out. */
const OPTIONS = "hive_partitioning = false, can_have_nan = true";

/** Files that one `read_parquet` can read, and each field's SQL in them, which is null for a constant. */
interface FileGroup {
  readonly items: readonly (string | null)[];
  readonly files: Fragment[];
}

/** Undefined unless DuckDB is sure to read each of the fields from each file as rowless does. */
async function fileGroupsOf(
  fragments: readonly Fragment[],
  table: TableDefinition,
  fields: readonly number[],
): Promise<FileGroup[] | undefined> {
  const groups = new Map<string, FileGroup>();
  for (const fragment of fragments) {
    const { file } = fragment;
    if (!file || isObjectPath(file.path) || file.path.includes("\\")) return undefined;
    // This module loads Arrow, which a plan that reads no file does not need.
    const columns = await (await import("./parquet-columns.ts")).parquetColumnsOf(file.path);
    if (!columns) return undefined;
    const constants = file.constants();
    const items = fields.map((i) =>
      constants.has(i) ? null : columns.sqlOf({ ...table.fields[i], type: unconstrained(table.fields[i].type) }),
    );
    if (!items.every((item) => item !== undefined)) return undefined;
    if (!(await columns.areIntact(fields.map((i) => table.fields[i])))) return undefined;
    const key = columns.schemaKey + JSON.stringify(items);
    const group = groups.get(key) ?? { items, files: [] };
    groups.set(key, group);
    group.files.push(fragment);
  }
  return [...groups.values()];
}

/** A value for each file of a `read_parquet`. */
const byFile = (values: readonly string[]): string =>
  new Set(values).size === 1 ? values[0] : `[${values.join(", ")}][CAST(file_index AS BIGINT) + 1]`;

export class DuckDbSources extends TableSources {
  protected readonly unnested = "unnest(block) AS block, unnest(bits) AS bits";

  parameter(parameter: Parameter): string {
    const value = this.parameterValue(parameter);
    if (value !== undefined) return literalSql(value, parameter.type);
    if (!parameter.isClock) return castTo(parameter.type, `$${quoted(parameter.name)}`);
    return fromUtc(`CAST(${inUtc("now()", TIMESTAMP)} AS ${parameter.type.kind.toUpperCase()})`, parameter.type);
  }

  protected async named(table: TableDefinition, fields: readonly number[], need: AddressNeed): Promise<Source> {
    const items = fields.map((i) => `${castTo(table.fields[i].type, quoted(table.fields[i].name))} AS _f${i}`);
    if (need === "needed") items.push("CAST(_rowaddr AS BIGINT) AS _address");
    return { sql: `SELECT ${items.join(", ") || "1"} FROM ${quoted(table.name)}`, isAddressed: need === "needed" };
  }

  protected async files(
    table: TableDefinition,
    fields: readonly number[],
    fragments: readonly Fragment[],
    isAddressed: boolean,
  ): Promise<Source | undefined> {
    if (table.differsFromFiles) return undefined;
    const groups = await fileGroupsOf(fragments, table, fields);
    if (!groups) return undefined;
    const selects = groups.map(({ items, files }) => {
      const constant = (field: number): string =>
        byFile(files.map(({ file }) => literalSql(file?.constants().get(field) ?? null, table.fields[field].type)));
      const list = fields.map((field, i) => `${items[i] ?? constant(field)} AS _f${field}`);
      if (isAddressed)
        list.push(`${byFile(files.map(({ id }) => `${BigInt(id) << 32n}`))} + file_row_number AS _address`);
      const paths = files.map(({ file }) => stringSql(escapeGlob(file?.path ?? "")));
      return `SELECT ${list.join(", ") || "1"} FROM read_parquet([${paths.join(", ")}], ${OPTIONS})`;
    });
    return { sql: balanced(selects, "UNION ALL"), isAddressed };
  }
}
