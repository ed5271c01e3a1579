/** A compiled script, joined to the values, masks, functions and tables that its plans run with. */

import type { Inputs } from "../backends/backend.ts";
import { asRowlessError, RowlessError, stopIfAborted } from "../common/errors.ts";
import { withoutCells } from "../common/hidden-cells.ts";
import { concatenated } from "../common/lists.ts";
import { memoized } from "../common/memoized.ts";
import { topicOf, type Warn } from "../common/warnings.ts";
import { hidesRows } from "../compiler/hidden.ts";
import type { Compilation, CompiledPlan, Script } from "../compiler/index.ts";
import { nameKey } from "../expr/types.ts";
import { clockValue } from "../functions/clock.ts";
import { maskSetsIn, tablesReadBy, tablesSearchedBy } from "../plan/analysis/uses.ts";
import { isRemote } from "../plan/formats.ts";
import type { IndexMethod } from "../plan/indexes.ts";
import type { Plan } from "../plan/operators.ts";
import type { CreateTable, PlanStatement, Statement } from "../plan/statements.ts";
import { isYetToBeCreated, type TableDefinition } from "../plan/tables.ts";
import type { Batches } from "../runtime/execution.ts";
import { budgetInBytes, MemoryBudget } from "../runtime/memory.ts";
import type { ExecutionContext } from "../runtime/run.ts";
import { runPlan } from "../runtime/run-plan.ts";
import { Masks, resolveMasks } from "../runtime/scan/masks.ts";
import { userFunctions } from "../runtime/user-functions.ts";
import { type Coverage, TableIndexes } from "../search/table-indexes.ts";
import { openTable } from "../storage/open.ts";
import type { Snapshot, Table } from "../storage/table.ts";
import { reserveForIndex } from "./budget.ts";
import { type Declarations, KEEP_NOTHING } from "./declarations.ts";
import { externalMask } from "./missing-input.ts";
import { PlainAddresses } from "./plain-addresses.ts";
import type { RunOptions } from "./run-options.ts";
import { withCachedColumns } from "./searched-columns.ts";

export type PlanStep = PlanStatement & { readonly compiled: CompiledPlan };

export type Step = Exclude<Statement, PlanStatement> | PlanStep;

/** A plan that has its snapshots and masks. It starts when it is first read. */
export interface Started extends Inputs {
  readonly batches: Batches;
}

/** The earlier versions of tables that have been opened. No statement declares them. */
const OLD_VERSIONS = new WeakMap<TableDefinition, Table>();

/** Each table's indexes, which last as long as the table's object does. */
const INDEXES = new WeakMap<Table, TableIndexes>();

/** The tables that a plan reads or changes, and those of them whose searched columns may be cached. */
const tablesIn = memoized((plan: Plan) => {
  const target = plan.kind === "Write" && plan.change ? [plan.table] : [];
  const needed = [...new Set(concatenated(tablesReadBy(plan), target))];
  return { needed, searched: target.length === 0 ? tablesSearchedBy(plan) : [] };
});

const onlyReads = (step: Step): boolean =>
  step.kind === "Plan"
    ? step.plan.kind !== "Write"
    : step.kind === "CreateMask" || (step.kind === "CreateTable" && !isYetToBeCreated(step.table));

interface Overrides extends Partial<Pick<ExecutionContext, "metrics" | "userFunction" | "isForArrow">> {
  readonly exact?: boolean;
}

export class Job {
  /** Whether its statements may change what is on disk. */
  protected readonly saves: boolean = true;
  readonly compilation: Compilation;
  readonly script: Script;
  readonly steps: readonly Step[];
  /** Each `CREATE TABLE … AS`, by its position in the script. */
  readonly #creations = new Map<Step["at"], CreateTable>();
  /** Each table is put here by its `CreateTable` step, which comes before any use. */
  readonly tables = new Map<TableDefinition, Table>();
  readonly userFunction: ExecutionContext["userFunction"];
  readonly declarations: Declarations;
  readonly options: RunOptions;
  readonly hasMasks: boolean;
  /** The first statement of a script that changes nothing may read its tables as the compiler has just found them. */
  #readsSince: number | undefined;
  readonly #addresses: PlainAddresses;
  readonly #warned = new Set<string>();

