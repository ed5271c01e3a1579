/** Spark's event logs: the last plan of each SQL execution, with the rows and time of its operators. */
import { basename } from "node:path";
import { RowlessError } from "../../../common/errors.ts";
import { counted, printable } from "../../../common/source.ts";
import type { EnginePlan } from "../../dialect.ts";
import { enginePlanOf } from "../engine-plan.ts";
import { readTextPlans } from "../read.ts";
import { type StatedReason, type StatedReasons, statedReasonsIn } from "../reasons/stated.ts";
import { lacksPart } from "./detect.ts";
import { type EventLine, forEachLine, type LogPart, parseEvent } from "./lines.ts";
import { type Accumulable, Metrics } from "./metrics.ts";
import { engineOfLogged, type LoggedOperator, loggedOperatorOf, type PlanInfo, treeOfLogged } from "./plan-info.ts";
import { stagesByOperator } from "./task-time.ts";

export type { LogPart } from "./lines.ts";

interface PlanEvent {
  readonly executionId: number;
  readonly description?: string;
  readonly physicalPlanDescription?: string;
  readonly sparkPlanInfo?: PlanInfo;
}

/** A plan is a tree or, in a log that has been stripped of those, a text. */
interface LoggedPlan {
  readonly line: number;
  readonly plan: LoggedOperator | string;
  readonly stated: StatedReasons;
}

interface Execution {
  description: string;
  last?: LoggedPlan;
  /** Plan updates that have not been parsed. Only the last valid update counts, so earlier ones are never parsed. */
  updates: EventLine[];
  /** From Gluten's events. */
  readonly reasons: StatedReason[];
  error?: string;
}

const EXECUTION_ID = /"executionId"\s*:\s*(\d+)/;
const STAGE_ID = /"Stage ID"\s*:\s*(\d+)/;

/** Reads a task's run time without parsing its event. */
function runTimeOf({ bytes }: EventLine): number | undefined {
  const at = bytes.lastIndexOf('"Executor Run Time"');
  const digits = at === -1 ? undefined : /:\s*(\d+)/.exec(bytes.toString("latin1", at, at + 48))?.[1];
  return digits === undefined ? undefined : Number(digits);
}

function loggedPlanOf({ physicalPlanDescription: text = "", sparkPlanInfo }: PlanEvent, line: number): LoggedPlan {
  // Each reason is a slice of the description, so copying it lets the description be garbage collected.
  const stated = structuredClone(statedReasonsIn("", text, ""));
  return { line, plan: sparkPlanInfo ? loggedOperatorOf(sparkPlanInfo) : text, stated };
}

class LogReader {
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
        if (execution !== undefined) this.metrics.addJob(Number(execution), job?.["Stage IDs"] ?? []);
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
        Object.assign(this.#execution(event.executionId), { description: event.description ?? "", last });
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

function buildExecutionPlan(
  id: number,
  { description, reasons, error }: Execution,
  last: LoggedPlan,
  { metrics, application }: LogReader,
): EnginePlan {
  const { plan, line } = last;
  const stated = { ...last.stated, bottomUp: reasons };
  const stages = metrics.timedStages(id);
  const taskMilliseconds = stages.length > 0 ? stages.reduce((sum, stage) => sum + stage.milliseconds, 0) : undefined;
  let read: EnginePlan;
  if (typeof plan === "string") {
    const [{ trees, engine }] = readTextPlans(plan, plan);
    read = enginePlanOf(trees[0].root, engine, stated, true);
  } else {
    const engine = engineOfLogged(plan);
    const stagesOf = stagesByOperator(plan, stages);
    const tree = treeOfLogged(plan, engine, line, (operator) => ({
      ...metrics.recorded(id, operator.metrics, engine.graph.transitions.has(operator.name)),
      stages: stagesOf.get(operator),
    }));
    read = enginePlanOf(tree, engine, stated, true);
  }
  const notes = [...(read.notes ?? []), ...(error ? [`the execution failed: ${error}`] : [])];
  return {
    plan: read.plan,
    profile: read.profile,
    exemption: read.exemption,
    line,
    notes,
    reportNotes: read.reportNotes,
    execution: { id, description, taskMilliseconds },
    application,
  };
}

async function isEmpty(part: LogPart): Promise<boolean> {
  for await (const _chunk of part.read()) return false;
  return true;
}

/** Whether a part of a rolled log is missing, or is empty though another follows it. One file that is read alone has no gap. */
async function hasGap(parts: readonly LogPart[], name: string): Promise<boolean> {
  for (const part of parts.slice(0, -1)) if (await isEmpty(part)) return true;
  return parts[0]?.path !== name && lacksPart(parts.map(({ path }) => basename(path)));
}

export async function readEventLog(
  parts: readonly LogPart[],
  name: string,
  warn: (message: string) => void = () => {},
): Promise<EnginePlan[]> {
  const reader = new LogReader();
  await forEachLine(parts, (line) => reader.read(line));
  const { events, badLines, openStages, executions } = reader;
  for (const execution of executions.values()) reader.settle(execution);
  if (events === 0 && badLines.length > 0)
    throw new RowlessError("bad-plan", `${printable(name)} is not a Spark event log: no line of it is an event`);
  if (badLines.length > 0)
    warn(
      `${name}: skipped ${counted(badLines.length, "damaged line")}, from line ${badLines.sort((a, b) => a - b)[0]}`,
    );
  if (reader.isCutOff || (await hasGap(parts, name)))
    warn(`${name}: the log is cut off or is still being written, so it may lack executions`);
  if (openStages.size > 0) await forEachLine(parts, (line) => reader.readTask(line));
  return [...executions]
    .sort(([a], [b]) => a - b)
    .flatMap(([id, execution]) => {
      try {
        return execution.last ? [buildExecutionPlan(id, execution, execution.last, reader)] : [];
      } catch (error) {
        if (!(error instanceof RowlessError)) throw error;
        warn(`${name}: skipped execution ${id}: ${error.message}`);
        return [];
      }
    });
}
