/**
 * An aggregate over a join on one inequality, which is what a subquery correlated by `<` becomes. The join has a
 * quadratic number of pairs. But with both sides in one order, a row's partners are the other side's rows before it, and
 * so a window can aggregate them as it goes.
 */
import { piecesOf } from "../../columnar/gather.ts";
import type { Batch } from "../../columnar/vector.ts";
import { RowlessError } from "../../common/errors.ts";
import {
  and,
  type Column,
  cast,
  coalesce,
  compare,
  type Expr,
  isNull,
  literal,
  newColumn,
  not,
  twinOf,
} from "../../expr/expr.ts";
import { columnsIn, findExpr, idsOf, usesOnly } from "../../expr/tree.ts";
import { BIGINT, BOOLEAN, type DataType } from "../../expr/types.ts";
import { type AggregateName, aggregateOf } from "../../functions/aggregate.ts";
import { OTHER_SIDE, type Side } from "../../plan/join-types.ts";
import {
  type Aggregate,
  type Aggregation,
  aggregate,
  filter,
  type Join,
  type Plan,
  passOn,
  project,
  windowOver,
} from "../../plan/operators.ts";
import { exprsOf, inputsOf, outputIdsOf, outputOf } from "../../plan/tree.ts";
import type { Frame, WindowCall } from "../../plan/windows.ts";
import type { Batches, Execution, Pipeline, Segment } from "../execution.ts";
import { compileVector } from "../expr/index.ts";
import { KeyHashTable } from "../hash/key-hash-table.ts";
import { collectBatches } from "../materialize.ts";
import { streamSegment } from "../pipeline/batches.ts";
import { type JoinKey, type Range, splitCondition, splitRanges } from "./condition.ts";

/** The groups come from the `probe` side of the keys and the range, and the arguments from their `build` side. */
export interface RunningAggregate {
  readonly node: Aggregate;
  readonly join: Join;
  readonly grouped: Side;
  readonly keys: readonly JoinKey[];
  readonly range: Range;
}

/** How the results of a group's rows combine. Those of `avg` do only where they are all the same. */
const COMBINED_BY: Partial<Record<AggregateName, AggregateName>> = {
  count: "sum",
  sum: "sum",
  min: "min",
  max: "max",
  avg: "max",
};

const callsUser = (plan: Plan): boolean =>
  exprsOf(plan).some((expr) => findExpr(expr, ({ kind }) => kind === "UserCall")) || inputsOf(plan).some(callsUser);

/** Undefined unless the aggregate has that shape. A plan that calls a user's function must not be run twice. */
export function asRunningAggregate(node: Plan): RunningAggregate | undefined {
  if (node.kind !== "Aggregate" || node.input.kind !== "Join" || node.input.type !== "inner") return undefined;
  const { input: join, groups, aggregations } = node;
  for (const grouped of ["left", "right"] as const) {
    const sides = { probe: outputIdsOf(join[grouped]), build: outputIdsOf(join[OTHER_SIDE[grouped]]) };
    const { keys, rest } = splitCondition(join.condition, { ...sides, withFallibleKeys: false });
    const [range] = rest.length === 1 ? splitRanges(rest, { ...sides, withFallibleKeys: true }).ranges : [];
    if (!range || !groups.every(({ expr }) => usesOnly(expr, sides.probe))) continue;
    const groupIds = idsOf(groups.flatMap(({ expr }) => (expr.kind === "Column" ? [expr] : [])));
    const groupsSharePartners = [...keys, ...range.bounds].every(({ probe }) => usesOnly(probe, groupIds));
    const combines = ({ name, argument, distinct }: Aggregation): boolean =>
      name in COMBINED_BY &&
      !distinct &&
      (name !== "avg" || groupsSharePartners) &&
      (!argument || usesOnly(argument, sides.build));
    if (aggregations.every(combines) && !callsUser(node)) return { node, join, grouped, keys, range };
  }
  return undefined;
}

const ROWS_SO_FAR: Frame = { mode: "rows", start: { kind: "unbounded" }, end: { kind: "current" } };

