/** An insert into a Delta table whose files Spark writes, in a fresh folder of the table. No row comes to the client. */
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { RowlessError } from "../../common/errors.ts";
import { printable } from "../../common/source.ts";
import { printName } from "../../expr/print-names.ts";
import { ERROR_CLASSES, type TableDefinition, turnsEmptyToNull } from "../../plan/tables.ts";
import { adoptFiles } from "../../storage/tables/delta/adopt.ts";
import type { Description } from "../../storage/tables/delta/describe.ts";
import type { FileWriter, NewFile } from "../../storage/tables/delta/file-writer.ts";
import { hasStrictList } from "../../storage/tables/delta/guards.ts";
import { type Query, selectFrom } from "../sql/query.ts";
import type { SparkClient } from "./connect/client.ts";
import { expressions, sqlRelation } from "./connect/protocol.ts";
import { enforceChecks, forbiddenNull, type RowCheck } from "./sql/checks.ts";
import { quoted, raise } from "./sql/text.ts";

const OPTIONS = { compression: "snappy", maxRecordsPerFile: "4000000" };

/** The checks of Delta's `guards.ts`, as SQL: empty partition values, and NULLs in lists that forbid them. */
function guardsFor(definition: TableDefinition, { deltaFields }: Description, columns: readonly string[]): RowCheck[] {
  return deltaFields.flatMap(({ name, type }, i): RowCheck[] => {
    if (turnsEmptyToNull(definition, i))
      return [
        [
          `${columns[i]} = ''`,
          raise("constraint", `a row has an empty ${printName(name)}, which a partition stores as NULL unchecked`),
        ],
      ];
    const message = `[${ERROR_CLASSES.NotNull}] NOT NULL constraint violated by a row with a NULL inside ${printName(name)}`;
    return hasStrictList(type)
      ? [[`${columns[i]} IS NOT NULL AND (${forbiddenNull(columns[i], type)})`, raise("constraint", message)]]
      : [];
  });
}

export class SparkWriter implements FileWriter {
  rows = 0;
  readonly #client: SparkClient;
  readonly #definition: TableDefinition;
  readonly #query: Query;
  readonly #signal: AbortSignal | undefined;
  readonly #table: string;
  readonly #folder = `spark-${randomUUID()}`;

  constructor(client: SparkClient, definition: TableDefinition, query: Query, signal: AbortSignal | undefined) {
    this.#client = client;
    this.#definition = definition;
    this.#query = query;
    this.#signal = signal;
    this.#table = definition.location as string;
  }

  async write(description: Description): Promise<NewFile[]> {
    const { fields, partitionedBy } = description;
    const { columns } = this.#query;
    const keys = partitionedBy.map((name) => fields.findIndex((field) => field.name === name));
    // Each partition value is prefixed with `v`, so that none can be mistaken for Hive's folder name for NULL.
    const names = keys.map((_, i) => `p${i}-${this.#folder.slice(6, 14)}`);
    const items = fields
      .flatMap(({ name }, i) => (keys.includes(i) ? [] : `${columns[i]} AS ${quoted(name)}`))
      .concat(
        keys.map((field, i) => `concat('v', coalesce(CAST(${columns[field]} AS STRING), '')) AS ${quoted(names[i])}`),
      );
    const guards = guardsFor(this.#definition, description, columns);
    const rows = sqlRelation(selectFrom(this.#query, items, guards.length > 0 ? enforceChecks(guards) : ""));
    const path = join(this.#table, this.#folder);
    const writeOperation = {
      input: { collectMetrics: { input: rows, name: this.#folder, metrics: expressions(["count(1)"]) } },
      source: "parquet",
      path: `file:${path}`,
      mode: "SAVE_MODE_ERROR_IF_EXISTS",
      partitioningColumns: names,
      options: OPTIONS,
    };
    let counted: number | undefined;
    for await (const { observedMetrics } of this.#client.execute({ command: { writeOperation } }, this.#signal))
      if (observedMetrics) counted = observedMetrics[0].values?.[0].long ?? 0;
    const adopted = existsSync(path)
      ? await adoptFiles(this.#table, this.#folder, description, (text) => text.slice(1))
      : undefined;
    if (adopted && adopted.rows === counted) {
      this.rows = adopted.rows;
      return adopted.files;
    }
    const message = `Spark wrote ${counted ?? "an unknown number of"} rows, but ${adopted?.rows ?? "none"} are in ${path}`;
    throw new RowlessError("engine", printable(message), {
      hint: "rowless and all of Spark's executors must see the table at one path",
    });
  }

  /** Removes the folder repeatedly until it stays away, because tasks that are being killed may still write to it. */
  async discard(): Promise<void> {
    const path = join(this.#table, this.#folder);
    for (let tries = 0; tries === 0 || (tries < 10 && existsSync(path)); tries++) {
      await Promise.allSettled([rm(path, { recursive: true, force: true })]);
      await setTimeout(500);
    }
  }
}
