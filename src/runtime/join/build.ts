/** The build side of a join: its rows, and the indexes of them that its condition calls for. */

import { piecesOf } from "../../columnar/gather.ts";
import { valuesOf } from "../../columnar/values.ts";
import type { Batch, BytesVector, ColumnVector } from "../../columnar/vector.ts";
import { RowlessError } from "../../common/errors.ts";
import { inRegion } from "../../common/memory/scratch.ts";
import { type Column, compare, type Expr, literal } from "../../expr/expr.ts";
import { sameExpr, transformExpr } from "../../expr/tree.ts";
import type { Value } from "../../expr/types.ts";
import { comparator } from "../../functions/compare.ts";
import { type Access, accessOf, type Branch, isOpen } from "../../optimizer/join-conditions/access.ts";
import { type Infix, infixOf } from "../../optimizer/join-conditions/infixes.ts";
import { type JoinKey, type Sides, type Split, sideOf, splitCondition } from "../../optimizer/join-conditions/keys.ts";
import type { MaskedKey } from "../../plan/analysis/derived-masks.ts";
import { canFail } from "../../plan/analysis/properties.ts";
import { values } from "../../plan/operators.ts";
import { projectStep } from "../compute.ts";
import type { Execution, RuntimeFilter } from "../execution.ts";
import { residentSegment } from "../pipeline/batches.ts";
import type { Resident } from "../resident.ts";
import { isPlainKey, MAX_LISTED_KEYS } from "../reuse/key-filters.ts";
import { boxLookupOf, type FirstPartners } from "./boxes/lookup.ts";
import { type BuildContext, overSteps, STEP_ROWS } from "./building.ts";
import type { Lookup } from "./candidates.ts";
import { EqualityIndex } from "./equality-index.ts";
import { hashTableOf } from "./hashing.ts";
import { countStartingWild, InfixIndex } from "./infix-index.ts";
import { KeySet } from "./key-set.ts";
import { JOIN_LIMITS } from "./limits.ts";
import { RangeIndex } from "./range-index.ts";
import { exploded, type IndexedBranch, UnionIndex } from "./union-index.ts";

/** What a branch's index is given of each probe row. */
export const probeKeysOf = ({ arrays, keys, ranges }: Branch): Expr[] =>
  [...(arrays ? [arrays] : []), ...keys, ...ranges.flatMap(({ bounds }) => bounds)].map(({ probe }) => probe);

/** Whether one sort serves both, as for the two halves of `<>`. */
const sortsAlike = (a: Branch, b: Branch): boolean =>
  [a, b].every(({ arrays, ranges }) => !arrays && ranges.length === 1) &&
  sameExpr(a.ranges[0].build, b.ranges[0].build) &&
  a.keys.length === b.keys.length &&
  a.keys.every((key, i) => key === b.keys[i]);

/** The distinct values of some keys, and each row's id among them. */
interface Groups {
  readonly set: KeySet;
  readonly ids: Int32Array;
}

/** The terms with the values of their parameters, which may show that a band is finite. */
const withValues = (terms: readonly Expr[], { environment }: Execution): Expr[] =>
  terms.map((term) =>
    transformExpr(term, (part) => (part.kind === "Parameter" ? literal(environment.parameter(part), part.type) : part)),
  );

const presentValuesOf = ({ columns }: Batch): Value[] => valuesOf(columns[0]).filter((value) => value !== null);

export class BuildSide {
  readonly #columns: readonly Column[];
  readonly rows: Batch;
  readonly #resident: Resident;
  readonly #execution: Execution;
  readonly #context: BuildContext;
  /** The single-column key sets built so far, which runtime filters reuse. */
  readonly #keySets: { readonly key: Expr; readonly set: KeySet }[] = [];
  #lastSorted: { readonly branch: Branch; readonly index: RangeIndex } | undefined;

