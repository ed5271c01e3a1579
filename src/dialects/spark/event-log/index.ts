/** Spark's event logs: the last plan of each SQL execution, with the rows and time of its operators. */
import { basename } from "node:path";
import { RowlessError } from "../../../common/errors.ts";
import { counted, printable } from "../../../common/source.ts";
import type { EnginePlan } from "../../dialect.ts";
import { underChecker } from "../delta-checker.ts";
import { enginePlanOf } from "../engine-plan.ts";
import { readTextPlans } from "../read.ts";
import { GLUTEN_MANUAL } from "../reasons/manuals.ts";
import { isZip, lacksPart } from "./detect.ts";
import { forEachLine, type LogPart } from "./lines.ts";
import { engineOfLogged, isSameTree, treeOfLogged } from "./plan-info.ts";
import { type Execution, type LoggedPlan, LogReader } from "./reader.ts";
import { stagesByOperator } from "./task-time.ts";

export type { LogPart } from "./lines.ts";

function buildExecutionPlan(
  id: number,
  { description, reasons, error, hasChecker }: Execution,
  last: LoggedPlan,
  { metrics, application }: LogReader,
): EnginePlan {
  const { plan, line } = last;
  const stated = { ...last.stated, bottomUp: reasons, manual: reasons.length > 0 ? GLUTEN_MANUAL : last.stated.manual };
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
    plan: hasChecker ? underChecker(read.plan) : read.plan,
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

/** A micro-batch is logged as an execution and again as one nested in it. The copy that ran no stage is dropped. */
function dropRepeatedExecutions({ executions, metrics }: LogReader): void {
  for (const [id, { root, last }] of executions) {
    if (root === undefined || root === id) continue;
    const [inner, outer] = [last?.plan, executions.get(root)?.last?.plan];
    if (typeof inner !== "object" || typeof outer !== "object" || !isSameTree(inner, outer)) continue;
    if (!metrics.hasStages(root)) executions.delete(root);
    else if (!metrics.hasStages(id)) executions.delete(id);
  }
}

async function readOneLog(
  parts: readonly LogPart[],
  name: string,
  warn: (message: string) => void,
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
  dropRepeatedExecutions(reader);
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

async function startsAsZip(part: LogPart): Promise<boolean> {
  for await (const chunk of part.read()) return isZip(chunk);
  return false;
}

/** `parts` are those of one log, or one zip file of logs. */
export async function readEventLog(
  parts: readonly LogPart[],
  name: string,
  warn: (message: string) => void = () => {},
): Promise<EnginePlan[]> {
  if (parts.length !== 1 || !(await startsAsZip(parts[0]))) return readOneLog(parts, name, warn);
  const logs = await (await import("./zip.ts")).logsInZip(parts[0]);
  if (logs.length === 0) warn(`${name}: the zip file holds no event log`);
  const plans: EnginePlan[][] = [];
  for (const log of logs) plans.push(await readOneLog(log, name, warn));
  return plans.flat();
}
