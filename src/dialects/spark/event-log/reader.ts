/** Gathers the executions of an event log, and their metrics, from its lines. */
import { type StatedReason, type StatedReasons, statedReasonsIn } from "../reasons/stated.ts";
import { type EventLine, parseEvent } from "./lines.ts";
import { type Accumulable, Metrics } from "./metrics.ts";
import { type LoggedOperator, loggedOperatorOf, type PlanInfo } from "./plan-info.ts";

interface PlanEvent {
  readonly executionId: number;
  readonly rootExecutionId?: number;
  readonly description?: string;
  readonly physicalPlanDescription?: string;
  readonly sparkPlanInfo?: PlanInfo;
}

/** A plan is a tree or, in a log that has been stripped of those, a text. */
export interface LoggedPlan {
  readonly line: number;
  readonly plan: LoggedOperator | string;
  readonly stated: StatedReasons;
}

export interface Execution {
  description: string;
  last?: LoggedPlan;
  /** Plan updates that have not been parsed. Only the last valid update counts, so earlier ones are never parsed. */
  updates: EventLine[];
  /** From Gluten's events. */
  readonly reasons: StatedReason[];
  error?: string;
  /** The execution that it is nested in, or itself. */
  root?: number | undefined;
  /** Whether one of its jobs ran Delta's row checker. */
  hasChecker?: boolean;
}

const EXECUTION_ID = /"executionId"\s*:\s*(\d+)/;
/** Delta adds its checker after the plan is posted, so only the call site of an RDD shows it. */
const CHECKER_CALL_SITE = /"Callsite"\s*:\s*"\w+ at DeltaInvariantCheckerExec\.scala/;
const STAGE_ID = /"Stage ID"\s*:\s*(\d+)/;

/** Reads a task's run time without parsing its event. */
function runTimeOf({ bytes }: EventLine): number | undefined {
  const at = bytes.lastIndexOf('"Executor Run Time"');
  const digits = at === -1 ? undefined : /:\s*(\d+)/.exec(bytes.toString("latin1", at, at + 48))?.[1];
  return digits === undefined ? undefined : Number(digits);
}

const showsChecker = ({ bytes }: EventLine): boolean =>
  bytes.includes("DeltaInvariantCheckerExec") && CHECKER_CALL_SITE.test(bytes.toString("latin1"));

function loggedPlanOf({ physicalPlanDescription: text = "", sparkPlanInfo }: PlanEvent, line: number): LoggedPlan {
  // Each reason is a slice of the description, so copying it lets the description be garbage collected.
  const { manual, ...reasons } = statedReasonsIn("", text, "");
  const stated = { ...structuredClone(reasons), manual };
  return { line, plan: sparkPlanInfo ? loggedOperatorOf(sparkPlanInfo) : text, stated };
}

export class LogReader {
  readonly executions = new Map<number, Execution>();
  readonly metrics = new Metrics();
  /** Stages that have finished tasks, but have not reported their totals. */
  readonly openStages = new Set<number>();
  readonly #closedStages = new Set<number>();
  readonly badLines: number[] = [];
  events = 0;
  application: string | undefined;
  #hasHeader = false;
  #hasCutLine = false;
  #applicationState: "unknown" | "running" | "ended" = "unknown";
  readonly #runningExecutions = new Set<number>();

  /** A log that was trimmed to its SQL events has no end event, so an end is required only for what the log starts. */
  get isCutOff(): boolean {
    if (this.events === 0 || this.#hasCutLine || this.#applicationState === "running") return true;
    return this.#applicationState === "unknown" && this.#hasHeader && this.#runningExecutions.size > 0;
  }

  #execution(id: number): Execution {
    const execution = this.executions.get(id) ?? { description: "", updates: [], reasons: [] };
    this.executions.set(id, execution);
    return execution;
  }

