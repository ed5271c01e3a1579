/** Recognizes the operators that can be computed from the runs of a join's partners, without listing its pairs. */
import { type Expr, isNull, not, onlyIf } from "../../../expr/expr.ts";
import { sameExpr, substitute, usesOnly } from "../../../expr/tree.ts";
import { isFloating, isNumeric } from "../../../expr/types.ts";
import { type Access, accessOf } from "../../../optimizer/join-conditions/access.ts";
import { isCall } from "../../../optimizer/join-conditions/bands.ts";
import { guardsOf } from "../../../optimizer/join-conditions/guards.ts";
import { bySide, type Sides, splitCondition } from "../../../optimizer/join-conditions/keys.ts";
import { probeSideOf } from "../../../plan/analysis/derived-masks.ts";
import { definitionsOf } from "../../../plan/analysis/moving.ts";
import { canFail } from "../../../plan/analysis/properties.ts";
import { subexpressionsIn } from "../../../plan/analysis/uses.ts";
import { JOIN_TYPES, OTHER_SIDE, type Side } from "../../../plan/join-types.ts";
import type { Aggregate, Aggregation, GroupTopK, Join, Plan, SortKey } from "../../../plan/operators.ts";
import { exprsOf, mapExprs, outputIdsOf } from "../../../plan/tree.ts";
import { ACCUMULATOR_KINDS } from "../../aggregate/functions.ts";
import { type FirstPartners, isSearchable } from "../boxes/lookup.ts";

/** A join whose indexes answer all of its condition. Its `own` side is their probe side, and the other has its partners. */
export interface IndexedJoin {
  readonly join: Join;
  readonly own: Side;
  readonly sides: Sides;
  /** Each of its branches has all of the join's keys. */
  readonly access: Access;
}

export type RunShape = IndexedJoin & ({ readonly first: FirstPartners } | { readonly aggregate: Aggregate });

/** Any other join of which only the first partners of each `own` row can show in the result. */
export interface SearchShape {
  readonly join: Join;
  readonly own: Side;
  /** Several are only for `min` and `max`, which may take in a pair twice. */
  readonly firsts: readonly FirstPartners[];
}

export type Shape = RunShape | SearchShape;

/** Undefined unless the join gives its pairs, and pads no rows but those of `own`. */
function sidesOf(join: Join, own: Side): Sides | undefined {
  const { [OTHER_SIDE[own]]: other, right, failsOnSecondMatch } = JOIN_TYPES[join.type];
  if (other.keepsUnmatched || !right.isGiven || failsOnSecondMatch) return undefined;
  return { probe: outputIdsOf(join[own]), build: outputIdsOf(join[OTHER_SIDE[own]]), withFallibleKeys: true };
}

const BY_KEYS_ALONE: Access = {
  branches: [{ keys: [], ranges: [], arrays: undefined }],
  isDisjoint: true,
  guards: [],
  rest: [],
  restCanFail: false,
};

function indexedJoinOf(join: Join, own: Side, sides: Sides): IndexedJoin | undefined {
  const { keys, rest } = splitCondition(join.condition, sides);
  const access = rest.length > 0 ? accessOf(rest, sides, true) : BY_KEYS_ALONE;
  if (!access?.isDisjoint || access.rest.length > 0 || access.branches.some(({ arrays }) => arrays)) return undefined;
  const branches = access.branches.map((branch) => ({ ...branch, keys: [...keys, ...branch.keys] }));
  return { join, own, sides, access: { ...access, branches } };
}

/** The key and the value of the argument that `min_by` and `max_by` are written with. */
function keyedPartsOf(argument: Expr): readonly Expr[] | undefined {
  if (argument.kind !== "Case") return undefined;
  const [{ result }] = argument.branches;
  if (!isCall(result, "named_struct") || result.args.length !== 4) return undefined;
  const [, key, , value] = result.args;
  return sameExpr(argument, onlyIf(not(isNull(key)), result)) ? [key, value] : undefined;
}

/** An extreme is that of the first partner by its argument. */
function firstOfExtreme({ name, argument }: Aggregation, { probe }: Sides): FirstPartners | undefined {
  if ((name !== "min" && name !== "max") || !argument) return undefined;
  const [expr, ...computed] = keyedPartsOf(argument) ?? [argument];
  const orderBy = usesOnly(expr, probe) ? [] : [{ expr, descending: name === "max", nullsFirst: false }];
  return { k: 1, orderBy, ranking: computed.length > 0 ? "rank" : "row_number", computed };
}

function firstOfTopK({ k, ranking, partitionBy, orderBy }: GroupTopK, { probe }: Sides): FirstPartners | undefined {
  if (!partitionBy.every((key) => usesOnly(key, probe))) return undefined;
  return { k, orderBy: orderBy.filter(({ expr }) => !usesOnly(expr, probe)), ranking, computed: [] };
}

function ofTopK(node: GroupTopK, joined: IndexedJoin): Shape | undefined {
  const first = firstOfTopK(node, joined.sides);
  if (!first?.orderBy.every(({ expr }) => usesOnly(expr, joined.sides.build))) return undefined;
  return first.ranking === "dense_rank" && first.k > 1 ? undefined : { ...joined, first };
}

