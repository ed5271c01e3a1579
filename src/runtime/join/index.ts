/** A join holds and indexes its build side, and then is an operator of the probe side's pipeline, in that side's order. */

import { Frame } from "../../columnar/frame.ts";
import { piecesOf, sliceBatch } from "../../columnar/gather.ts";
import { type Batch, type FixedVector, fixedVector } from "../../columnar/vector.ts";
import { allocateZeroed } from "../../common/memory/scratch.ts";
import { type Column, conjunctsOf, type Expr, equalSidesOf } from "../../expr/expr.ts";
import { columnsIn, idsOf, operandsOf } from "../../expr/tree.ts";
import { BOOLEAN, containsType, isFloating, sameType } from "../../expr/types.ts";
import { isCall } from "../../optimizer/join-conditions/bands.ts";
import { infixOf } from "../../optimizer/join-conditions/infixes.ts";
import { type JoinKey, splitCondition } from "../../optimizer/join-conditions/keys.ts";
import { maskedKeysOf, probeSideOf } from "../../plan/analysis/derived-masks.ts";
import { canFail } from "../../plan/analysis/properties.ts";
import { JOIN_TYPES, OTHER_SIDE, type Side } from "../../plan/join-types.ts";
import type { Join } from "../../plan/operators.ts";
import { outputOf } from "../../plan/tree.ts";
import {
  type Execution,
  newMetrics,
  type Operator,
  type Pipeline,
  type Segment,
  type StepKind,
  step,
} from "../execution.ts";
import { residentSegment } from "../pipeline/batches.ts";
import { Resident } from "../resident.ts";
import type { FirstPartners } from "./boxes/lookup.ts";
import { BuildSide } from "./build.ts";
import { STEP_ROWS } from "./building.ts";
import { ArrivingRows, type Input, mostRowsOf, narrowed, nullsFor, rearranged, wholeInput } from "./inputs.ts";
import { JOIN_LIMITS } from "./limits.ts";
import { rowsWithFlag } from "./matches.ts";
import { type JoinInput, PROBE, showsNoPair } from "./probe.ts";

/** The columns that an expression reads, but for an array of which it takes only the size or an item. */
function wholeColumnsIn(expr: Expr): Column[] {
  if (expr.kind === "Column") return [expr];
  const looksInside = isCall(expr, "size", "[]", "element_at", "try_element_at") && expr.args[0].kind === "Column";
  return operandsOf(expr).slice(Number(looksInside)).flatMap(wholeColumnsIn);
}

function copiedPlacesOf(columns: readonly Column[], { node, readers }: Joining): number[] {
  const hasArrays = columns.some(({ type }) => type.kind === "array");
  const whole = hasArrays && readers && idsOf([...readers.flatMap(wholeColumnsIn), ...columnsIn(node.condition)]);
  return columns.flatMap(({ id, type }, place) => (whole && type.kind === "array" && !whole.has(id) ? [] : place));
}

function inputOf(joining: Joining, side: Side, columns: readonly Column[]): JoinInput {
  const { node, nullTested } = joining;
  const traits = JOIN_TYPES[node.type];
  const isSingle = side === "left" && traits.failsOnSecondMatch === true;
  const isOnlyPadded = traits[side].isPadded && !traits[side].keepsUnmatched && !traits.failsOnSecondMatch;
  const mustBeNull = isOnlyPadded ? columns.flatMap(({ id }, place) => (nullTested.has(id) ? place : [])) : [];
  return { ...traits[side], columns, isSingle, mustBeNull, copied: copiedPlacesOf(columns, joining) };
}

/** The probe column that has a build column's value in every pair, or else itself. Equal floats can differ, as -0 and 0 do. */
function equalColumnOf(column: Column, keys: readonly JoinKey[]): Column {
  const equal = keys.find(({ build }) => build.kind === "Column" && build.id === column.id)?.probe;
  const mayDiffer = containsType(column.type, (part) => isFloating(part) || part.kind === "vector");
  return equal?.kind === "Column" && sameType(equal.type, column.type) && !mayDiffer ? equal : column;
}

interface RemainingSpec {
  /** One null for each column of the probe side. */
  readonly nulls: Batch;
  readonly givesMatched: boolean;
  readonly output: readonly number[];
}

