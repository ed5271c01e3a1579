/** The temporary views through which one statement's SQL reads files and what was sent. */
import { randomUUID } from "node:crypto";
import type { NamedType } from "../../columnar/arrow/to.ts";
import { concatBatches } from "../../columnar/concat.ts";
import { piecesOf } from "../../columnar/gather.ts";
import { type Batch, sizeOfBatch } from "../../columnar/vector.ts";
import { RowlessError } from "../../common/errors.ts";
import type { TableDefinition } from "../../plan/tables.ts";
import { streamBytes } from "../../storage/formats/arrow/write.ts";
import { relationAt } from "./catalog.ts";
import type { SparkClient } from "./connect/client.ts";
import { expressions, type Relation } from "./connect/protocol.ts";
import { toSparkVector } from "./results.ts";
import { escapeGlob, quoted, sparkType, typeText } from "./sql/text.ts";
import type { Transport } from "./tables.ts";

/** Well under the 128 MB that Spark takes in one message. */
const PIECE_BYTES = 2 ** 24;
/** The limit on one statement's uploads, all of which Spark's driver holds in memory. */
const MAX_SENT = 2 ** 29;

/** The folders above a file are not to be read as partitions. */
const FILES_ONLY = { recursiveFileLookup: "true" };

export class Views implements Transport {
  readonly maxSeparateFiles = 8;
  readonly #client: SparkClient;
  readonly #signal: AbortSignal | undefined;
  readonly #names: string[] = [];
  #sent = 0;

  constructor(client: SparkClient, signal: AbortSignal | undefined) {
    this.#client = client;
    this.#signal = signal;
  }

  async #create(input: Relation): Promise<string> {
    const name = `rowless_${randomUUID().replaceAll("-", "")}`;
    this.#names.push(name);
    for await (const _ of this.#client.execute({ command: { createDataframeView: { input, name } } }, this.#signal));
    return name;
  }

  readonly open = async (
    table: TableDefinition,
    paths: readonly string[] | null,
    fields: readonly number[],
    more: readonly string[],
  ): Promise<string> => {
    const schema =
      fields.map((i) => `${quoted(table.fields[i].name)} ${typeText(table.fields[i].type)}`).join(", ") || "_none INT";
    const input = paths
      ? {
          read: {
            dataSource: {
              format: "parquet",
              schema,
              options: FILES_ONLY,
              paths: paths.map((path) => `file:${escapeGlob(path)}`),
            },
          },
        }
      : await relationAt(this.#client, table.location ?? table.name, this.#signal);
    const items = fields.map((i) => `${quoted(table.fields[i].name)} AS _f${i}`).concat(more);
    return this.#create({ project: { input, expressions: expressions(items.length > 0 ? items : ["1"]) } });
  };

  readonly upload = async (
    columns: readonly NamedType[],
    batches: Iterable<Batch> | AsyncIterable<Batch>,
  ): Promise<string> => {
    const views = [] as string[];
    const sent = columns.map(({ name, type }) => ({ name, type: sparkType(type) }));
    let held = { batches: [] as Batch[], bytes: 0 };
    const send = async (): Promise<void> => {
      this.#sent += held.bytes;
      if (this.#sent > MAX_SENT) {
        const hint = "write the table as Parquet, where Spark can see it";
        throw new RowlessError(
          "limit",
          "the rows and masks of one statement are over the limit of 512 MB that is sent to Spark",
          { hint },
        );
      }
      views.push(await this.#create({ localRelation: { data: streamBytes(sent, concatBatches(held.batches, sent)) } }));
      held = { batches: [], bytes: 0 };
    };
    for await (const batch of batches) {
      for (const { length, columns } of piecesOf(batch, Math.ceil((batch.length * PIECE_BYTES) / sizeOfBatch(batch)))) {
        const piece = { length, columns: columns.map(toSparkVector) };
        held.batches.push(piece);
        held.bytes += sizeOfBatch(piece);
        if (held.bytes >= PIECE_BYTES) await send();
      }
    }
    if (held.batches.length > 0 || views.length === 0) await send();
    return views.length === 1 ? views[0] : `(${views.map((view) => `SELECT * FROM ${view}`).join(" UNION ALL ")})`;
  };

  /** Drops the views, and never throws. Spark removes any that remain when the session ends. */
  async drop(): Promise<void> {
    const drop = async (viewName: string): Promise<void> => {
      const signal = AbortSignal.timeout(3000);
      for await (const _ of this.#client.execute({ root: { catalog: { dropTempView: { viewName } } } }, signal));
    };
    await Promise.allSettled(this.#names.splice(0).map(drop));
  }
}