/** Gives the aggregate's rows, but also computes arguments and sums that no pair needs, and so may fail where it does not. */
function windowPlanOf({ node, join, grouped, keys, range }: RunningAggregate): Plan {
  const [{ op, probe: bound }] = range.bounds;
  const carried = [...new Map(node.groups.flatMap(({ expr }) => columnsIn(expr)).map((it) => [it.id, it])).values()];
  const args = [null, ...node.aggregations.map(({ argument }) => argument)].map((it) => it ?? literal(true, BOOLEAN));
  const nulls = (exprs: readonly Expr[]): Expr[] => exprs.map(({ type }) => literal(null, type));
  const ofGroups = [...keys.map(({ probe }) => probe), bound, ...nulls(args), ...carried];
  const ofPartners = [...keys.map(({ build }) => build), range.build, ...args, ...nulls(carried)];

  const fresh = ({ type }: Expr): Column => newColumn("value", type);
  const [partition, value, inputs] = [keys.map(({ build }) => fresh(build)), fresh(bound), args.map(fresh)];
  const columns = [...partition, value, ...inputs, ...carried];
  const branch = (side: Side, exprs: readonly Expr[]): Plan =>
    project(
      join[side],
      exprs.map((expr, i) => ({ column: twinOf(columns[i]), expr })),
    );
  const union: Plan = {
    kind: "Union",
    columns,
    inputs: [branch(grouped, ofGroups), branch(OTHER_SIDE[grouped], ofPartners)],
  };
  const required = [value, ...partition.filter((_, i) => !keys[i].matchesNull)];
  const present = filter(union, and(required.map((column) => not(isNull(column)))));

  const [isPartner] = inputs;
  // Under a strict inequality, a row comes ahead of the partners that tie with it.
  const orderBy = [
    { expr: value, descending: op[0] === ">", nullsFirst: false },
    { expr: isPartner, descending: false, nullsFirst: op.length === 1 },
  ];
  const calls = [{ name: "count" as const, column: newColumn("partners", BIGINT) }, ...node.aggregations].map(
    ({ name, column }, i): WindowCall => ({
      column: twinOf(column),
      name,
      args: [inputs[i]],
      distinct: false,
      ignoresNulls: false,
      frame: ROWS_SO_FAR,
    }),
  );
  const running = windowOver(present, { partitionBy: partition, orderBy }, calls);
  const paired = filter(running, and([isNull(isPartner), compare(">", calls[0].column, literal(0n, BIGINT))]));

  const combined = calls.slice(1).map(({ name: own, column: argument }): Aggregation => {
    const name = COMBINED_BY[own as AggregateName] as AggregateName;
    const column = newColumn(argument.name, aggregateOf(name).returns(argument.type) as DataType);
    return { column, name, argument, distinct: false };
  });
  const results = node.aggregations.map(({ name, column }, i) => {
    const result = cast(combined[i].column, column.type);
    return { column, expr: name === "count" ? coalesce([result, literal(0n, BIGINT)]) : result };
  });
  return project(aggregate(paired, node.groups, combined), [
    ...node.groups.map(({ column }) => passOn(column)),
    ...results,
  ]);
}

/** Up to this many pairs for each row, the join costs less than the window's sort. */
const FEW_PAIRS = 64;

/** Whether a row shares its keys with many others, on average over the rows. */
async function isCrowded(
  batches: readonly Batch[],
  plan: Plan,
  keys: readonly Expr[],
  execution: Execution,
): Promise<boolean> {
  const rows = batches.reduce((sum, { length }) => sum + length, 0);
  if (rows <= FEW_PAIRS || keys.length === 0) return rows > FEW_PAIRS;
  const keysOf = keys.map((key) => compileVector(key, outputOf(plan), execution));
  const table = new KeyHashTable(
    keys.map(({ type }) => type),
    execution.memory.account("Join"),
  );
  const counts = new Int32Array(rows);
  let pairs = 0;
  try {
    for (const piece of batches.flatMap((batch) => [...piecesOf(batch)])) {
      const ids = table.add({ length: piece.length, columns: keysOf.map((of) => of(piece)) });
      for (let row = 0; row < ids.length; row++) pairs += 2 * counts[ids[row]]++ + 1;
      await execution.pause();
    }
  } finally {
    table.free();
  }
  return pairs > FEW_PAIRS * rows;
}

/** `byPairs` runs the aggregate as it is planned. That also settles whether an error of the window is the query's own. */
export async function* runningAggregatePipeline(
  shape: RunningAggregate,
  execution: Execution,
  byPairs: (execution: Execution) => Pipeline,
): AsyncGenerator<Segment> {
  const { node, join, grouped, keys } = shape;
  const side = join.build ?? "right";
  const [heldRows, result] = [{ ...join }, { ...node }];
  try {
    const held = await collectBatches(join[side], heldRows, execution);
    async function* source(): Batches {
      yield* held;
    }
    const inner = execution.within({ sources: new Map([[join[side], source]]) });
    const heldKeys = keys.map(({ probe, build }) => (side === grouped ? probe : build));
    let batches: Batch[] | undefined;
    try {
      if (await isCrowded(held, join[side], heldKeys, inner))
        batches = await collectBatches(windowPlanOf(shape), result, inner);
    } catch (error) {
      if (!(error instanceof RowlessError) || error.code === "internal") throw error;
      execution.memory.hold(result, 0);
    }
    yield* batches ? [streamSegment(batches, inner)] : byPairs(inner);
  } finally {
    for (const holder of [heldRows, result]) execution.memory.hold(holder, 0);
  }
}
