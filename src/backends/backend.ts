/** What a session asks of an engine that runs plans in place of rowless's own runtime. */

import type { Batch } from "../columnar/vector.ts";
import type { Parameter } from "../expr/expr.ts";
import type { Value } from "../expr/types.ts";
import type { Plan, Write } from "../plan/operators.ts";
import type { StoredSchema, TableDefinition } from "../plan/tables.ts";
import type { Masks, resolveMasks } from "../runtime/scan/masks.ts";
import type { Snapshot } from "../storage/table.ts";
import type { FileWriter } from "../storage/tables/delta/file-writer.ts";

/** The snapshots, masks and parameter values that a plan reads, fixed when it starts. */
export interface Inputs {
  /** A table with no snapshot is read by name, and has addresses only if it has a column of them. */
  readonly snapshots: ReadonlyMap<TableDefinition, Snapshot>;
  readonly masks: Masks;
  /** Undefined if the parameter has no value. */
  readonly parameter: (parameter: Parameter) => Value | undefined;
}

export interface Connection {
  /** Throws if the engine cannot run the plan. Nothing is sent to the engine. */
  check(plan: Plan): void;
  /** The schema of a table in the engine's own catalog. An engine without one omits this method and `snapshot`. */
  schemaAt?(location: string): Promise<StoredSchema>;
  /** The files of a table that only the engine can see. Undefined if its rows have no addresses. */
  snapshot?(table: TableDefinition, signal?: AbortSignal): Promise<Snapshot | undefined>;
  /** The rows of a query, or the checked rows of a `Write`. */
  batches(plan: Plan, inputs: Inputs, signal?: AbortSignal): AsyncGenerator<Batch>;
  /** Calls `commit` with a writer of the table's data files, and gives the number of rows written. Without it, rowless writes the `batches`. */
  write?(
    plan: Write,
    inputs: Inputs,
    commit: (writer: FileWriter) => Promise<void>,
    signal?: AbortSignal,
  ): Promise<number>;
  /** The text of the engine's own physical plan. Nothing runs. Absent if no dialect reads that text. */
  explain?(plan: Plan, inputs: Inputs, signal?: AbortSignal): Promise<string>;
  close(): Promise<void>;
}

export interface SqlTextOptions {
  /** The tables that earlier statements of the script insert into. */
  readonly written: ReadonlySet<TableDefinition>;
  readonly parameter: Inputs["parameter"];
  /** The masks that the library was given. */
  readonly external: Parameters<typeof resolveMasks>[1]["external"];
  readonly onWarning?: ((message: string) => void) | undefined;
}

/** A kind of engine. A back end's modules load when `connect` or `sqlOf` is first called. */
export interface Backend {
  /** The engine's name in messages. */
  readonly title: string;
  /** The dialect that reads the text which `Connection.explain` gives. */
  readonly planDialect?: "spark";
  /** The built-in rules whose results the engine has no good way to run. */
  readonly unsuitedRules: readonly string[];
  /** `address` is the value of `--engine`. Nothing is sent until the connection is used. */
  connect(address: string): Promise<Connection>;
  /** Prints a plan as SQL text, without connecting to the engine. */
  sqlOf(plan: Plan, options: SqlTextOptions): Promise<string>;
}

/** A back end, and one connection to it. */
export interface Engine {
  readonly backend: Backend;
  readonly connection: Connection;
}
