/** The back ends, as `--engine` and `optimize --format` name them. */
import type { Backend, Engine } from "./backend.ts";

/** An engine has neither rowless's indexes nor a cheap way to fetch a row by its address, and filters scans itself. */
const unsuitedRules = [
  "use-vector-index",
  "fetch-columns-late",
  "mask-search-by-join",
  "mask-subqueries-by-keys",
  "bound-groups-by-top-k",
];

const SPARK: Backend = {
  title: "Spark",
  planDialect: "spark",
  unsuitedRules,
  connect: async (address) => new (await import("./spark/connection.ts")).SparkConnection(address),
  sqlOf: async (plan, options) => (await import("./spark/print.ts")).printSparkSql(plan, options),
};

const DUCKDB: Backend = {
  title: "DuckDB",
  unsuitedRules,
  connect: async () => new (await import("./duckdb/connection.ts")).DuckDbConnection(),
  sqlOf: async (plan, options) => (await import("./duckdb/print.ts")).printDuckDbSql(plan, options),
};

export const SQL_FORMATS = { "spark-sql": SPARK, "duckdb-sql": DUCKDB } as const satisfies Record<string, Backend>;

export type SqlFormat = keyof typeof SQL_FORMATS;

/** Any address but `duckdb` is Spark's, whose parser says what is wrong with a bad one. */
export async function engineAt(address: string): Promise<Engine> {
  const backend = address.toLowerCase() === "duckdb" ? DUCKDB : SPARK;
  return { backend, connection: await backend.connect(address) };
}
