/** The values of SQL metrics, each credited to the execution whose job produced it. */
import type { RecordedMetrics, StageTime } from "../../../plan/foreign.ts";

export interface MetricInfo {
  readonly name: string;
  readonly accumulatorId: number;
  readonly metricType: string;
}

export interface Accumulable {
  readonly ID: number;
  readonly Name?: string;
  readonly Value?: string | number;
  readonly Update?: string | number;
}

export interface TimedStage extends StageTime {
  /** The SQL metrics that the stage's tasks updated. */
  readonly accumulators: ReadonlySet<number>;
}

const ROW_METRICS = ["number of output rows", "output rows"];
/** A transition to batches counts the rows that it takes. */
const TRANSITION_ROW_METRICS = [...ROW_METRICS, "number of input rows"];

/** The operator's own time, best first. RAPIDS's stream, fetch and collect times are waits for the input, and are left out. */
const TIME_METRICS = [
  "op time",
  "GPU time",
  "time to convert",
  "time in conversion",
  "time converting Spark batches to Arrow batches",
  "exclusive time",
  "total time (in ms) spent in this operator",
  "total time",
  "scan time",
  "sort time",
  "time in aggregation build",
  "time to build hash map",
  "time to build",
  "shuffle write time",
  "duration",
  "stage duration",
];

const WANTED = new Set([...TRANSITION_ROW_METRICS, ...TIME_METRICS]);

export const isWanted = (name: string | undefined): boolean => name === undefined || WANTED.has(name);

const RUN_TIME = "internal.metrics.executorRunTime";

interface StageRecord {
  readonly accumulators: Set<number>;
  /** Task time, as the stage's attempts reported it. */
  reported?: number;
  /** Task time, as its tasks reported it. */
  summed?: number;
}

/** Stands for the execution of a stage whose job is not in the log. */
const ANY_EXECUTION = -1;

export class Metrics {
  readonly #executionOfStage = new Map<number, number>();
  /** The running total of each accumulator, over all executions. A cached plan's are shared by all that scan it. */
  readonly #totals = new Map<number, number>();
  readonly #values = new Map<number, Map<number, number>>();
  readonly #stages = new Map<number, StageRecord>();
  /** The stages that ran for each execution. A later job lists a stage again if it reuses the stage's output. */
  readonly #stagesOfExecution = new Map<number, Map<number, StageRecord>>();

  addJob(execution: number, stages: readonly number[]): void {
    for (const stage of stages) this.#executionOfStage.set(stage, execution);
  }

  #stage(id: number): StageRecord {
    const known = this.#stages.get(id);
    if (known) return known;
    const stage: StageRecord = { accumulators: new Set() };
    const execution = this.#executionOfStage.get(id) ?? ANY_EXECUTION;
    this.#stages.set(id, stage);
    this.#stagesOfExecution.set(execution, (this.#stagesOfExecution.get(execution) ?? new Map()).set(id, stage));
    return stage;
  }

  addTaskTime(id: number, milliseconds: number): void {
    const stage = this.#stage(id);
    stage.summed = (stage.summed ?? 0) + milliseconds;
  }

  executionOf(stage: number): number | undefined {
    return this.#executionOfStage.get(stage);
  }

  hasStages(execution: number): boolean {
    return this.#stagesOfExecution.has(execution);
  }

  /** The stages of an execution whose task time is in the log. */
  timedStages(execution: number): TimedStage[] {
    return [...(this.#stagesOfExecution.get(execution) ?? [])].flatMap(([id, { accumulators, reported, summed }]) => {
      const milliseconds = reported ?? summed;
      return milliseconds === undefined ? [] : [{ id, milliseconds, accumulators }];
    });
  }

  #valuesOf(execution: number): Map<number, number> {
    const values = this.#values.get(execution) ?? new Map<number, number>();
    this.#values.set(execution, values);
    return values;
  }

  #add(stage: number, id: number, amount: number): void {
    const values = this.#valuesOf(this.#executionOfStage.get(stage) ?? ANY_EXECUTION);
    values.set(id, (values.get(id) ?? 0) + amount);
    this.#stage(stage).accumulators.add(id);
  }

  /** A stage reports running totals, so its share is what they have grown by. */
  addStage(stage: number, accumulables: readonly Accumulable[]): void {
    for (const { ID, Name, Value } of accumulables) {
      const total = Number(Value);
      if (Name === RUN_TIME && total >= 0) this.#stage(stage).reported = (this.#stage(stage).reported ?? 0) + total;
      if (!isWanted(Name) || !(total >= 0)) continue;
      const earlier = this.#totals.get(ID) ?? 0;
      this.#totals.set(ID, Math.max(total, earlier));
      this.#add(stage, ID, Math.max(0, total - earlier));
    }
  }

  addTask(stage: number, accumulables: readonly Accumulable[]): void {
    for (const { ID, Name, Update } of accumulables)
      if (isWanted(Name) && Number(Update) >= 0) this.#add(stage, ID, Number(Update));
  }

  /** The driver reports an accumulator's whole value, and may do so again. */
  setFromDriver(execution: number, updates: readonly (readonly [id: number, value: number])[]): void {
    const values = this.#valuesOf(execution);
    for (const [id, value] of updates) if (value >= 0) values.set(id, Math.max(value, values.get(id) ?? 0));
  }

  recorded(execution: number, metrics: readonly MetricInfo[], isTransition: boolean): RecordedMetrics {
    const first = (names: readonly string[]): (MetricInfo & { value: number }) | undefined => {
      for (const name of names) {
        for (const metric of metrics.filter((each) => each.name === name)) {
          const { accumulatorId: id } = metric;
          const value = this.#values.get(execution)?.get(id) ?? this.#values.get(ANY_EXECUTION)?.get(id);
          if (value !== undefined) return { ...metric, value };
        }
      }
      return undefined;
    };
    const time = first(TIME_METRICS);
    return {
      rows: first(isTransition ? TRANSITION_ROW_METRICS : ROW_METRICS)?.value,
      time: time && { metric: time.name, milliseconds: time.value / (time.metricType === "nsTiming" ? 1e6 : 1) },
    };
  }
}
