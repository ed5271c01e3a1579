/** A connection that runs plans on a Spark cluster. Importing this module loads gRPC. */

import type { Batch } from "../../columnar/vector.ts";
import type { Plan, Write } from "../../plan/operators.ts";
import type { StoredSchema, TableDefinition } from "../../plan/tables.ts";
import { outputOf } from "../../plan/tree.ts";
import type { Snapshot } from "../../storage/table.ts";
import type { FileWriter } from "../../storage/tables/delta/file-writer.ts";
import type { Connection, Inputs } from "../backend.ts";
import { planToQuery, selectFrom } from "../sql/query.ts";
import { relationAt, remoteSchema, remoteSnapshot } from "./catalog.ts";
import { type Address, parseAddress } from "./connect/address.ts";
import { SparkClient } from "./connect/client.ts";
import { sqlRelation } from "./connect/protocol.ts";
import { shadowsMetadata } from "./files.ts";
import { readSparkBatches } from "./results.ts";
import { SPARK_SQL } from "./sql/dialect.ts";
import { checkSparkSupports } from "./supported.ts";
import { SparkSources } from "./tables.ts";
import { Views } from "./views.ts";
import { SparkWriter } from "./write.ts";

/** The session settings that the generated SQL relies on. They override the cluster's defaults. */
const SETTINGS = {
  "spark.sql.ansi.enabled": "true",
  "spark.sql.session.timeZone": "UTC",
  "spark.sql.timestampType": "TIMESTAMP_LTZ",
  "spark.sql.caseSensitive": "false",
  "spark.sql.variable.substitute": "false",
  "spark.sql.parser.escapedStringLiterals": "false",
  "spark.sql.decimalOperations.allowPrecisionLoss": "true",
  "spark.sql.analyzer.maxIterations": "10000",
  // Spark would copy a test that can fail to the other side of an equality, where more rows reach the test.
  "spark.sql.constraintPropagation.enabled": "false",
  "spark.sql.crossJoin.enabled": "true",
  "spark.sql.files.ignoreCorruptFiles": "false",
  "spark.sql.files.ignoreMissingFiles": "false",
  "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
  "spark.sql.parquet.writeLegacyFormat": "false",
  "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
  "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
  "spark.sql.parquet.int96RebaseModeInRead": "CORRECTED",
};

export class SparkConnection implements Connection {
  readonly #address: Address;
  readonly #client: SparkClient;

  constructor(connection: string) {
    this.#address = parseAddress(connection);
    this.#client = new SparkClient(this.#address, SETTINGS);
  }

  check(plan: Plan): void {
    checkSparkSupports(plan);
  }

  /** `location` is a URI, or a name in Spark's catalog. */
  async schemaAt(location: string): Promise<StoredSchema> {
    await this.#client.configure();
    return remoteSchema(this.#client, await relationAt(this.#client, location));
  }

  async snapshot(table: TableDefinition, signal?: AbortSignal): Promise<Snapshot | undefined> {
    if (shadowsMetadata(table)) return undefined;
    await this.#client.configure(signal);
    return remoteSnapshot(this.#client, await relationAt(this.#client, table.location as string, signal), signal);
  }

  async *batches(plan: Plan, inputs: Inputs, signal?: AbortSignal): AsyncGenerator<Batch> {
    const views = new Views(this.#client, signal);
    try {
      await this.#client.configure(signal);
      const query = await planToQuery(plan, SPARK_SQL, new SparkSources(inputs, views), true);
      const root = sqlRelation(
        selectFrom(
          query,
          query.columns.map((column, i) => `${column} AS c${i}`),
        ),
      );
      const types = outputOf(plan.kind === "Write" ? plan.input : plan).map(({ type }) => type);
      yield* readSparkBatches(this.#client.execute({ root }, signal), types);
    } finally {
      await views.drop();
    }
  }

  async write(
    plan: Write,
    inputs: Inputs,
    commit: (writer: FileWriter) => Promise<void>,
    signal?: AbortSignal,
  ): Promise<number> {
    const views = new Views(this.#client, signal);
    try {
      await this.#client.configure(signal);
      const writer = new SparkWriter(
        this.#client,
        plan.table,
        await planToQuery(plan, SPARK_SQL, new SparkSources(inputs, views), false),
        signal,
      );
      await commit(writer);
      return writer.rows;
    } finally {
      await views.drop();
    }
  }

  /** An adaptive plan has no transitions until it has run, so this opens a session with adaptive execution off. */
  async explain(plan: Plan, inputs: Inputs, signal?: AbortSignal): Promise<string> {
    const client = new SparkClient(this.#address, { ...SETTINGS, "spark.sql.adaptive.enabled": "false" });
    try {
      await client.configure(signal);
      const query = await planToQuery(
        plan,
        SPARK_SQL,
        new SparkSources(inputs, new Views(client, signal)),
        plan.kind !== "Write",
      );
      // Spark prints a literal's line breaks as they are, and they could pass for lines of the tree.
      const root = sqlRelation(selectFrom(query, query.columns).replace(/\\u000[ad]/g, "\\u0020"));
      const explain = { plan: { root }, explainMode: "EXPLAIN_MODE_SIMPLE" };
      return (await client.analyze({ explain }, signal)).explain?.explainString ?? "";
    } finally {
      await client.close();
    }
  }

  close(): Promise<void> {
    return this.#client.close();
  }
}