/** Gives the build rows that had to wait for the whole probe side. Its frames have their flags as a last column. */
export const REMAINING: StepKind<RemainingSpec, Operator> = {
  name: "remaining rows",
  start: ({ nulls, givesMatched, output }) => ({
    *process(frame) {
      const rows = rowsWithFlag((frame.column(frame.width - 1) as FixedVector).values as Uint8Array, givesMatched);
      yield Frame.of(nulls, allocateZeroed(Uint32Array, rows.length)).beside(frame.narrow(rows)).withColumns(output);
    },
  }),
};

/** The run's key masks, and those that the build side's keys put on the scans of the probe side. */
async function runtimeFiltersOf(
  node: Join,
  build: BuildSide,
  execution: Execution,
): Promise<Execution["runtimeFilters"]> {
  const runtimeFilters = new Map(execution.runtimeFilters);
  for (const key of node.masksByKeys ? maskedKeysOf(node) : []) {
    runtimeFilters.set(key.scan, [...(runtimeFilters.get(key.scan) ?? []), await build.filterBy(key)]);
  }
  return runtimeFilters;
}

/** A build side is streamed after all once it has this many times the values that the other side can have. */
const LOPSIDED = 2;

interface Joining {
  readonly node: Join;
  readonly inputs: Readonly<Record<Side, Input>>;
  /** All that reads the inputs, if that is known. */
  readonly readers: readonly Expr[] | undefined;
  /** Columns that a filter of the join's rows requires to be NULL. */
  readonly nullTested: ReadonlySet<number>;
  readonly isSwapped?: boolean;
  /** Set if no other partners of each probe row are needed. */
  readonly first?: FirstPartners;
}

/** A table's size counts its hidden rows, which the order of the join's rows must not tell of. */
async function mostRowsToHold(
  { node, inputs, readers, isSwapped, first }: Joining,
  execution: Execution,
): Promise<number> {
  if (isSwapped || first || execution.hidesRows) return Number.POSITIVE_INFINITY;
  const side = probeSideOf(node);
  const [probeWidth, buildWidth] = [side, OTHER_SIDE[side]].map((it) => narrowed(inputs[it], readers).columns.length);
  return (LOPSIDED * (await mostRowsOf(node[side], execution)) * (probeWidth + 1)) / (buildWidth + 1);
}

/** Patterns may have an index either way round, so they are held in place of the texts only if they are known to be few. */
const MAX_SWAPPED_PATTERNS = 2 ** 22;

/** Whether a join with no key would hold texts in which it looks for those of the other side, which could have an index. */
async function holdsSearchedTexts({ node, inputs, isSwapped, first }: Joining, execution: Execution): Promise<boolean> {
  const [terms, side] = [conjunctsOf(node.condition), probeSideOf(node)];
  if (isSwapped || first || terms.some(equalSidesOf)) return false;
  const [probe, build] = [side, OTHER_SIDE[side]].map((each) => idsOf(inputs[each].columns));
  const infix = infixOf(terms, { probe, build, withFallibleKeys: true });
  if (infix?.side !== "probe") return false;
  return !infix.pattern || (!execution.hidesRows && (await mostRowsOf(node[side], execution)) <= MAX_SWAPPED_PATTERNS);
}

