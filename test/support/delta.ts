/** Delta tables for tests: running scripts on them, and reading and forging their logs as another writer would. */
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Rowless } from "../../src/index.ts";
import { folderWith } from "./temporary-folder.ts";

export const newPath = (): string => join(folderWith({}), "the table");

export const commitFile = (table: string, version: number): string =>
  join(table, "_delta_log", `${String(version).padStart(20, "0")}.json`);

export const actionsAt = (table: string, version: number) =>
  readFileSync(commitFile(table, version), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

export const actionAt = (table: string, version: number, name: string) =>
  actionsAt(table, version).find((action) => action[name])[name];

export const addsAt = (table: string, version: number) => actionsAt(table, version).flatMap(({ add }) => add ?? []);

export const commitCount = (table: string): number =>
  readdirSync(join(table, "_delta_log")).filter((name) => /^\d+\.json$/.test(name)).length;

export function commit(table: string, version: number, ...actions: object[]): void {
  mkdirSync(join(table, "_delta_log"), { recursive: true });
  writeFileSync(commitFile(table, version), actions.map((action) => JSON.stringify(action)).join("\n"), { flag: "wx" });
}

export const field = (name: string, type: unknown, nullable = true, metadata = {}) => ({
  name,
  type,
  nullable,
  metadata,
});

export const struct = (...fields: object[]) => ({ type: "struct", fields });

/** An empty table that another engine made. */
export function foreignTable(fields: object[], { protocol = {}, configuration = {}, partitionColumns = [] } = {}) {
  const table = newPath();
  const schemaString = JSON.stringify(struct(...fields));
  commit(
    table,
    0,
    { protocol: { minReaderVersion: 1, minWriterVersion: 3, ...protocol } },
    {
      metaData: {
        id: "t",
        format: { provider: "parquet", options: {} },
        schemaString,
        partitionColumns,
        configuration,
      },
    },
  );
  return table;
}

/** Commits the properties, as `ALTER TABLE` does. */
export function alter(table: string, properties: Record<string, string>): void {
  const metaData = actionAt(table, 0, "metaData");
  const configuration = { ...metaData.configuration, ...properties };
  commit(table, commitCount(table), { metaData: { ...metaData, configuration } });
}

export const listing = (table: string): string[] => readdirSync(table, { recursive: true }).map(String).sort();

/** Runs a script in which the table is `t`, and gives each row's values. */
export async function on(table: string, text: string, options = {}): Promise<unknown[][]> {
  const result = await new Rowless({ tables: { t: table } }).query(text, options);
  return result.toArray().map((row) => row.toArray());
}

export async function created(columns: string, rest = ""): Promise<string> {
  const table = newPath();
  await new Rowless().query(`CREATE TABLE t (${columns}) USING delta ${rest} LOCATION '${table}'`);
  return table;
}

/** A query of `n`, from 0 up to 10 to the power of `digits`. */
export function numbers(digits: number): string {
  const names = Array.from({ length: digits }, (_, i) => `d${i}`);
  const from = names.map((name) => `(VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) ${name}(n)`);
  return `(SELECT ${names.map((name, i) => `${name}.n * ${10 ** i}`).join(" + ")} AS n FROM ${from.join(", ")} ORDER BY n)`;
}
