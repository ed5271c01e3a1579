/** What an operator is given to run with. */

import type { Row } from "../columnar/values.ts";
import type { Batch, ColumnVector } from "../columnar/vector.ts";
import type { Owner } from "../common/threads/pool.ts";
import type { Expr } from "../expr/expr.ts";
import type { Value } from "../expr/types.ts";
import type { Environment } from "../functions/evaluate.ts";
import type { Plan } from "../plan/operators.ts";
import type { TableDefinition } from "../plan/tables.ts";
import type { Coverage } from "../search/table-indexes.ts";
import type { Snapshot } from "../storage/table.ts";
import type { MemoryBudget } from "./memory.ts";
import type { MaskCache } from "./reuse/cache.ts";
import type { Masks } from "./scan/masks.ts";
import type { ValueSet } from "./value-set.ts";

/**
 * No batch is empty. An operator that streams first gives the rows ahead of one that fails, and only then throws: so
 * whether a LIMIT above it meets the error does not depend on where batches happen to end.
 */
export type Batches = AsyncIterable<Batch>;

/** Rows travel in runs, since a promise apiece would cost more than the work. No run is empty. */
export type Rows = AsyncIterable<readonly Row[]>;

/** What `explain --analyze` shows of an operator. */
export interface OperatorMetrics {
  rows: number;
  bytes: number;
  /** Its inputs' time included. */
  milliseconds: number;
  /** Its own counts by label, such as `row groups skipped`. */
  readonly counts: Map<string, number>;
}

/** Gives an operator's batches in place of its usual implementation. */
export type Source = (execution: Execution) => Batches;

/** The keys that a join holds, as a test of a scan's rows. It is plain data, so that it can be sent to another thread. */
export interface KeyMask {
  readonly operand: Expr;
  /** Whether the rows with these keys are those that go. */
  readonly blocks: boolean;
  /** Integers that lie close together are a bit each, from `least` on. */
  readonly keys: { readonly least: number; readonly most: number; readonly bits: Int32Array } | readonly ColumnVector[];
}

/** What an operator defines for the plan beneath it. */
export interface Definitions {
  readonly variables?: ReadonlyMap<string, Value>;
  readonly subqueries?: ReadonlyMap<string, ValueSet>;
  readonly keyMasks?: ReadonlyMap<Plan, readonly KeyMask[]>;
  /** The operators of a pipeline that has been planned. Null for one that runs as usual. */
  readonly sources?: ReadonlyMap<Plan, Source | null>;
  /** Each gives the rows of a `Cte`. */
  readonly ctes?: ReadonlyMap<string, () => Promise<readonly Batch[]>>;
}

export interface Execution {
  /** The same run, in which these names are defined too. */
  within(definitions: Definitions): Execution;
  /** Runs an operator that gives batches. */
  batches(node: Plan): Batches;
  /** As `batches`, for an operator whose output is measured elsewhere. */
  unwatched(node: Plan): Batches;
  /** Runs an operator that gives rows. */
  rows(node: Plan): Rows;
  /** As the table was when the statement started. */
  snapshot(table: TableDefinition): Snapshot;
  /** What an index covers of that snapshot. Undefined if it is not to be used, and then it covers nothing. */
  coverage(table: TableDefinition, index: string): Promise<Coverage | undefined>;
  /** The call's own number of lists to probe, which overrides the plan's. */
  readonly probes: number | undefined;
  /** The share of the true nearest rows that an index search aims for. */
  readonly recall: number | undefined;
  /** Whether the call has masks, restrictions or policies, so that statistics may tell of rows that it must not see. */
  readonly hidesRows: boolean;
  /** Undefined where nothing is kept for later queries. */
  readonly cache: MaskCache | undefined;
  /** What the joins above a scan have put on it. */
  readonly keyMasks: ReadonlyMap<Plan, readonly KeyMask[]>;
  /** All that an expression needs, apart from the positions of its columns. */
  readonly environment: Required<Omit<Environment, "position">>;
  readonly masks: Masks;
  /** The results of the `Subquery` operators that have run, by name. */
  readonly subqueries: ReadonlyMap<string, ValueSet>;
  readonly memory: MemoryBudget;
  /** Adds to one of an operator's counts. Use `rows` for an input that was fused into its consumer. */
  count(node: Plan, label: string, amount: number): void;
  /** Adds what another thread measured of an operator. */
  record(node: Plan, metrics: OperatorMetrics): void;
  /** The same for all the scopes of one run. */
  readonly owner: Owner;
  /** Throws if the run was cancelled, and now and then lets the event loop turn. Await it in any long loop. */
  pause(): Promise<void> | undefined;
}
