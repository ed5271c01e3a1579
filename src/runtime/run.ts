import { type Batch, sizeOfBatch } from "../columnar/vector.ts";
import { RowlessError } from "../common/errors.ts";
import type { Owner } from "../common/threads/pool.ts";
import type { Expr } from "../expr/expr.ts";
import type { Environment } from "../functions/evaluate.ts";
import type { Plan } from "../plan/operators.ts";
import type { TableDefinition } from "../plan/tables.ts";
import { distanceKernel } from "../search/vector/distance.ts";
import type { Snapshot } from "../storage/table.ts";
import { checkBatches } from "./check/index.ts";
import type { Batches, Definitions, Demand, Execution, OperatorMetrics, Rows, Segment } from "./execution.ts";
import { batchesOf, isPipelined, pipelineOf, rowsOf } from "./implementations.ts";
import type { MemoryBudget } from "./memory.ts";
import { Meter } from "./meter.ts";
import { Pace } from "./pace.ts";
import { collected, streamSegment } from "./pipeline/batches.ts";
import type { Cache } from "./reuse/cache.ts";
import { scanSegment } from "./scan/index.ts";
import type { Masks } from "./scan/masks.ts";
import { keywordBatches, usesKeywordIndex } from "./search/keyword/index.ts";
import type { ValueSet } from "./value-set.ts";

/** All that a plan needs from beyond itself. */
export interface ExecutionContext {
  readonly snapshots: ReadonlyMap<TableDefinition, Snapshot>;
  readonly masks: Masks;
  readonly parameter: NonNullable<Environment["parameter"]>;
  readonly userFunction: NonNullable<Environment["userFunction"]>;
  readonly memory: MemoryBudget;
  /** What each index covers. It must not change in a run, or the two branches of a search could share a row. */
  readonly coverage?: Execution["coverage"] | undefined;
  readonly probes?: number | undefined;
  readonly recall?: number | undefined;
  readonly hidesRows?: boolean;
  readonly cache?: Cache | undefined;
  readonly signal?: AbortSignal | undefined;
  /** Whether the batches only go on to `toArrow`, and so may be in Arrow's layout. */
  readonly isForArrow?: boolean | undefined;
  /** The whole plan, which shows what is read of each of its operators. */
  readonly root?: Plan;
  /** Filled in as the plan runs, if it is given. */
  readonly metrics?: Map<Plan, OperatorMetrics> | undefined;
}

const NOTHING_DEFINED: Required<Definitions> = {
  variables: new Map(),
  subqueries: new Map(),
  runtimeFilters: new Map(),
  sources: new Map(),
  snapshots: new Map(),
  ctes: new Map(),
  watchedJoin: null,
};

const merged = <Key, Item>(
  outer: ReadonlyMap<Key, Item>,
  inner: ReadonlyMap<Key, Item> | undefined,
): ReadonlyMap<Key, Item> => (inner ? new Map([...outer, ...inner]) : outer);

export class Run implements Execution {
  readonly environment: Execution["environment"];
  readonly masks: Masks;
  readonly memory: MemoryBudget;
  readonly coverage: Execution["coverage"];
  readonly probes: number | undefined;
  readonly recall: number | undefined;
  readonly hidesRows: boolean;
  readonly cache: Cache | undefined;
  readonly runtimeFilters: Execution["runtimeFilters"];
  readonly subqueries: ReadonlyMap<string, ValueSet>;
  readonly #defined: Required<Definitions>;
  readonly #context: ExecutionContext;
  readonly #meter: Meter | undefined;
  readonly owner: Owner;

  constructor(context: ExecutionContext, defined = NOTHING_DEFINED, owner: Owner = new Pace(context.signal)) {
    const { masks, memory, parameter, userFunction } = context;
    this.subqueries = defined.subqueries;
    this.#defined = defined;
    this.owner = owner;
    this.#context = context;
    this.#meter = context.metrics && new Meter(context.metrics);
    this.masks = masks;
    this.memory = memory;
    this.coverage = context.coverage ?? (async () => undefined);
    this.probes = context.probes;
    this.recall = context.recall;
    this.hidesRows = context.hidesRows ?? false;
    this.cache = context.cache;
    this.runtimeFilters = defined.runtimeFilters;
    this.environment = {
      parameter: (wanted) =>
        wanted.isVariable ? known(defined.variables.get(wanted.name), `$${wanted.name}`) : parameter(wanted),
      userFunction,
      distance: distanceKernel,
      mask: (mask) => masks.test(mask),
      subquery: (name) => {
        const set = known(this.subqueries.get(name), `subquery ${name}`);
        return (value) => set.test(value);
      },
    };
  }

