/**
 * The interfaces of the runtime: what operators implement, and what they are given.
 *
 * A pipeline is a source, operators and a sink. The source is cut into pieces. One thread takes a piece through all the
 * operators, a frame at a time, and the sink makes parts of what comes out. The parts are read in the order of the
 * pieces, so rows, their order and the first error do not depend on the number of threads.
 */

import { Frame } from "../columnar/frame.ts";
import type { Row } from "../columnar/values.ts";
import type { Batch } from "../columnar/vector.ts";
import type { Region } from "../common/memory/region.ts";
import type { Owner } from "../common/threads/pool.ts";
import type { Expr } from "../expr/expr.ts";
import type { Value } from "../expr/types.ts";
import type { Environment } from "../functions/evaluate.ts";
import type { IndexMethod } from "../plan/indexes.ts";
import type { Plan } from "../plan/operators.ts";
import type { TableDefinition } from "../plan/tables.ts";
import type { Coverage } from "../search/table-indexes.ts";
import type { Snapshot } from "../storage/table.ts";
import type { KeySet } from "./join/key-set.ts";
import type { MemoryBudget } from "./memory.ts";
import type { Cache } from "./reuse/cache.ts";
import type { Masks } from "./scan/masks.ts";
import type { ValueSet } from "./value-set.ts";
import type { Waiting } from "./waiting.ts";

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
  /** The operator's time, including that of its inputs. */
  milliseconds: number;
  /** The operator's own counts by label, such as `row groups skipped`. */
  readonly counts: Map<string, number>;
}

export const newMetrics = (): OperatorMetrics => ({ rows: 0, bytes: 0, milliseconds: 0, counts: new Map() });

/** Gives an operator's batches in place of its usual implementation. */
export type Source = (execution: Execution) => Batches;

/** What a join holds, as a test of a scan's rows: its keys, or a comparison with the least or the greatest of them. */
export type RuntimeFilter = KeyFilter | { readonly operand: Expr; readonly bound: Expr };

/** It lies in the shared memory while the join runs. */
export interface KeyFilter {
  readonly operand: Expr;
  /** Whether every row must be tested, although the join tests it again. */
  readonly isExact: boolean;
  /** Whether the rows with these keys are those that go. */
  readonly blocks: boolean;
  readonly keys: KeySet;
  /** The keys, if they are few and the rows with them are those that stay. */
  readonly listed: readonly Value[] | undefined;
}

/** What an operator defines for the plan beneath it. */
export interface Definitions {
  readonly variables?: ReadonlyMap<string, Value>;
  readonly subqueries?: ReadonlyMap<string, ValueSet>;
  readonly runtimeFilters?: ReadonlyMap<Plan, readonly RuntimeFilter[]>;
  readonly sources?: ReadonlyMap<Plan, Source>;
  /** Snapshots to read in place of the run's own. */
  readonly snapshots?: ReadonlyMap<TableDefinition, Snapshot>;
  /** Each gives the rows of a `Cte`. */
  readonly ctes?: ReadonlyMap<string, () => Promise<readonly Batch[]>>;
  /** A join that is to give up if it has many pairs for each row, since the operator above has a way without them. */
  readonly watchedJoin?: Plan | null;
}

/** What is known of the use of a pipeline's rows. */
export interface Demand {
  /** A test that they are about to meet. */
  readonly filter?: Expr | undefined;
  /** The most that will be read. */
  readonly wanted?: number | undefined;
}

