/** A pipeline as plain data, with all that its expressions read of the run around them. */
import type { Task } from "../../common/threads/protocol.ts";
import type { Expr, Parameter } from "../../expr/expr.ts";
import { findExpr } from "../../expr/tree.ts";
import { containsType, type Value } from "../../expr/types.ts";
import type { OperatorMetrics, Step } from "../execution.ts";
import type { SharedBudget } from "../memory.ts";
import type { ValueSet } from "../value-set.ts";
import { type Claims, newClaims } from "./claim.ts";
import type { Output, Steps } from "./driver.ts";

export interface SerializedStep {
  readonly name: string;
  readonly spec: unknown;
  readonly parameters: ReadonlyMap<string, Value>;
  readonly variables: ReadonlyMap<string, Value>;
  readonly subqueries: ReadonlyMap<string, ValueSet>;
}

export interface SerializedPipeline {
  /** The source, the operators and the sink. */
  readonly steps: readonly SerializedStep[];
  readonly frameRows: number;
  readonly budget: SharedBudget;
  readonly isMeasured: boolean;
  readonly hidesRows: boolean;
  /** A flag that is set once no more output is wanted. */
  readonly cancelled: Int32Array;
  readonly claims: Claims;
}

export interface WorkerOutput extends Output<unknown> {
  /** What the worker measured of each step. It comes with the end. */
  readonly metrics?: readonly (readonly OperatorMetrics[])[];
}

export interface SentPiece {
  readonly input: unknown;
  /** Its place among the claims. Undefined if the main thread will not take the piece back. */
  readonly claim: number | undefined;
}

export type PipelineTask = Task<[SerializedPipeline], SentPiece, WorkerOutput>;

export const PIPELINE_TASK: Pick<PipelineTask, "name" | "types"> = { name: "pipeline" };

export const allSteps = ({ source, operators, sink }: Steps<unknown>): Step<unknown>[] => [source, ...operators, sink];

/** Users' functions, masks and opaque values exist only on the main thread. */
const needsMainThread = ({ kind, type }: Expr): boolean =>
  kind === "UserCall" || kind === "InMask" || containsType(type, (part) => part.kind === "opaque");

export const canRunOnWorker = (steps: Steps<unknown>): boolean =>
  allSteps(steps).every(
    ({ exprs, mustRunOnMainThread }) => !mustRunOnMainThread && !exprs.some((expr) => findExpr(expr, needsMainThread)),
  );

/** A parameter's key includes its type, since one name can be read as several types. */
export const parameterKey = ({ name, type }: Parameter): string => `${name} ${JSON.stringify(type)}`;

function serializedStep({ kind, spec, specForWorker, exprs, execution }: Step<unknown>): SerializedStep {
  const parameters = new Map<string, Value>();
  const variables = new Map<string, Value>();
  const subqueries = new Map<string, ValueSet>();
  const note = (expr: Expr): boolean => {
    if (expr.kind === "Parameter" && expr.isVariable) variables.set(expr.name, execution.environment.parameter(expr));
    else if (expr.kind === "Parameter") parameters.set(parameterKey(expr), execution.environment.parameter(expr));
    else if (expr.kind === "InSubquery") subqueries.set(expr.name, execution.subqueries.get(expr.name) as ValueSet);
    return false;
  };
  for (const expr of exprs) findExpr(expr, note);
  return { name: kind.name, spec: specForWorker?.() ?? spec, parameters, variables, subqueries };
}

export function serialized(steps: Steps<unknown>): SerializedPipeline {
  const { memory, owner, isMeasured, hidesRows } = steps.source.execution;
  memory.shareWith(owner);
  const cancelled = new Int32Array(new SharedArrayBuffer(4));
  const { frameRows } = steps;
  return {
    steps: allSteps(steps).map(serializedStep),
    frameRows,
    budget: memory.shared,
    isMeasured,
    hidesRows,
    cancelled,
    claims: newClaims(),
  };
}
