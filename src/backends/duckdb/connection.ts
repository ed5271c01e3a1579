/** Runs plans on DuckDB, in this process. Each statement has a DuckDB connection of its own. */

import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { DuckDBConnection, DuckDBInstance, DuckDBResult } from "@duckdb/node-api";
import { piecesOf } from "../../columnar/gather.ts";
import type { Batch } from "../../columnar/vector.ts";
import { stopIfAborted } from "../../common/errors.ts";
import { threadCount } from "../../common/threads/pool.ts";
import type { DataType } from "../../expr/types.ts";
import { maxCardinality } from "../../plan/analysis/properties.ts";
import type { Plan } from "../../plan/operators.ts";
import { outputOf } from "../../plan/tree.ts";
import type { Batches } from "../../runtime/execution.ts";
import { budgetInBytes } from "../../runtime/memory.ts";
import type { Connection, Inputs } from "../backend.ts";
import type { Upload } from "../sql/bitmaps.ts";
import { planToQuery, type Query, selectFrom } from "../sql/query.ts";
import { runChecksLocally } from "./checks.ts";
import { fromDuckDbError } from "./errors.ts";
import { Kernels } from "./kernels.ts";
import { loadDuckDb } from "./package.ts";
import { withShortDecimals } from "./short-decimals.ts";
import { duckDbSql } from "./sql/dialect.ts";
import { castTo, typeText } from "./sql/text.ts";
import { checkDuckDbSupports } from "./supported.ts";
import { DuckDbSources } from "./tables.ts";
import { Vectors } from "./vectors.ts";

/** The least memory that DuckDB needs for each thread in order to spill. */
const MIN_BYTES_A_THREAD = 2 ** 27;

/** The interval between repeated interrupts. DuckDB ignores one that comes just before a query starts. */
const INTERRUPT_MS = 20;

/** A result with no more rows than this is fetched whole, which takes fewer calls. */
const MAX_UNSTREAMED_ROWS = 2048;

/** To stream a query, DuckDB prepares it and then plans it again. Given as a parameter, it is planned once. */
const streamed = (connection: DuckDBConnection, query: Query, items: readonly string[]): Promise<DuckDBResult> =>
  connection.stream(selectFrom({ ...query, prelude: "", from: "query($1)" }, items), [
    selectFrom({ ...query, orderBy: "" }, ["*"]),
  ]);

const settings = (): Record<string, string> => ({
  autoinstall_known_extensions: "false",
  autoload_known_extensions: "false",
  threads: `${threadCount()}`,
  memory_limit: `${Math.ceil(Math.max(budgetInBytes(), MIN_BYTES_A_THREAD * threadCount()))}B`,
  temp_directory: join(tmpdir(), `rowless-${randomUUID()}`),
  // The SQL sorts wherever order matters.
  preserve_insertion_order: "false",
  // A file may be replaced between two statements within the resolution of its time.
  enable_external_file_cache: "false",
  // DuckDB reads only local files, for which handing the reads to other threads costs more than it hides.
  async_threads: "0",
  // rowless has shared what it pays to share, and DuckDB can deadlock on a subplan that it shares beneath a limit.
  disabled_optimizers: "common_subplan",
});

export class DuckDbConnection implements Connection {
  readonly #duckdb = loadDuckDb();
  readonly #vectors = new Vectors(this.#duckdb.bindings);
  readonly #kernels = new Kernels(this.#duckdb);
  #instance: Promise<DuckDBInstance> | undefined;

  check(plan: Plan): void {
    checkDuckDbSupports(plan);
  }

  async *batches(plan: Plan, inputs: Inputs, signal?: AbortSignal): AsyncGenerator<Batch> {
    const batchesOf = (query: Plan): Batches => this.#query(query, inputs, signal);
    yield* plan.kind === "Write" ? runChecksLocally(plan, batchesOf, inputs, signal) : batchesOf(plan);
  }

  async *#query(plan: Plan, inputs: Inputs, signal: AbortSignal | undefined): AsyncGenerator<Batch> {
    this.#instance ??= this.#duckdb.api.DuckDBInstance.create(":memory:", settings());
    const connection = await (await this.#instance).connect();
    let thrown: unknown;
    const kernels = this.#kernels.use((error) => {
      thrown ??= error;
    });
    const watch = signal && setInterval(() => signal.aborted && connection.interrupt(), INTERRUPT_MS).unref();
    let result: DuckDBResult | undefined;
    try {
      const sources = new DuckDbSources(inputs, this.#uploadTo(connection, signal));
      const query = await planToQuery(
        await withShortDecimals(plan, inputs),
        duckDbSql(kernels.fallback),
        sources,
        true,
      );
      await kernels.register(connection);
      const types = outputOf(plan).map(({ type }) => type);
      const items = query.columns.map((column, i) => castTo(types[i], column));
      result = await (maxCardinality(plan) <= MAX_UNSTREAMED_ROWS
        ? connection.run(selectFrom(query, items))
        : streamed(connection, query, items));
      yield* this.#batchesOf(result, types, signal);
      stopIfAborted(signal);
    } catch (error) {
      stopIfAborted(signal);
      throw fromDuckDbError(thrown ?? error);
    } finally {
      clearInterval(watch);
      result?.closeSync();
      connection.closeSync();
      kernels.release();
    }
  }

  async *#batchesOf(
    result: DuckDBResult,
    types: readonly DataType[],
    signal: AbortSignal | undefined,
  ): AsyncGenerator<Batch> {
    for await (const { chunk, rowCount: length } of result) {
      stopIfAborted(signal);
      const vectorAt = (i: number) => this.#duckdb.bindings.data_chunk_get_vector(chunk, i);
      yield { length, columns: types.map((type, i) => this.#vectors.read(vectorAt(i), length, type)) };
    }
  }

  /** Rows go into temporary tables, which can spill, and which end with the connection. */
  #uploadTo(connection: DuckDBConnection, signal: AbortSignal | undefined): Upload {
    const { api, bindings } = this.#duckdb;
    let count = 0;
    return async (columns, batches) => {
      const table = `_sent_${++count}`;
      await connection.run(
        `CREATE TEMP TABLE ${table} (${columns.map(({ name, type }) => `${name} ${typeText(type)}`).join(", ")})`,
      );
      const appender = await connection.createAppender(table, "main", "temp");
      const types = columns.map((_, i) => appender.columnType(i));
      try {
        for await (const batch of batches) {
          for (const piece of piecesOf(batch, bindings.vector_size())) {
            const chunk = api.DuckDBDataChunk.create(types, piece.length);
            for (const [i, column] of piece.columns.entries())
              this.#vectors.write(bindings.data_chunk_get_vector(chunk.chunk, i), column);
            appender.appendDataChunk(chunk);
          }
          await setImmediate();
          stopIfAborted(signal);
        }
      } finally {
        appender.closeSync();
      }
      return table;
    };
  }

  async close(): Promise<void> {
    (await this.#instance?.catch(() => undefined))?.closeSync();
  }
}