export interface Execution {
  /** The same run, in which these names are defined too. */
  within(definitions: Definitions): Execution;
  /** Runs an operator that gives batches. `wanted` is the most rows that the caller will read, if it stops early. */
  batches(node: Plan, wanted?: number): Batches;
  /**
   * Runs an operator as a pipeline, for the caller to add operators and a sink to. `readers` are all the expressions
   * that will read its rows, if those are known. A column that none of them names may then be given as nulls.
   */
  pipeline(node: Plan, readers?: readonly Expr[], demand?: Demand): Pipeline;
  /** Runs an operator that gives rows. */
  rows(node: Plan): Rows;
  /** The rows of a `Cte`. */
  cte(name: string): Promise<readonly Batch[]>;
  /** As the table was when the statement started. */
  snapshot(table: TableDefinition): Snapshot;
  /** What an index covers of that snapshot. Undefined if it is not to be used, and then it covers nothing. */
  coverage<Method extends IndexMethod>(
    table: TableDefinition,
    index: string,
    method: Method,
  ): Promise<Coverage<Method> | undefined>;
  /** The call's own number of lists to probe, which overrides the plan's. */
  readonly probes: number | undefined;
  /** The share of the true nearest rows that an index search aims for. */
  readonly recall: number | undefined;
  /** Whether the call has masks, restrictions or policies, so that statistics may tell of rows that it must not see. */
  readonly hidesRows: boolean;
  /** Undefined where nothing is kept for later queries. */
  readonly cache: Cache | undefined;
  /** What the joins above a scan have put on it. */
  readonly runtimeFilters: ReadonlyMap<Plan, readonly RuntimeFilter[]>;
  readonly watchedJoin: Plan | null;
  /** All that an expression needs, apart from the positions of its columns. */
  readonly environment: Required<Omit<Environment, "position">>;
  readonly masks: Masks;
  /** The results of the `Subquery` operators that have run, by name. */
  readonly subqueries: ReadonlyMap<string, ValueSet>;
  readonly memory: MemoryBudget;
  /** Whether operators' rows and time are wanted. */
  readonly isMeasured: boolean;
  /** Adds to one of an operator's counts. Use `rows` for an input that was fused into its consumer. */
  count(node: Plan, label: string, amount: number): void;
  /** Adds what another thread measured of an operator. */
  record(node: Plan, metrics: OperatorMetrics): void;
  /** Has what is measured of a copy of an operator, which runs in its place, go to that operator. */
  measureAs(copy: Plan, node: Plan): void;
  /** Gives a way to take back what a plan's operators count from now on, should it be given up. Their time stays. */
  markCounts(plan: Plan): () => void;
  /** What the thread pool knows this run by. Every scope of one run has the same owner. */
  readonly owner: Owner;
  /** Throws if the run was cancelled, and now and then lets the event loop turn. Await it in any long loop. */
  pause(): Promise<void> | undefined;
}

/** What each thread gives the sources, operators and sinks that it starts. */
export interface Context {
  /** On another thread it has only the parameters, variables and subqueries that the step's expressions use. */
  readonly execution: Execution;
  /** The most rows in a frame of this pipeline. */
  readonly frameRows: number;
  /** A region that is freed when this thread is done with the pipeline, if it has not been before. */
  region(holder: string): Region;
  /** As `region`, for a few megabytes at most, which the budget never refuses. */
  scratch(): Region;
}

export interface SourceReader<Input, Outcome> {
  /** Frames of any length but 0, each valid until the next is asked for. What it returns goes to `Piece.finish`. */
  read(input: Input): AsyncGenerator<Frame, Outcome> | Waiting<Frame, Outcome>;
}

/** No empty frame goes further. This one lets the thread pause, so an operator gives it now and then in a long search. */
export const NO_ROWS = Frame.of({ length: 0, columns: [] });

/** An operator runs in the scratch region, which is rewound after each frame. What it keeps must lie elsewhere. */
export interface Operator {
  /**
   * Frames of at most `FRAME_ROWS` rows, or as many as `frame` has. One that is given must not be used again, since what
   * later operators copied into it is gone. If a row fails, it first gives the rows ahead of that one, and only then throws.
   */
  process(frame: Frame): Iterable<Frame>;
}

/** Like an operator, it runs in the scratch region and must copy what it keeps. */
export interface Sink<Part> {
  add(frame: Frame): void;
  /** Whether a part should be taken before the piece ends. It must not depend on time or on other threads. */
  readonly isFull: boolean;
  /**
   * All that was added since the last part. It is called outside any region, also when a later row has failed. A part
   * may hold blocks of the shared memory, for its reader to free, and ordinary arrays that nothing else uses.
   */
  take(): Part | undefined;
}