  constructor(columns: readonly Column[], rows: Batch, resident: Resident, execution: Execution) {
    this.#columns = columns;
    this.rows = rows;
    this.#resident = resident;
    this.#execution = execution;
    const { region } = resident;
    this.#context = {
      region,
      owner: execution.owner,
      hashTableOf: async (keys, ids) => resident.own(await hashTableOf(keys, ids, region, execution)),
    };
  }

  /**
   * The lookups of `ProbeSpec`: one by keys that can fail, if none does on a build row, and one by those that cannot.
   * With `first`, they may leave out any partner but those.
   */
  async lookups(
    condition: Expr,
    sides: Omit<Sides, "withFallibleKeys">,
    givesPairs: boolean,
    first: FirstPartners | undefined,
  ): Promise<Lookup[]> {
    const lookup = (withFallibleKeys: boolean): Promise<Lookup> =>
      this.#lookup(condition, { ...sides, withFallibleKeys }, givesPairs, first);
    const usual = await unlessKeyFails(lookup(true));
    if (usual && ![...usual.keys, ...usual.guards].some(canFail)) return [usual];
    return usual ? [usual, await lookup(false)] : [await lookup(false)];
  }

  /** The test that the values of a key, which cannot fail, put on a scan of the other side. */
  async filterBy({ operand, op, built, blocks, isGrouped }: MaskedKey): Promise<RuntimeFilter> {
    if (op !== "=") return { operand, bound: compare(op, operand, await this.#extremeOf(built, op[0] === "<")) };
    const known = this.#keySets.find(({ key }) => sameExpr(key, built))?.set;
    const keys = known ?? (await KeySet.of(await this.valuesOf([built]), [false], this.#context));
    const isListed = !blocks && this.rows.length <= MAX_LISTED_KEYS && isPlainKey(built.type);
    const listed = isListed ? presentValuesOf(await this.valuesOf([built])) : undefined;
    return { operand, blocks, isExact: isGrouped, keys, listed };
  }

  /** The least or the greatest value of a key as a literal, which is NULL if it has none. */
  async #extremeOf(key: Expr, isGreatest: boolean): Promise<Expr> {
    const [order, sign] = [comparator(key.type), isGreatest ? 1 : -1];
    let extreme: Value = null;
    await overSteps(await this.valuesOf([key]), this.#context, (some) => {
      for (const value of presentValuesOf(some))
        if (extreme === null || sign * order(value, extreme) > 0) extreme = value;
    });
    return literal(extreme, key.type);
  }

  async #lookup(condition: Expr, sides: Sides, givesPairs: boolean, first: FirstPartners | undefined): Promise<Lookup> {
    const { keys, rest } = splitCondition(condition, sides);
    const groups = await this.#groupsOf(keys, await this.valuesOf(keys.map(({ build }) => build)));
    if (keys.length === 1 && !keys[0].matchesNull) this.#keySets.push({ key: keys[0].build, set: groups.set });
    const index = await EqualityIndex.of(groups.set, groups.ids, this.#context);
    const byKeys = { index, keys: keys.map(({ probe }) => probe), guards: [], rest, restCanFail: rest.some(canFail) };
    if ((rest.length === 0 && !first) || !index.hasListOver(JOIN_LIMITS.rowsPerBranch)) return byKeys;
    const split = { keys, rest: withValues(rest, this.#execution) };
    const lookup = (await this.#lookupByRest(split, groups, index, sides, givesPairs)) ?? byKeys;
    const unanswered = lookup.rest;
    const boxes = boxLookupOf({ ...split, unanswered, first, sides }, index, this, this.#context);
    return { ...lookup, boxes: await unlessKeyFails(boxes) };
  }

  async #lookupByRest(
    { keys, rest }: Split,
    groups: Groups,
    index: EqualityIndex,
    sides: Sides,
    givesPairs: boolean,
  ): Promise<Lookup | undefined> {
    const splitsUnequal = !givesPairs && index.hasListOver(JOIN_LIMITS.rowsForUnequal);
    const infix = index.hasListOver(JOIN_LIMITS.rowsForInfixes) ? infixOf(rest, sides) : undefined;
    if (infix?.side === "build") {
      const lookup = await unlessKeyFails(this.#lookupByInfix(infix, { keys, rest }, index, sides));
      if (lookup) return lookup;
    }
    for (const way of [{}, { expectsNoNegatives: true }, { withFallibleKeys: false }]) {
      const access = accessOf(rest, { ...sides, ...way }, splitsUnequal);
      if (!access || !index.hasListOver(JOIN_LIMITS.rowsPerBranch * access.branches.length)) break;
      const lookup = await unlessKeyFails(this.#lookupBy(access, keys, groups, sides));
      if (lookup) return lookup;
    }
    return undefined;
  }

  /** Undefined if other terms have a better index. So has a pattern, for its prefix, unless many start with a wildcard. */
  async #lookupByInfix(
    infix: Infix,
    { keys, rest }: Split,
    groups: EqualityIndex,
    sides: Sides,
  ): Promise<Lookup | undefined> {
    const others = rest.toSpliced(infix.guarded - 1, 1);
    if (accessOf(others, sides)?.branches.some(isOpen) === false) return undefined;
    const patterns = infix.pattern && ((await this.valuesOf([infix.pattern])).columns[0] as BytesVector);
    if (patterns && countStartingWild(patterns) <= JOIN_LIMITS.rowsForInfixes) return undefined;
    const guards = await this.probeGuardsOf({ guards: infix.guards, branches: [] }, sides);
    const [parts] = (await this.valuesOf([infix.part])).columns;
    return {
      index: await InfixIndex.of(groups, parts as BytesVector, this.#context),
      keys: [...keys.map(({ probe }) => probe), infix.whole],
      guards,
      rest,
      restCanFail: rest.slice(infix.guarded).some(canFail),
    };
  }

  async #lookupBy(access: Access, keys: readonly JoinKey[], groups: Groups, sides: Sides): Promise<Lookup> {
    const branches = access.branches.map((branch) => ({ ...branch, keys: [...keys, ...branch.keys] }));
    const guards = await this.probeGuardsOf(access, sides);
    const indexed: IndexedBranch[] = [];
    for (const branch of branches)
      indexed.push(await this.indexOf(branch, branch.keys.length === keys.length ? groups : undefined));
    return {
      index: indexed.length === 1 && !indexed[0].owners ? indexed[0].index : new UnionIndex(indexed, this.rows.length),
      keys: branches.flatMap(probeKeysOf),
      guards,
      rest: access.rest,
      restCanFail: access.restCanFail,
    };
  }

  /** Tries the guards of this side, and gives those of the other. It skips any that the indexes compute anyway. */
  async probeGuardsOf({ guards, branches }: Pick<Access, "guards" | "branches">, sides: Sides): Promise<Expr[]> {
    const computed = branches.flatMap((branch) => [...probeKeysOf(branch), ...branch.ranges.map(({ build }) => build)]);
    const needed = guards.filter((guard, i) => ![...computed, ...guards.slice(0, i)].some((it) => sameExpr(it, guard)));
    await this.valuesOf(needed.filter((guard) => sideOf(guard, sides) === "build"));
    return needed.filter((guard) => sideOf(guard, sides) === "probe");
  }

  /** `known` are the groups of the branch's keys, if they have been found already. */
  async indexOf(branch: Branch, known?: Groups): Promise<IndexedBranch> {
    const width = probeKeysOf(branch).length;
    const sorted = this.#lastSorted;
    if (sorted && sortsAlike(sorted.branch, branch))
      return { index: sorted.index.withOps(branch.ranges[0].bounds.map(({ op }) => op)), width, owners: null };
    const { arrays, ranges } = branch;
    const { region } = this.#context;
    const keys = arrays ? [{ ...arrays, matchesNull: false }, ...branch.keys] : branch.keys;
    const ofRows = await this.valuesOf([...keys, ...ranges].map(({ build }) => build));
    const { items, owners } = arrays ? inRegion(region, () => exploded(ofRows)) : { items: ofRows, owners: null };
    const ofKeys = { length: items.length, columns: items.columns.slice(0, keys.length) };
    const groups = known && !arrays ? known : await this.#groupsOf(keys, ofKeys);
    const ids = region.array(Int32Array, items.length);
    ids.set(groups.ids);
    const bounded = ranges.map(({ bounds }, i) => ({
      column: items.columns[keys.length + i],
      ops: bounds.map(({ op }) => op),
    }));
    const index = await (ranges.length > 0
      ? RangeIndex.of(groups.set, ids, bounded, this.#context)
      : EqualityIndex.of(groups.set, ids, this.#context));
    if (index instanceof RangeIndex) this.#lastSorted = { branch, index };
    return { index, width, owners };
  }

  async #groupsOf(keys: readonly JoinKey[], built: Batch): Promise<Groups> {
    const matchesNull = keys.map((key) => key.matchesNull);
    const ids = this.#context.region.array(Int32Array, built.length);
    const set = await KeySet.of(built, matchesNull, this.#context, ids);
    return { set, ids };
  }

  /** The values of expressions on this side. Any but a column is computed by a pipeline, and so on all threads. */
  async valuesOf(exprs: readonly Expr[]): Promise<Batch> {
    const rows = this.rows;
    const computed: Expr[] = exprs.filter(({ kind }) => kind !== "Column");
    let vectors: readonly ColumnVector[] = [];
    if (computed.length > 0) {
      const source = residentSegment([...piecesOf(rows, STEP_ROWS)], this.#columns, this.#execution);
      const segment = { ...source, operators: [projectStep(computed, values(this.#columns, []), this.#execution)] };
      try {
        vectors = (await this.#resident.batch([segment], computed)).columns;
      } catch (error) {
        throw error instanceof RowlessError && computed.some(canFail) ? new KeyFailure() : error;
      }
    }
    const vectorFor = (expr: Expr): ColumnVector =>
      expr.kind === "Column"
        ? rows.columns[this.#columns.findIndex(({ id }) => id === expr.id)]
        : vectors[computed.indexOf(expr)];
    return { length: rows.length, columns: exprs.map(vectorFor) };
  }
}

/** A key failed on some build row, which is an error only if a pair reaches its term. */
export class KeyFailure extends Error {}

const unlessKeyFails = <Found>(finding: Promise<Found>): Promise<Found | undefined> =>
  finding.catch((error) => (error instanceof KeyFailure ? undefined : Promise.reject(error)));
