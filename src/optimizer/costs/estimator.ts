/** The number of rows that each operator is expected to give. It is NaN above a table that has no statistics. */

import { groupBy } from "../../common/lists.ts";
import type { Column, Expr } from "../../expr/expr.ts";
import { and, conjunctsOf, equalSidesOf } from "../../expr/expr.ts";
import type { Mask } from "../../expr/masks.ts";
import { columnsIn, usesOnly } from "../../expr/tree.ts";
import { isUniqueOn } from "../../plan/analysis/keys.ts";
import { givesLeftRowsOnce, JOIN_TYPES } from "../../plan/join-types.ts";
import type { PlanWith } from "../../plan/operator-table.ts";
import type { Aggregate, GroupingSets, Join, Plan, PlanOf, Scan } from "../../plan/operators.ts";
import { exprsOf, inputsOf, operatorsOf, outputIdsOf, outputOf } from "../../plan/tree.ts";
import { distinctOf } from "./distinct.ts";
import { shareOfGroups } from "./having.ts";
import { compoundDomainOf, domainSizeOf, type KeySide } from "./key-domain.ts";
import { afterOwnTerms, computedOrigin, storedOrigin, withSample } from "./origins.ts";
import { SampledRows } from "./sampled-rows.ts";
import type { Origin } from "./selectivity.ts";
import { sampledRowsPassing, selectivityOf } from "./selectivity.ts";
import type { Statistics } from "./statistics.ts";

/** The share of rows that a mask of unknown size is taken to select. */
const UNKNOWN_MASK = 0.5;

/** However much of its other side an anti join seems to match, it is taken to keep this share. */
const LEAST_UNMATCHED = 0.1;

/** A grouped key is narrowed if it has at most this share of the values of its stored column. */
const NARROWED = 0.1;

/** The id of the one column that a term tests. */
function onlyColumnOf(term: Expr): number | undefined {
  const columns = columnsIn(term);
  return columns.every(({ id }) => id === columns[0].id) ? columns.at(0)?.id : undefined;
}

export class Estimator {
  readonly #statistics: Statistics;
  readonly #rows = new Map<Plan, number>();
  /** The stored column behind each column id, recorded when its operator's rows are estimated. */
  readonly #origins = new Map<number, Origin>();
  readonly #subqueries = new Map<string, Plan>();
  readonly #ctes = new Map<string, Plan>();
  #noted: Plan | undefined;

  constructor(statistics: Statistics) {
    this.#statistics = statistics;
  }

  get hasStatistics(): boolean {
    return this.#statistics.tables.size > 0;
  }

  /** Estimates an operator's rows. Call it on the whole plan first, since a `CteScan` needs its `Cte`. */
  rowsOf(node: Plan): number {
    let rows = this.#rows.get(node);
    if (rows === undefined) {
      this.#noteNames(node);
      const inputs = inputsOf(node).map(this.rowsOf, this);
      rows = this.#estimate(node, inputs);
      // Only an operator that statistics show to be empty is expected to give less than one row.
      if (rows !== 0) rows = Math.max(1, rows);
      this.#rows.set(node, rows);
    }
    return rows;
  }

  /** Lets any part of a plan be estimated, without the cost of estimating the whole. */
  noteNamesIn(plan: Plan): void {
    if (plan === this.#noted) return;
    this.#noted = plan;
    operatorsOf(plan).forEach(this.#noteNames, this);
  }

  #noteNames(node: Plan): void {
    if (node.kind === "Cte") this.#ctes.set(node.name, node.query);
    if (node.kind === "Subquery") for (const { name, plan } of node.queries) this.#subqueries.set(name, plan);
  }

  /** Spares estimating an operator that gives the same rows as another. */
  inheritRows(copy: Plan, original: Plan): void {
    const rows = this.#rows.get(original);
    if (rows !== undefined) this.#rows.set(copy, rows);
  }

  /** The rows of a scan's table, whatever the scan keeps of them. */
  tableRowsOf({ table }: Scan): number {
    return this.#statistics.tables.get(table)?.rows ?? Number.NaN;
  }

  queryOf(cte: string): Plan | undefined {
    return this.#ctes.get(cte);
  }

  readonly originOf = (expr: Expr): Origin | undefined => {
    if (expr.kind === "Column") return this.#origins.get(expr.id);
    return expr.kind === "InSubquery" ? this.#setOf(expr.name) : computedOrigin(expr, this.originOf);
  };

  #setOf(subquery: string): Origin | undefined {
    const plan = this.#subqueries.get(subquery);
    const rows = plan ? this.rowsOf(plan) : Number.NaN;
    if (!plan || Number.isNaN(rows)) return undefined;
    return { tableRows: rows, distinct: distinctOf(outputOf(plan), plan, this), isCounted: true, width: Infinity };
  }