  #parse<Event>(line: EventLine): Event | undefined {
    const event = parseEvent<Event>(line);
    if (event === undefined && !line.isCut) this.badLines.push(line.line);
    return event;
  }

  settle(execution: Execution): void {
    for (const update of execution.updates.splice(0).reverse()) {
      const event = this.#parse<PlanEvent>(update);
      if (event) {
        execution.last = loggedPlanOf(event, update.line);
        return;
      }
    }
  }

  read(line: EventLine): void {
    if (line.event !== undefined) this.events++;
    if (line.isCut && parseEvent(line) === undefined) this.#hasCutLine = true;
    switch (line.event) {
      case "LogStart":
      case "DBCEventLoggingListenerMetadata":
        this.#hasHeader = true;
        break;
      case "ApplicationStart":
        this.application = this.#parse<{ "App Name"?: string }>(line)?.["App Name"];
        this.#applicationState = "running";
        break;
      case "ApplicationEnd":
        this.#applicationState = "ended";
        break;
      case undefined:
        if (!line.isCut) this.badLines.push(line.line);
        break;
      case "TaskEnd": {
        const stage = Number(STAGE_ID.exec(line.head)?.[1]);
        if (stage >= 0 && !this.#closedStages.has(stage)) this.openStages.add(stage);
        const runTime = runTimeOf(line);
        if (stage >= 0 && runTime !== undefined) this.metrics.addTaskTime(stage, runTime);
        break;
      }
      case "StageCompleted":
        this.#stage(line);
        break;
      case "JobStart": {
        const job = this.#parse<{ "Stage IDs"?: number[]; Properties?: Record<string, string> }>(line);
        const execution = job?.Properties?.["spark.sql.execution.id"];
        if (execution === undefined) break;
        this.metrics.addJob(Number(execution), job?.["Stage IDs"] ?? []);
        if (showsChecker(line)) this.#execution(Number(execution)).hasChecker = true;
        break;
      }
      case "DriverAccumUpdates": {
        const event = this.#parse<{ executionId: number; accumUpdates?: [number, number][] }>(line);
        if (event) this.metrics.setFromDriver(event.executionId, event.accumUpdates ?? []);
        break;
      }
      case "SQLExecutionStart": {
        const event = this.#parse<PlanEvent>(line);
        if (!event) break;
        this.#runningExecutions.add(event.executionId);
        const last = loggedPlanOf(event, line.line);
        Object.assign(this.#execution(event.executionId), {
          description: event.description ?? "",
          last,
          root: event.rootExecutionId,
        });
        break;
      }
      case "SQLAdaptiveExecutionUpdate": {
        const id = EXECUTION_ID.exec(line.head)?.[1] ?? this.#parse<PlanEvent>(line)?.executionId;
        if (id === undefined) break;
        const execution = this.#execution(Number(id));
        execution.updates = [...execution.updates.slice(-1), { ...line, bytes: Buffer.from(line.bytes) }];
        break;
      }
      case "SQLExecutionEnd": {
        const event = this.#parse<{ executionId: number; errorMessage?: string }>(line);
        const execution = event && this.executions.get(event.executionId);
        if (!execution) break;
        this.#runningExecutions.delete(event.executionId);
        execution.error = event.errorMessage?.split("\n", 1)[0];
        this.settle(execution);
        break;
      }
      case "GlutenPlanFallbackEvent":
        this.#glutenReasons(line);
        break;
    }
  }

  #stage(line: EventLine): void {
    const info = this.#parse<{ "Stage Info"?: { "Stage ID": number; Accumulables?: Accumulable[] } }>(line)?.[
      "Stage Info"
    ];
    const execution = info && showsChecker(line) ? this.metrics.executionOf(info["Stage ID"]) : undefined;
    if (execution !== undefined) this.#execution(execution).hasChecker = true;
    if (!info?.Accumulables?.length) return;
    this.metrics.addStage(info["Stage ID"], info.Accumulables);
    this.openStages.delete(info["Stage ID"]);
    this.#closedStages.add(info["Stage ID"]);
  }

  /** Each key is an id in the event's own tree, and then a name. Ids ascend from the scans up. */
  #glutenReasons(line: EventLine): void {
    const event = this.#parse<{ executionId: number; fallbackNodeToReason?: Record<string, string> }>(line);
    if (!event) return;
    for (const [key, reason] of Object.entries(event.fallbackNodeToReason ?? {}).sort())
      this.#execution(event.executionId).reasons.push({ name: key.replace(/^\d+ /, ""), reason: `${reason}`.trim() });
  }

  /** Task events are most of a log, so they are parsed only for stages that never reported, on a second pass. */
  readTask(line: EventLine): void {
    const stage = Number(STAGE_ID.exec(line.head)?.[1]);
    if (line.event !== "TaskEnd" || !this.openStages.has(stage)) return;
    const task = parseEvent<{ "Task End Reason"?: { Reason: string }; "Task Info"?: { Accumulables?: Accumulable[] } }>(
      line,
    );
    if (task?.["Task End Reason"]?.Reason === "Success")
      this.metrics.addTask(stage, task["Task Info"]?.Accumulables ?? []);
  }
}
