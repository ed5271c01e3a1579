import { type PackedBatch, packBatch } from "../../columnar/transfer.ts";
import type { Batch, ColumnVector } from "../../columnar/vector.ts";
import type { Task } from "../../common/threads/protocol.ts";
import type { Expr, Parameter } from "../../expr/expr.ts";
import { findExpr } from "../../expr/tree.ts";
import type { DataType, Value } from "../../expr/types.ts";
import { probeSideOf } from "../../plan/analysis/derived-masks.ts";
import type { Plan, Scan } from "../../plan/operators.ts";
import { exprsOf, mapInputs, outputOf } from "../../plan/tree.ts";
import type { GroupOrigin } from "../../storage/table.ts";
import type { Execution, KeyMask, OperatorMetrics } from "../execution.ts";
import type { Findings, Work } from "../scan/scanner.ts";
import type { ValueSet } from "../value-set.ts";
import type { Pipeline } from "./pipeline.ts";

/** A pipeline as plain data, with all that it reads of the run around it. */

export interface Shipment {
  readonly pipeline: Pipeline;
  readonly builds: ReadonlyMap<Plan, PackedBatch>;
  readonly keyMasks: readonly KeyMask[];
  readonly parameters: ReadonlyMap<string, Value>;
  readonly variables: ReadonlyMap<string, Value>;
  readonly subqueries: ReadonlyMap<string, { readonly type: DataType; readonly members: readonly ColumnVector[] }>;
  readonly memoryLimit: number;
  readonly hidesRows: boolean;
}

/** One name can be read as several types. */
export const parameterKey = ({ name, type }: Parameter): string => `${name} ${JSON.stringify(type)}`;

/** The scan loses its mask, which has already chosen each row group's rows, and each join loses its build side. */
function detached({ operators, scan }: Pipeline): Plan[] {
  const copies: Plan[] = [{ ...scan, mask: null }];
  for (const node of operators.slice(0, -1).reverse()) {
    const [streamed] = copies;
    const empty = (input: Plan): Plan => ({ kind: "Values", columns: outputOf(input), rows: [] });
    const position = node.kind === "Join" && probeSideOf(node) === "right" ? 1 : 0;
    copies.unshift(mapInputs(node, (input, i) => (i === position ? streamed : empty(input))));
  }
  return copies;
}

export function shipmentOf(pipeline: Pipeline, builds: ReadonlyMap<Plan, Batch>, execution: Execution): Shipment {
  const operators = detached(pipeline);
  const keyMasks = execution.keyMasks.get(pipeline.scan) ?? [];
  const parameters = new Map<string, Value>();
  const variables = new Map<string, Value>();
  const subqueries = new Map<string, { type: DataType; members: readonly ColumnVector[] }>();
  const note = (expr: Expr): boolean => {
    if (expr.kind === "Parameter" && expr.isVariable) variables.set(expr.name, execution.environment.parameter(expr));
    else if (expr.kind === "Parameter") parameters.set(parameterKey(expr), execution.environment.parameter(expr));
    else if (expr.kind === "InSubquery") {
      const { members } = execution.subqueries.get(expr.name) as ValueSet;
      subqueries.set(expr.name, { type: members[0]?.type ?? expr.operand.type, members });
    }
    return false;
  };
  for (const expr of [...operators.flatMap(exprsOf), ...keyMasks.map(({ operand }) => operand)]) findExpr(expr, note);
  const packed = pipeline.operators.flatMap((node, i): [Plan, PackedBatch][] => {
    const rows = builds.get(node);
    return rows ? [[operators[i], packBatch(rows)]] : [];
  });
  return {
    pipeline: { operators, scan: operators.at(-1) as Scan },
    builds: new Map(packed),
    keyMasks,
    parameters,
    variables,
    subqueries,
    memoryLimit: execution.memory.limit,
    hidesRows: execution.hidesRows,
  };
}

export interface GroupInput extends Pick<Work, "fragment" | "rows" | "tested" | "findings"> {
  readonly offset: number;
}

/** What ends the output of a row group. The metrics are those of the pipeline's operators, by position. */
export interface GroupSummary {
  readonly findings: Findings | undefined;
  readonly metrics: readonly (OperatorMetrics | undefined)[];
}

export type GroupTask = Task<[Shipment, GroupOrigin], GroupInput, PackedBatch | GroupSummary>;

export const GROUP_TASK: Pick<GroupTask, "name" | "types"> = { name: "row group" };