async function* joinedSegments(joining: Joining, execution: Execution): AsyncGenerator<Segment> {
  const { node, inputs, readers, isSwapped } = joining;
  const buildSide = isSwapped ? probeSideOf(node) : OTHER_SIDE[probeSideOf(node)];
  const input = narrowed(inputs[buildSide], readers);
  const resident = new Resident(node, execution);
  const arriving = new ArrivingRows(input, resident.store);
  try {
    const start = performance.now();
    const chunks = await ((await holdsSearchedTexts(joining, execution))
      ? arriving.upTo(8 * JOIN_LIMITS.rowsForInfixes)
      : arriving.all(() => mostRowsToHold(joining, execution)));
    if (!chunks) {
      execution.count(node, "sides swapped", 1);
      const swapped = { ...inputs, [buildSide]: { columns: input.columns, pipeline: () => arriving.segments() } };
      return yield* joinedSegments({ ...joining, inputs: swapped, isSwapped: true }, execution);
    }
    const streamed = inputs[OTHER_SIDE[buildSide]];
    const probe = inputOf(joining, OTHER_SIDE[buildSide], streamed.columns);
    const planned = inputOf(joining, buildSide, input.columns);
    const sides = { probe: idsOf(probe.columns), build: idsOf(planned.columns) };
    const padsProbe = probe.keepsUnmatched && planned.isGiven;
    const rows = await resident.batchOf(chunks, planned.columns, padsProbe);
    const ownRows = padsProbe ? sliceBatch(rows, 0, rows.length - 1) : rows;
    const build = showsNoPair(planned, (place) => ownRows.columns[place]) ? { ...planned, isGiven: false } : planned;
    const held = new BuildSide(build.columns, ownRows, resident, execution);
    const lookups = await held.lookups(node.condition, sides, probe.isGiven && build.isGiven, joining.first);
    const runtimeFilters = isSwapped ? execution.runtimeFilters : await runtimeFiltersOf(node, held, execution);
    execution.record(node, { ...newMetrics(), milliseconds: performance.now() - start });

    const columns = build.isGiven ? [...probe.columns, ...build.columns] : probe.columns;
    const positionOf = ({ id }: Column): number => columns.findIndex((column) => column.id === id);
    const given = outputOf(node).filter((column) => positionOf(column) >= 0);
    const completed = (segment: Segment): Segment => rearranged(segment, given, outputOf(node), execution);
    const hasRemaining = build.keepsUnmatched || !probe.isGiven;
    const matched = hasRemaining ? resident.region.array(Uint8Array, ownRows.length).fill(0) : null;
    const keys = padsProbe ? [] : splitCondition(node.condition, { ...sides, withFallibleKeys: false }).keys;
    const output = given.map((column) => positionOf(equalColumnOf(column, keys)));
    const exprs = [node.condition, ...build.columns];
    // Which row is a second partner depends on the order of the probe side.
    const more = { exprs, node, mustRunOnMainThread: build.isSingle };
    const pairsPerRow = execution.watchedJoin === node ? JOIN_LIMITS.pairsPerRow : null;
    const probing = step(PROBE, { probe, build, rows, matched, lookups, output, pairsPerRow }, execution, more);
    for await (const segment of streamed.pipeline(execution.within({ runtimeFilters })))
      yield completed({ ...segment, operators: [...segment.operators, probing] });
    if (!matched) return;

    const spec = { nulls: nullsFor(probe.columns), givesMatched: !build.keepsUnmatched, output: given.map(positionOf) };
    const flagged = { length: matched.length, columns: [...ownRows.columns, fixedVector(BOOLEAN, matched, null)] };
    const segment = residentSegment([...piecesOf(flagged, STEP_ROWS)], build.columns, execution);
    yield completed({ ...segment, operators: [step(REMAINING, spec, execution, { exprs: given, node })] });
  } finally {
    await arriving.close();
    resident.free();
  }
}

/** A term after one that can fail does not count, since that one must see every row. */
function nullTestedBy(filter: Expr | undefined): Set<number> {
  const ids = new Set<number>();
  for (const term of filter ? conjunctsOf(filter) : []) {
    if (canFail(term)) break;
    if (term.kind === "IsNull" && term.operand.kind === "Column") ids.add(term.operand.id);
  }
  return ids;
}

/** Both inputs are read even if one is empty: were an error in the other skipped, a rewrite could bring it back. */
export function joinPipeline(
  node: Join,
  above: readonly Expr[] | undefined,
  filter: Expr | undefined,
  execution: Execution,
): Pipeline {
  const readers = above?.concat(node.condition);
  const inputs = { left: wholeInput(node.left, readers), right: wholeInput(node.right, readers) };
  return joinedSegments({ node, inputs, readers, nullTested: nullTestedBy(filter) }, execution);
}

/** Some of a join's rows, among which are the first partners of each row of its `own` side. */
export function firstPartnersPipeline(node: Join, own: Side, first: FirstPartners, execution: Execution): Pipeline {
  const inputs = { left: wholeInput(node.left, undefined), right: wholeInput(node.right, undefined) };
  const isSwapped = own !== probeSideOf(node);
  return joinedSegments({ node, inputs, readers: undefined, nullTested: new Set(), isSwapped, first }, execution);
}