  constructor(compilation: Compilation, options: RunOptions) {
    const { script, plans, dialect, settings } = compilation;
    if (!script) {
      const hint = "optimize, explain and check read it; run takes SQL or rowless's own plan text";
      throw new RowlessError("unsupported", `the text of a ${dialect} plan cannot be run`, { hint });
    }
    let next = 0;
    this.compilation = compilation;
    this.script = script;
    this.steps = script.statements.map((each) => (each.kind === "Plan" ? { compiled: plans[next++], ...each } : each));
    this.userFunction = userFunctions(settings.functions ?? {});
    this.declarations = options.declarations ?? KEEP_NOTHING;
    this.options = options;
    this.#addresses = new PlainAddresses(script, this.tables);
    for (const step of this.steps) if (step.kind === "CreateTable" && step.asSelect) this.#creations.set(step.at, step);
    this.#readsSince = this.steps.every(onlyReads) ? options.calledAt : undefined;
    this.hasMasks = this.steps.some(({ kind }) => kind === "CreateMask");
  }

  /** The `CREATE TABLE … AS` that a step is a part of, if any. */
  createTableAsOf({ at }: Step): CreateTable | undefined {
    return this.#creations.get(at);
  }

  /** The plan that gives the script's result, unless the script ends with a declaration. */
  get last(): PlanStep | undefined {
    const step = this.steps.at(-1);
    return step?.kind === "Plan" && step.at === this.script.lastAt ? step : undefined;
  }

  stopIfAborted(): void {
    stopIfAborted(this.options.signal);
  }

  located(error: unknown, { at }: Step): RowlessError {
    return asRowlessError(this.script.hidesRows ? withoutCells(error) : error).locate(this.compilation.source, at);
  }

  /** Runs a statement's work, and gives any error the statement's location. */
  async at<T>(step: Step, work: () => Promise<T>): Promise<T> {
    try {
      this.stopIfAborted();
      return await work();
    } catch (error) {
      throw this.located(error, step);
    }
  }

  table(definition: TableDefinition): Table {
    const table = this.tables.get(definition) ?? OLD_VERSIONS.get(definition);
    if (!table) throw new RowlessError("internal", `table ${definition.name} was used before its declaration`);
    return table;
  }

  /** The definition that a name has so far: one with added columns counts only once they are there. */
  tableNamed(name: string): TableDefinition | undefined {
    let table = this.script.catalog.tables.get(name);
    for (const step of this.steps.toReversed())
      if (step.kind === "AddColumns" && step.altered === table && !this.tables.has(table)) table = step.table;
    return table;
  }

  /** Opens the definition that `ADD COLUMN` made of another. The rows stay where they are, and so keep their indexes. */
  replaceTable(earlier: TableDefinition, altered: TableDefinition, table: Table): void {
    INDEXES.set(table, this.indexesOf(earlier));
    this.tables.set(altered, table);
  }

  indexesOf(definition: TableDefinition): TableIndexes {
    const table = this.table(definition);
    const indexes = INDEXES.get(table) ?? new TableIndexes(definition.location, this.saves, this.options.cache);
    INDEXES.set(table, indexes);
    return indexes;
  }

  report(progress: string): void {
    this.options.report?.(progress);
  }

