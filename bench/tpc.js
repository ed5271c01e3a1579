// TPC-H and TPC-DS: tables and queries from DuckDB 1.0's generators, made once and kept outside the checkout.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { DuckDBInstance } from "@duckdb/node-api";
import { cached, condaPython } from "./harness.js";

/** The path of each table of `"tpch"` or `"tpcds"`, and the text of each query in standard SQL, both by name. */
export function tpcSuite(suite, scale) {
  const folder = cached("data", `${suite}-${scale}`);
  const queries = join(folder, "queries.json");
  if (!existsSync(queries)) {
    const script = fileURLToPath(new URL("tpc_data.py", import.meta.url));
    execFileSync(condaPython("tpc", "python-duckdb=1.0.0"), [script, suite, String(scale), folder]);
  }
  const files = readdirSync(folder).filter((name) => name.endsWith(".parquet"));
  return {
    tables: Object.fromEntries(files.map((name) => [basename(name, ".parquet"), join(folder, name)])),
    queries: JSON.parse(readFileSync(queries, "utf8")),
  };
}

export const sqlString = (text) => `'${text.replaceAll("'", "''")}'`;

/** A connection to DuckDB on all cores, with a view of each Parquet file. */
export async function duckDbOver(tables) {
  const instance = await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" });
  const connection = await instance.connect();
  for (const [name, path] of Object.entries(tables))
    await connection.run(`CREATE VIEW ${name} AS FROM read_parquet(${sqlString(path)})`);
  return connection;
}