/**
 * How to start a source, an operator or a sink from plain data. `pipeline/steps.ts` lists those that other threads know.
 * A generator function is best not made in `start`: each has a new prototype, so V8 must learn its callers again.
 */
export interface StepKind<Spec, Started> {
  readonly name: string;
  start(spec: Spec, context: Context): Started;
}

/** A source, an operator or a sink that is yet to be started. */
export interface Step<Started> {
  readonly kind: StepKind<never, Started>;
  /** Plain data, arrays in the shared memory, and instances of shared classes. */
  readonly spec: unknown;
  /** Makes what a worker gets in place of `spec`, if that holds more than it needs. */
  readonly specForWorker?: (() => unknown) | undefined;
  /** The run as it is at this step's place in the plan. */
  readonly execution: Execution;
  /** All that it evaluates. */
  readonly exprs: readonly Expr[];
  /** The operator of the plan whose rows it gives, for `explain --analyze`. */
  readonly node?: Plan | undefined;
  readonly mustRunOnMainThread?: boolean | undefined;
  /** Whether it computes nothing, but only passes columns on or copies them. */
  readonly onlyCopies?: boolean | undefined;
  /** Whether it suits frames of `LONG_FRAME_ROWS`. By default a source does not, and any other step does. */
  readonly suitsLongFrames?: boolean | undefined;
  /** For a sink whose reader may be slow, the bytes of a part. Threads then work less far ahead where parts are large. */
  readonly sizeOfPart?: ((part: never) => number) | undefined;
}

export const step = <Spec, Started>(
  kind: StepKind<Spec, Started>,
  spec: NoInfer<Spec>,
  execution: Execution,
  more: Partial<Omit<Step<Started>, "kind" | "spec" | "execution">> = {},
): Step<Started> => ({
  kind,
  spec,
  execution,
  exprs: more.exprs ?? [],
  node: more.node,
  specForWorker: more.specForWorker,
  mustRunOnMainThread: more.mustRunOnMainThread,
  onlyCopies: more.onlyCopies,
  suitsLongFrames: more.suitsLongFrames,
  sizeOfPart: more.sizeOfPart,
});

export interface Piece<Input = unknown, Outcome = unknown> {
  /** What the source's reader is given on the main thread. */
  readonly input: Input;
  /** About how many rows' worth of work it is. Little work in all stays on the main thread. */
  readonly rows: number;
  /** Whether its rows are arrays of the main thread, ready to read, which a worker would have to be sent a copy of. */
  readonly isInMainMemory?: boolean;
  /** Whether it has steps that are too long for the event loop to wait for. It then goes to a worker, even alone. */
  readonly mustLeaveMainThread?: boolean;
  /** Whether `forWorker` fetches or parses it on the main thread, which must do so for the pieces in their order. */
  readonly isReadForWorker?: boolean;
  /** The input as plain data, for another thread. Absent if only the main thread can read it. */
  readonly forWorker?: (() => Input | Promise<Input>) | undefined;
  /** Called on the main thread, in order, once the piece has been read to its end. */
  finish?(findings: Outcome): void;
}

/** A source with the operators above it. A union has several, and so has a join that ends with its unmatched rows. */
export interface Segment {
  readonly source: Step<SourceReader<never, unknown>>;
  readonly pieces: AsyncIterable<Piece> | Iterable<Piece>;
  readonly operators: readonly Step<Operator>[];
}

/** Each segment is run to its end before the next is asked for, so a generator can free what its segments used. */
export type Pipeline = AsyncIterable<Segment>;

export async function* through(pipeline: Pipeline, operator: Step<Operator>): AsyncGenerator<Segment> {
  for await (const { source, pieces, operators } of pipeline)
    yield { source, pieces, operators: [...operators, operator] };
}