  #coverageIn(snapshots: ReadonlyMap<TableDefinition, Snapshot>): ExecutionContext["coverage"] {
    const known = new Map<string, Promise<unknown>>();
    return <Method extends IndexMethod>(table: TableDefinition, index: string, method: Method) => {
      const key = `${table.name}\0${method}${nameKey(index)}`;
      const snapshot = snapshots.get(table) as Snapshot;
      const warn = (text: string): void => this.#warn(text, topicOf(`index ${nameKey(index)}`, table));
      const coverage = known.get(key) ?? this.indexesOf(table).cover(index, method, snapshot, reserveForIndex, warn);
      known.set(key, coverage);
      return coverage as Promise<Coverage<Method> | undefined>;
    };
  }

  async inputsOf(plan: Plan): Promise<Inputs> {
    const snapshots = await this.#snapshotsFor(plan);
    const masks = maskSetsIn(plan).length > 0 ? await this.#masksFor(plan, snapshots) : new Masks(new Map());
    if (this.script.suppliedMasks.size > 0) await this.#addresses.check(plan, snapshots, masks);
    const now = this.now();
    const parameter: Inputs["parameter"] = (wanted) => {
      if (wanted.isVariable) return undefined;
      return wanted.isClock ? clockValue(wanted, now) : this.script.parameters.get(wanted);
    };
    return { snapshots, masks, parameter };
  }

  #masksFor(plan: Plan, snapshots: Inputs["snapshots"]): Promise<Masks> {
    return resolveMasks(plan, {
      snapshots,
      external: (set) => externalMask(set, this.script, this.compilation.settings),
      onWarning: (message, topic) => this.#warn(message, topic),
    });
  }

  /** What `now()` gives in a plan that starts now, in milliseconds. */
  protected now(): number {
    return Date.now();
  }

  /** Starts a plan. For a `Write` it gives the checked rows, and appends nothing. */
  async start(plan: Plan, overrides: Overrides = {}): Promise<Started> {
    const { signal, watch, engine } = this.options;
    const inputs = await this.inputsOf(plan);
    const { snapshots, masks } = inputs;
    // An insert that reads no table runs locally, because a remote engine gains nothing.
    if (engine && (plan.kind !== "Write" || tablesReadBy(plan).length > 0))
      return { batches: engine.connection.batches(plan, inputs, signal), ...inputs };
    const metrics = overrides.metrics ?? (watch && new Map());
    if (metrics) watch?.(metrics);
    const batches = runPlan({
      root: plan,
      snapshots,
      masks,
      parameter: (wanted) => inputs.parameter(wanted) ?? null,
      userFunction: overrides.userFunction ?? this.userFunction,
      memory: new MemoryBudget(budgetInBytes()),
      coverage: overrides.exact || this.compilation.settings.exact ? undefined : this.#coverageIn(snapshots),
      probes: this.compilation.settings.probes,
      recall: this.compilation.settings.recall,
      hidesRows: hidesRows(this.compilation.settings),
      cache: this.options.cache,
      isForArrow: overrides.isForArrow,
      signal,
      metrics,
    });
    return { batches, snapshots, masks, parameter: inputs.parameter };
  }

  /** A mask is matched to its table's files even where the plan reads no row of that table. */
  #tablesOf(plan: Plan): readonly TableDefinition[] {
    const { needed } = tablesIn(plan);
    if (!this.hasMasks) return needed;
    const unread = maskSetsIn(plan).filter((set) => !tablesReadBy(plan).some(({ name }) => name === set.table));
    return [
      ...new Set(
        concatenated(
          needed,
          unread.flatMap((set) => this.tableNamed(set.table) ?? []),
        ),
      ),
    ];
  }

  async #snapshotsFor(plan: Plan): Promise<Map<TableDefinition, Snapshot>> {
    const definitions = this.#tablesOf(plan);
    for (const table of definitions)
      if (table.asOf && !OLD_VERSIONS.has(table)) OLD_VERSIONS.set(table, await openTable(table));
    const { cache, engine, signal } = this.options;
    const taken = definitions.map((table) =>
      engine?.connection.snapshot && isRemote(table)
        ? engine.connection.snapshot(table, signal)
        : this.table(table).snapshot(this.#readsSince),
    );
    this.#readsSince = undefined;
    const snapshots = taken.length === 1 ? [await taken[0]] : await Promise.all(taken);
    const searched = cache?.keepsColumns && !engine ? tablesIn(plan).searched : [];
    const found = new Map<TableDefinition, Snapshot>();
    definitions.forEach((table, i) => {
      const snapshot = snapshots[i];
      if (!snapshot) return;
      const isCached = cache && table.location !== null && searched.includes(table);
      // Definitions share a column's id only if they read the same files alike.
      found.set(table, isCached ? withCachedColumns(snapshot, `${table.columns[0].id}`, cache) : snapshot);
    });
    return found;
  }

  #warn(message: string, topic?: string): void {
    const warn: Warn | undefined = this.compilation.settings.onWarning;
    if (!this.#warned.has(message)) warn?.(message, topic);
    this.#warned.add(message);
  }
}