  within({ variables, subqueries, runtimeFilters, sources, snapshots, ctes, watchedJoin }: Definitions): Execution {
    const outer = this.#defined;
    const defined = {
      variables: merged(outer.variables, variables),
      subqueries: merged(outer.subqueries, subqueries),
      runtimeFilters: merged(outer.runtimeFilters, runtimeFilters),
      sources: merged(outer.sources, sources),
      snapshots: merged(outer.snapshots, snapshots),
      ctes: merged(outer.ctes, ctes),
      watchedJoin: watchedJoin ?? outer.watchedJoin,
    };
    return new Run(this.#context, defined, this.owner);
  }

  get watchedJoin(): Plan | null {
    return this.#defined.watchedJoin;
  }

  get isMeasured(): boolean {
    return this.#meter !== undefined;
  }

  batches(node: Plan, wanted?: number): Batches {
    const source = this.#defined.sources.get(node);
    if (source) return source(this);
    if (usesKeywordIndex(node)) return this.#watch(node, () => keywordBatches(node, this), sizeOfBatch);
    if (isPipelined(node)) return collected(this.pipeline(node, undefined, { wanted }), this, wanted);
    // A check is measured as a step of its input's pipeline, without the collecting of its rows.
    if (node.kind === "ColumnarCheck" || node.kind === "ColumnarNotNullCheck") return checkBatches(node, this);
    return this.#watch(node, () => batchesOf(node, this, wanted), sizeOfBatch);
  }

  /** The `await` keeps a deep plan off the call stack. */
  async *pipeline(node: Plan, readers?: readonly Expr[], demand?: Demand): AsyncGenerator<Segment> {
    await this.pause();
    this.#meter?.metricsOf(node);
    if (!isPipelined(node) || this.#defined.sources.has(node) || usesKeywordIndex(node))
      yield streamSegment(this.batches(node), this);
    else if (node.kind === "Scan") yield scanSegment(node, this);
    else
      yield* pipelineOf(node, this, {
        root: this.#context.root,
        readers,
        filter: demand?.filter,
        wanted: demand?.wanted,
      });
  }

  rows(node: Plan): Rows {
    return this.#watch(node, () => rowsOf(node, this));
  }

  snapshot(table: TableDefinition): Snapshot {
    return known(this.#defined.snapshots.get(table) ?? this.#context.snapshots.get(table), `table ${table.name}`);
  }

  cte(name: string): Promise<readonly Batch[]> {
    return known(this.#defined.ctes.get(name), `Cte ${name}`)();
  }

  count(node: Plan, label: string, amount: number): void {
    this.#meter?.count(node, label, amount);
  }

  record(node: Plan, metrics: OperatorMetrics): void {
    this.#meter?.record(node, metrics);
  }

  measureAs(copy: Plan, node: Plan): void {
    this.#meter?.measureAs(copy, node);
  }

  markCounts(plan: Plan): () => void {
    return this.#meter?.markCounts(plan) ?? (() => {});
  }

  pause(): Promise<void> | undefined {
    return this.owner.pause();
  }

  /** An operator is not started until it is first read. Each `await` here also keeps a deep plan off the call stack. */
  async *#watch<Part extends { readonly length: number }>(
    node: Plan,
    start: () => AsyncIterable<Part>,
    sizeOf?: (part: Part) => number,
  ): AsyncGenerator<Part> {
    await this.pause();
    for await (const part of this.#meter ? this.#meter.measured(node, start, sizeOf) : start()) {
      yield part;
      await this.pause();
    }
  }
}

function known<T>(found: T | undefined, what: string): T {
  if (found === undefined) throw new RowlessError("internal", `${what} was not opened before the plan ran`);
  return found;
}
