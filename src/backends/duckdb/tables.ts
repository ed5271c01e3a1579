/** A plan's tables, made ready for DuckDB to read. */

import { isObjectPath } from "../../common/paths.ts";
import type { Parameter } from "../../plan/expr.ts";
import type { TableDefinition } from "../../plan/tables.ts";
import { containsType, type DataType, nameKey, sameType, TIMESTAMP, unconstrained } from "../../plan/types.ts";
import { canReadAs } from "../../storage/arrow/readable.ts";
import { openDataFile } from "../../storage/data-file.ts";
import { openFile } from "../../storage/stores/index.ts";
import type { Fragment } from "../../storage/table.ts";
import { balanced } from "../sql/chain.ts";
import type { AddressNeed, Source } from "../sql/sources.ts";
import { TableSources } from "../sql/tables.ts";
import { castTo, fromUtc, inUtc, literalOf, quoted, stringOf } from "./sql/text.ts";

/** DuckDB reads every path as a pattern. */
const unglobbed = (path: string): string => path.replace(/[*?[]/g, "[$&]");

/** Folders are no partitions to DuckDB, and a float may be NaN whatever its statistics say. */
const OPTIONS = "hive_partitioning = false, can_have_nan = true";

const isNested = (type: DataType): boolean => containsType(type, ({ kind }) => kind === "struct");

/** How one file gives each field: as SQL, or null for a constant. Undefined if DuckDB would read it otherwise than rowless. */
async function itemsOf(
  { file }: Fragment,
  table: TableDefinition,
  fields: readonly number[],
): Promise<(string | null)[] | undefined> {
  if (!file || isObjectPath(file.path) || file.path.includes("\\")) return undefined;
  const stored = (await openDataFile(await openFile(file.path), "parquet")).fields;
  if (stored.some(({ name }) => /^file_(index|row_number)$/i.test(name))) return undefined;
  const items: (string | null)[] = [];
  for (const field of fields) {
    const type = unconstrained(table.fields[field].type);
    const [found, another] = stored.filter(({ name }) => nameKey(name) === nameKey(table.fields[field].name));
    if (!found || file.constants().has(field)) {
      items.push(null);
      continue;
    }
    const isPlain = sameType(found.type, type) || (!isNested(type) && canReadAs(found.type, type, false));
    if (another || !isPlain || containsType(found.type, (part) => part.kind === "timestamp" && part.unit === "ns"))
      return undefined;
    // A timestamp may be stored with or without its zone, and the session's must not matter.
    items.push(
      type.kind === "timestamp"
        ? `make_timestamp${type.zoned ? "tz" : ""}(epoch_us(${quoted(found.name)}))`
        : castTo(type, quoted(found.name)),
    );
  }
  return items;
}

/** A value for each file of a `read_parquet`. */
const byFile = (values: readonly string[]): string =>
  new Set(values).size === 1 ? values[0] : `[${values.join(", ")}][CAST(file_index AS BIGINT) + 1]`;

export class DuckDbSources extends TableSources {
  protected readonly unnested = "unnest(block) AS block, unnest(bits) AS bits";

  parameter(parameter: Parameter): string {
    const value = this.parameterValue(parameter);
    if (value !== undefined) return literalOf(value, parameter.type);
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
    const alike = new Map<string, { readonly items: (string | null)[]; readonly files: Fragment[] }>();
    for (const fragment of fragments) {
      const items = await itemsOf(fragment, table, fields);
      if (!items) return undefined;
      const group = alike.get(String(items)) ?? { items, files: [] };
      alike.set(String(items), group);
      group.files.push(fragment);
    }
    const selects = Array.from(alike.values(), ({ items, files }) => {
      const constant = (field: number): string =>
        byFile(files.map(({ file }) => literalOf(file?.constants().get(field) ?? null, table.fields[field].type)));
      const list = fields.map((field, i) => `${items[i] ?? constant(field)} AS _f${field}`);
      if (isAddressed)
        list.push(`${byFile(files.map(({ id }) => `${BigInt(id) << 32n}`))} + file_row_number AS _address`);
      const paths = files.map(({ file }) => stringOf(unglobbed(file?.path ?? "")));
      return `SELECT ${list.join(", ") || "1"} FROM read_parquet([${paths.join(", ")}], ${OPTIONS})`;
    });
    return { sql: balanced(selects, "UNION ALL"), isAddressed };
  }
}