  #inherit(columns: readonly Column[], sources: readonly Expr[]): void {
    for (let i = 0; i < columns.length && i < sources.length; i++) {
      const origin = this.originOf(sources[i]);
      if (origin) this.#origins.set(columns[i].id, origin);
    }
  }

  #estimate(node: Plan, inputs: readonly number[]): number {
    const input = inputs.length > 0 ? inputs[0] : Number.NaN;
    switch (node.kind) {
      case "Scan":
        return this.#scan(node);
      case "Values":
        return node.rows.length;
      case "CteScan": {
        const query = this.#ctes.get(node.name);
        const rows = query ? this.rowsOf(query) : Number.NaN;
        if (query) this.#inherit(node.columns, outputOf(query));
        return rows;
      }
      case "Filter":
        return input * this.#shareKeptBy(node, input);
      case "MaskFilter":
        return input * this.#shareOf(node.mask, this.originOf(node.address)?.tableRows ?? input);
      case "Project":
        this.#inherit(outputOf(node), exprsOf(node));
        return input;
      case "Aggregate":
      case "GroupingSets":
        return this.#groups(node);
      case "Join":
        return this.#join(node, input, inputs[1]);
      case "Apply":
        if (givesLeftRowsOnce(node.type)) return JOIN_TYPES[node.type].right.isGiven ? input : input / 2;
        return input * inputs[1];
      case "Union":
        this.#inherit(node.columns, outputOf(node.inputs[0]));
        return inputs.reduce((sum, rows) => sum + rows);
      case "Limit":
        return Math.min(Math.max(0, input - node.offset), node.count ?? Infinity);
      case "TopK":
      case "FlatKnn":
      case "AnnSearch":
        return Math.min(input, node.k);
      case "Explode":
        return input;
      case "GroupTopK":
        return Math.min(input, node.k * distinctOf(node.partitionBy, node.input, this));
      case "Foreign":
        return Number.NaN;
      default:
        return (node satisfies PlanWith<{ rows: "all" }> | PlanOf<"Window">) && input;
    }
  }

  #shareKeptBy({ input, predicate }: PlanOf<"Filter">, rows: number): number {
    if (input.kind !== "Aggregate") return selectivityOf(predicate, this.originOf);
    const groupSize = this.rowsOf(input.input) / rows;
    const terms = conjunctsOf(predicate);
    const shares = terms.map((term) => shareOfGroups(term, input, groupSize, this.originOf));
    const others = selectivityOf(and(terms.filter((_, i) => shares[i] === undefined)), this.originOf);
    return shares.reduce((all: number, share = 1) => all * share, others);
  }

  #scan({ table, columns, mask, refine, coverage }: Scan): number {
    const statistics = this.#statistics.tables.get(table);
    if (!statistics) return Number.NaN;
    const tableRows = Math.max(1, statistics.rows);
    const samples = this.#statistics.samples?.get(table);
    let scan: Origin["scan"];
    for (const column of refine ? columnsIn(refine, columns.slice()) : columns) {
      const stored = storedOrigin(column, table, statistics);
      const sampled = samples?.get(column.name);
      if (sampled) scan ??= { rows: SampledRows.of(sampled.size) };
      this.#origins.set(column.id, sampled ? withSample(stored, sampled, scan) : stored);
    }
    if (coverage?.side === "unindexed") return 1;
    const rows = tableRows * (mask ? this.#shareOf(mask, tableRows) : 1);
    if (!refine) return rows;
    const share = selectivityOf(refine, this.originOf);
    const terms = conjunctsOf(refine);
    for (const [id, own] of groupBy(terms, onlyColumnOf)) {
      const origin = columns.some((column) => column.id === id) && this.#origins.get(id as number);
      if (origin) this.#origins.set(id as number, afterOwnTerms(origin, own, this.originOf));
    }
    if (scan) scan.rows = sampledRowsPassing(terms, scan, this.originOf);
    return rows * share;
  }

  #shareOf(mask: Mask, tableRows: number): number {
    switch (mask.kind) {
      case "MaskSet": {
        const { source, mode } = mask;
        const count =
          source.kind === "values"
            ? { listed: source.addresses.length, selects: mode === "allow" }
            : this.#statistics.masks.get(mask);
        if (!count) return UNKNOWN_MASK;
        const listed = Math.min(1, count.listed / tableRows);
        return count.selects ? listed : 1 - listed;
      }
      case "MaskRange":
        return Math.min(1, Number(mask.last - mask.first + 1n) / tableRows);
      case "MaskNot":
        return 1 - this.#shareOf(mask.operand, tableRows);
      case "MaskAnd":
        return mask.terms.reduce((share, term) => share * this.#shareOf(term, tableRows), 1);
      case "MaskOr":
        return 1 - mask.terms.reduce((missed, term) => missed * (1 - this.#shareOf(term, tableRows)), 1);
    }
  }

  #groups(node: Aggregate | GroupingSets): number {
    const keys = node.groups.map(({ expr }) => expr);
    this.#inherit(outputOf(node), keys);
    const sets = node.kind === "Aggregate" ? [keys] : node.sets.map((set) => set.map((position) => keys[position]));
    return sets.reduce((sum, set) => sum + distinctOf(set, node.input, this), 0);
  }

  /** Tables beneath an aggregate do not count, since their rows are gone. */
  #largestTableIn(node: Plan): number {
    if (node.kind === "Scan") return this.#statistics.tables.get(node.table)?.rows ?? 0;
    if (node.kind !== "Join" && node.kind !== "Project" && node.kind !== "Filter") return this.rowsOf(node);
    return Math.max(...inputsOf(node).map((input) => this.#largestTableIn(input)));
  }

  #isGrouped(node: Plan | undefined): boolean {
    if (node?.kind === "CteScan") return this.#isGrouped(this.#ctes.get(node.name));
    return node?.kind === "Project" || node?.kind === "Filter"
      ? this.#isGrouped(node.input)
      : node?.kind === "Aggregate";
  }

  keySideOf(key: Expr, relation: Plan): KeySide {
    const origin = this.originOf(key);
    const rows = this.rowsOf(relation);
    if ((relation.kind === "Project" ? relation.input : relation).kind === "Values")
      return { origin, rows, isNarrowed: true };
    const distinct = origin && this.#isGrouped(relation) ? distinctOf([key], relation, this) : Infinity;
    if (!origin || distinct > NARROWED * origin.distinct) return { origin, rows };
    return { origin: { ...origin, distinct }, rows, isNarrowed: true };
  }

  #join(node: Join, left: number, right: number): number {
    const rightIds = outputIdsOf(node.right);
    const keys: KeySide[][] = [];
    const rightKeys: Expr[] = [];
    const tests: Expr[] = [];
    for (const term of conjunctsOf(node.condition)) {
      const sides = equalSidesOf(term);
      const isRightFirst = sides && usesOnly(sides[0], rightIds);
      if (sides && isRightFirst !== usesOnly(sides[1], rightIds)) {
        const ofLeft = sides[isRightFirst ? 1 : 0];
        const ofRight = sides[isRightFirst ? 0 : 1];
        keys.push([this.keySideOf(ofLeft, node.left), this.keySideOf(ofRight, node.right)]);
        rightKeys.push(ofRight);
      } else tests.push(term);
    }
    const share = tests.length > 0 ? selectivityOf(and(tests), this.originOf) : 1;
    let domain = keys.length === 1 ? domainSizeOf(keys[0]) : 1;
    if (keys.length > 1) {
      // The table of a compound key may be one that links its columns, as partsupp links a part and a supplier.
      domain = compoundDomainOf(keys, [this.#largestTableIn(node.left), this.#largestTableIn(node.right)]);
      if (isUniqueOn(node.right, rightKeys)) domain = Math.max(domain, right);
    }
    const pairs = (left * right * share) / domain;
    const traits = JOIN_TYPES[node.type];
    if (!traits.right.isGiven) {
      // A key that the right side repeats matches no more rows of the left.
      const repeats = rightKeys.length > 0 && share === 1 ? right / distinctOf(rightKeys, node.right, this) : 1;
      const matched = Math.min(left, pairs / (repeats || 1));
      return traits.left.keepsUnmatched ? Math.max(left - matched, LEAST_UNMATCHED * left) : matched;
    }
    if (traits.failsOnSecondMatch) return left;
    return Math.max(pairs, traits.left.keepsUnmatched ? left : 0, traits.right.keepsUnmatched ? right : 0);
  }
}
