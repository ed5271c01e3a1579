/** The back ends, as `--engine` and `optimize --format` name them. */
import type { Backend, Engine } from "./backend.ts";

const SPARK: Backend = {
  title: "Spark",
  planDialect: "spark",
  // Spark has neither rowless's indexes nor a cheap way to fetch a row by its address.
  unsuitedRules: ["use-vector-index", "fetch-columns-late", "mask-search-by-join"],
  connect: async (address) => new (await import("./spark/connection.ts")).SparkConnection(address),
  sqlOf: async (plan, options) => (await import("./spark/print.ts")).sparkSqlOf(plan, options),
};

export const SQL_FORMATS = { "spark-sql": SPARK } as const satisfies Record<string, Backend>;

export type SqlFormat = keyof typeof SQL_FORMATS;

/** Every address is Spark's, whose parser says what is wrong with a bad one. */
export async function engineAt(address: string): Promise<Engine> {
  return { backend: SPARK, connection: await SPARK.connect(address) };
}