/** An extreme gap, such as `min(r.day - l.day)`, is that to the first partner by its operand. */
function gapOrderOf({ name, argument }: Aggregation, sides: Sides): SortKey | undefined {
  if ((name !== "min" && name !== "max") || !argument || !isCall(argument, "-", "datediff")) return undefined;
  const expr = bySide(argument.args, sides)?.build;
  if (!expr || !isNumeric(argument.type) || isFloating(argument.type)) return undefined;
  return { expr, descending: (name === "max") === (expr === argument.args[0]), nullsFirst: false };
}

function ofGaps({ aggregations }: Aggregate, joined: IndexedJoin): Shape | undefined {
  const { sides, access } = joined;
  const [key, ...others] = aggregations.map((each) => gapOrderOf(each, sides));
  if (!key || !others.every((other) => other?.descending === key.descending && sameExpr(other.expr, key.expr)))
    return undefined;
  const guards = aggregations.map(({ argument }) => guardsOf(argument as Expr, sides));
  if (!guards.every((each) => each !== undefined)) return undefined;
  const guarded = { ...access, guards: [...access.guards, ...guards.flat()] };
  return { ...joined, access: guarded, first: { k: 1, orderBy: [key], ranking: "row_number", computed: [] } };
}

/** Whether an aggregate needs all of a group's values at once, and cannot merge the states of parts of them. */
export const needsOneRun = ({ name, distinct }: Aggregation): boolean =>
  name === "median" || (distinct && name !== "min" && name !== "max");

function ofAggregate(aggregate: Aggregate, joined: IndexedJoin): Shape | undefined {
  const { sides, access } = joined;
  if (!aggregate.groups.every(({ expr }) => usesOnly(expr, sides.probe))) return undefined;
  const hasOneRun = access.branches.length === 1 && access.branches[0].ranges.length < 2;
  const canRun = (aggregation: Aggregation): boolean => {
    const { name, argument, distinct } = aggregation;
    if (["list", "arraySum"].includes(ACCUMULATOR_KINDS[name])) return false;
    if (!argument || usesOnly(argument, sides.probe)) return distinct || name !== "median";
    return (
      usesOnly(argument, sides.build) && (!needsOneRun(aggregation) || (hasOneRun && !(distinct && name === "median")))
    );
  };
  return aggregate.aggregations.every(canRun) ? { ...joined, aggregate } : ofGaps(aggregate, joined);
}

/** An operator directly over a join, and those parts of a projection between them that can fail. */
interface Direct {
  readonly node: Aggregate | GroupTopK;
  readonly join: Join;
  readonly fallible: readonly Expr[];
}

function runShapeOf({ node, join, fallible }: Direct, own: Side, sides: Sides): Shape | undefined {
  const joined = fallible.length === 0 ? indexedJoinOf(join, own, sides) : undefined;
  return joined && (node.kind === "Aggregate" ? ofAggregate(node, joined) : ofTopK(node, joined));
}

/** Each of several extremes runs the join once more. */
const MAX_SEARCHES = 4;

function searchShapeOf({ node, join, fallible }: Direct, own: Side, sides: Sides): Shape | undefined {
  if (node.kind === "Aggregate" && !node.groups.every(({ expr }) => usesOnly(expr, sides.probe))) return undefined;
  const found =
    node.kind === "Aggregate"
      ? node.aggregations.map((each) => firstOfExtreme(each, sides))
      : [firstOfTopK(node, sides)];
  if (found.length === 0 || found.length > MAX_SEARCHES || !found.every((first) => first !== undefined))
    return undefined;
  const firsts = found.map((first) => ({ ...first, computed: [...first.computed, ...fallible] }));
  return firsts.every((first) => isSearchable(first, sides)) ? { join, own, firsts } : undefined;
}

function directOf(node: Aggregate | GroupTopK): Direct | undefined {
  const { input } = node;
  if (input.kind === "Join") return { node, join: input, fallible: [] };
  if (input.kind !== "Project" || input.input.kind !== "Join") return undefined;
  const definitions = definitionsOf(input.items);
  const inlined = mapExprs({ ...node, input: input.input }, (expr) => substitute(expr, definitions)) as Direct["node"];
  return { node: inlined, join: input.input, fallible: exprsOf(input).filter(canFail) };
}

/** The operator may run more than once, and so must call no user's function. */
export function unpairedShapeOf(node: Plan): Shape | undefined {
  if (node.kind !== "Aggregate" && node.kind !== "GroupTopK") return undefined;
  const direct = directOf(node);
  if (!direct) return undefined;
  const { join } = direct;
  for (const shapeOf of [runShapeOf, searchShapeOf])
    for (const own of [probeSideOf(join), OTHER_SIDE[probeSideOf(join)]]) {
      const sides = sidesOf(join, own);
      const shape = sides && shapeOf(direct, own, sides);
      if (shape && subexpressionsIn(node, "UserCall").length === 0) return shape;
    }
  return undefined;
}
