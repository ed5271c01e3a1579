/**
 * Decorrelation of any query, after Neumann and Kemper's "Unnesting Arbitrary Queries". The domain is the distinct
 * bindings of the outer rows. It is joined in where the query first uses one, and from there up each operator carries its
 * columns and works on each binding's rows apart. So every expression meets just the rows that it met before.
 */

import type { Column, Comparison, Expr } from "../../expr/expr.ts";
import { and, coalesce, compare, conjunctsOf, literal, newColumn, notDistinct, TRUE, twinOf } from "../../expr/expr.ts";
import { sameExpr } from "../../expr/tree.ts";
import { INT } from "../../expr/types.ts";
import { aggregateOf } from "../../functions/aggregate.ts";
import { isComparable } from "../../functions/compare.ts";
import { isDistance } from "../../functions/scalar.ts";
import { canFail, planCanFail } from "../../plan/analysis/properties.ts";
import { subexpressionsIn } from "../../plan/analysis/uses.ts";
import { identityKeysOf, substituteVariables } from "../../plan/analysis/variables.ts";
import { copyPlan } from "../../plan/copy.ts";
import { withoutGroupingSets } from "../../plan/grouping-sets.ts";
import type { Side } from "../../plan/join-types.ts";
import { JOIN_TYPES } from "../../plan/join-types.ts";
import {
  type Apply,
  aggregate,
  cte,
  cteScan,
  filter,
  filterBy,
  join,
  limit,
  type Plan,
  type PlanOf,
  passOn,
  project,
  type SortKey,
  sort,
  union,
  values,
  windowOver,
} from "../../plan/operators.ts";
import { assignColumns, extend, selectColumns } from "../../plan/select.ts";
import { mapExprs, mapInputs, outputOf } from "../../plan/tree.ts";
import { rankingCall } from "../../plan/windows.ts";
import { type Correlation, withoutRefine } from "./correlation.ts";

export const DECORRELATION_DECLINES = {
  "can-fail": "The subquery can fail, and as a join it would run for rows that it does not now.",
  "holds-check": "The subquery holds a check, which must see the rows of each run in turn.",
  "search-per-row": "The subquery is a nearest-neighbour search, which is faster run for each row.",
  "no-domain": "The subquery uses a value that cannot be compared, or uses the outer row in a part that runs once.",
} as const;

/** Thrown from anywhere in the query, to keep the `Apply` as it is. */
export class Obstacle {
  constructor(
    readonly code: keyof typeof DECORRELATION_DECLINES,
    readonly reason: string,
  ) {}
}

export interface DecorrelationOptions {
  /** A name that no `Cte` of the plan has. */
  readonly newName: (stem: string) => string;
  /** For an engine that has no `Apply`: make a join even if that may raise an error which the `Apply` would not. */
  readonly atAnyPrice?: boolean;
}

/** A part of the query for all bindings at once. It gives that part's columns, and `domain`. */
interface Pushed {
  readonly plan: Plan;
  readonly domain: readonly Column[];
}

const sameBinding = (a: readonly Expr[], b: readonly Expr[]): Expr[] => a.map((key, i) => notDistinct(key, b[i]));

const MAX_RANK = 2 ** 31 - 1;

class DomainPusher {
  readonly #correlation: Correlation;
  readonly #scanDomain: () => Pushed;
  readonly #atAnyPrice: boolean;

  /** The first columns of the domain are the values of the variables, in their order. */
  constructor(correlation: Correlation, scanDomain: () => Pushed, atAnyPrice: boolean) {
    this.#correlation = correlation;
    this.#scanDomain = scanDomain;
    this.#atAnyPrice = atAnyPrice;
  }

  /** `isOrdered` says whether the order of each binding's rows can matter. */
  push(node: Plan, isOrdered: boolean): Pushed {
    if (!this.#correlation.isIn(node)) {
      const { plan, domain } = this.#scanDomain();
      return { plan: join("inner", this.#gated(node), plan, TRUE), domain };
    }
    switch (node.kind) {
      case "Scan":
        return this.push(filter(withoutRefine(node), node.refine ?? TRUE), isOrdered);
      case "Values": {
        const rows = node.rows.map((row) => assignColumns(values([], [[]]), node.columns.map(twinOf), row));
        return this.push(union(node.columns, rows), isOrdered);
      }
      case "Filter":
      case "MaskFilter":
      case "Explode":
        return this.#over(node, isOrdered, (rebuilt) => rebuilt);
      case "Project":
        return this.#over(node, isOrdered, (rebuilt, domain) => ({
          ...rebuilt,
          items: rebuilt.items.concat(domain.map(passOn)),
        }));
      case "Take":
        return this.#over(node, isOrdered, (rebuilt, domain) => ({
          ...rebuilt,
          columns: rebuilt.columns.concat(domain),
        }));
      case "Sort":
        return isOrdered ? this.#over(node, true, (rebuilt) => rebuilt) : this.push(node.input, false);
      case "Window":
      case "GroupTopK":
        return this.#over(node, true, (rebuilt, domain) => ({
          ...rebuilt,
          partitionBy: [...domain, ...rebuilt.partitionBy],
        }));
      case "Aggregate":
        return this.#aggregate(node);
      case "GroupingSets":
        if (subexpressionsIn(node, "UserCall").length > 0)
          throw new Obstacle("can-fail", "its grouping sets would need a copy of a call of a user's function");
        return this.push(withoutGroupingSets(node), false);
      case "Join":
        return this.#join(node);
      case "Apply":
        return this.#over(node, false, (rebuilt, domain) => ({
          ...rebuilt,
          bindings: rebuilt.bindings.concat(
            Array.from(this.#variablesOver(domain), ([name, expr]) => ({ name, expr })),
          ),
        }));
      case "Union":
        return this.#union(node, isOrdered);
      case "Limit":
        return node.input.kind === "Sort"
          ? this.#ranks(node.input.input, node.input.keys, node, isOrdered)
          : this.#ranks(node.input, [], node, isOrdered);
      case "TopK":
        return this.#ranks(node.input, node.keys, { count: node.k, offset: 0 }, isOrdered);
      case "FlatKnn":
      case "AnnSearch": {
        const keys = [{ expr: node.distance, descending: false, nullsFirst: false }];
        return this.#ranks(node.input, keys, { count: node.k, offset: 0 }, isOrdered);
      }
      case "Subquery":
      case "Cte": {
        // A `Cte` runs when it is first read, and the queries of a `Subquery` run whether or not any row needs them.
        const definitions = { ...node, input: values([], []) };
        if (this.#correlation.isIn(definitions) || (node.kind === "Subquery" && planCanFail(definitions)))
          throw new Obstacle("no-domain", `a query of its ${node.kind} cannot be run once for all rows`);
        return this.#over(node, isOrdered, (rebuilt) => rebuilt);
      }
      case "ColumnarToRow":
      case "RowToColumnar":
        return this.push(node.input, isOrdered);
      case "RowInvariantCheck":
      case "ColumnarNotNullCheck":
      case "ColumnarCheck":
      case "CteScan":
      case "Write":
      case "Foreign":
        throw new Obstacle("holds-check", `it holds a ${node.kind}`);
    }
  }

  #variablesOver(domain: readonly Column[]): Map<string, Expr> {
    return new Map(Array.from(this.#correlation.values.keys(), (name, i) => [name, domain[i]]));
  }

  #restated(expr: Expr, domain: readonly Column[]): Expr {
    return substituteVariables(expr, this.#variablesOver(domain));
  }

  /** Pushes into an operator's input. `finish` is given the operator over that, with columns in place of its variables. */
  #over<Node extends Plan & { input: Plan }>(
    node: Node,
    isOrdered: boolean,
    finish: (rebuilt: Node, domain: readonly Column[]) => Plan,
  ): Pushed {
    const { plan: input, domain } = this.push(node.input, isOrdered);
    const rebuilt = mapExprs({ ...node, input } as Node, (expr) => this.#restated(expr, domain));
    return { plan: finish(rebuilt as Node, domain), domain };
  }

  /** A part that uses no binding runs only if some row reaches the subquery. If it can fail, an `Apply` keeps that so. */
  #gated(node: Plan): Plan {
    if (this.#atAnyPrice || !planCanFail(node)) return node;
    if (node.kind === "Join" && node.type === "inner" && !canFail(node.condition))
      return mapInputs(node, (input) => this.#gated(input));
    const anyRow = limit(project(this.#scanDomain().plan, []), 1);
    return { kind: "Apply", type: "inner", input: anyRow, query: node, bindings: [], guard: TRUE };
  }

  /** With no groups there is a row for every binding, even one that has no input. */
  #aggregate(node: PlanOf<"Aggregate">): Pushed {
    const isGlobal = node.groups.length === 0;
    const aggregations = isGlobal
      ? node.aggregations.map((item) => ({ ...item, column: twinOf(item.column) }))
      : node.aggregations;
    const grouped = this.#over({ ...node, aggregations }, false, (rebuilt, domain) => ({
      ...rebuilt,
      groups: rebuilt.groups.concat(domain.map(passOn)),
    }));
    if (!isGlobal) return grouped;
    const { plan: all, domain } = this.#scanDomain();
    const results = aggregations.map(({ name, column }) => {
      const { ofNoRows } = aggregateOf(name);
      return ofNoRows === null ? column : coalesce([column, literal(ofNoRows, column.type)]);
    });
    const padded = join("left", all, grouped.plan, and(sameBinding(domain, grouped.domain)));
    return { plan: assignColumns(padded, [...outputOf(node), ...domain], [...results, ...domain]), domain };
  }

  /** A side needs the domain if it uses a binding, or if its rows are given without a partner that could bring it. */
  #join(node: PlanOf<"Join">): Pushed {
    const traits = JOIN_TYPES[node.type];
    const needs = (side: Side): boolean => this.#correlation.isIn(node[side]) || traits[side].keepsUnmatched;
    const right = needs("right") ? this.push(node.right, false) : undefined;
    const left = needs("left") || !right || !traits.right.isGiven ? this.push(node.left, false) : undefined;
    const { domain } = (traits.left.isPadded ? right : (left ?? right)) as Pushed;
    const terms = conjunctsOf(this.#restated(node.condition, domain));
    const plan = {
      ...node,
      left: left?.plan ?? this.#gated(node.left),
      right: right?.plan ?? this.#gated(node.right),
      condition: and(left && right ? [...sameBinding(left.domain, right.domain), ...terms] : terms),
    };
    if (!left || !traits.left.isPadded || !traits.right.isPadded) return { plan, domain };
    const merged = domain.map((column, i) => ({ column: twinOf(column), expr: coalesce([left.domain[i], column]) }));
    return { plan: extend(plan, merged), domain: merged.map(({ column }) => column) };
  }

  #union({ columns, inputs }: PlanOf<"Union">, isOrdered: boolean): Pushed {
    const branches = inputs.map((input) => this.push(input, isOrdered));
    const domain = branches[0].domain.map(twinOf);
    const aligned = branches.map((branch, i) => selectColumns(branch.plan, [...outputOf(inputs[i]), ...branch.domain]));
    return { plan: union([...columns, ...domain], aligned), domain };
  }

  /** A limit becomes a test of each row's number among those of its binding. */
  #ranks(
    input: Plan,
    keys: readonly SortKey[],
    { count, offset }: { count: number | null; offset: number },
    isOrdered: boolean,
  ): Pushed {
    if (!this.#atAnyPrice) {
      if (keys.some(({ expr }) => isDistance(expr) && this.#correlation.isInExpr(expr)))
        throw new Obstacle("search-per-row", "it searches for the neighbours of each row");
      if ((keys.length === 0 || count === 0) && planCanFail(sort(input, keys)))
        throw new Obstacle("can-fail", "it can fail on a row that its limit now spares");
    }
    const { plan, domain } = this.push(input, true);
    const orderBy = keys.map((key) => ({ ...key, expr: this.#restated(key.expr, domain) }));
    const number = newColumn("row_number", INT);
    const bound = (op: Comparison, rank: number): Expr => compare(op, number, literal(Math.min(rank, MAX_RANK), INT));
    const terms = [
      ...(offset > 0 ? [bound(">", offset)] : []),
      ...(count === null ? [] : [bound("<=", offset + count)]),
    ];
    const chosen = filterBy(
      windowOver(plan, { partitionBy: domain, orderBy }, [rankingCall(number, "row_number")]),
      terms,
    );
    return { plan: isOrdered && keys.length > 0 ? sort(chosen, orderBy) : chosen, domain };
  }
}

export function joinOnDomain(
  apply: Apply,
  correlation: Correlation,
  { newName, atAnyPrice = false }: DecorrelationOptions,
): Plan {
  const { type, input, query, guard } = apply;
  const bound = [...correlation.values.values()];
  if (!bound.every((expr) => isComparable(expr.type)))
    throw new Obstacle("no-domain", "it uses a value that cannot be compared");
  const keys = bound.concat(bound.flatMap((expr) => identityKeysOf(expr).slice(1)));
  const names = [...correlation.values.keys()];
  const groups = keys.map((expr, i) => {
    const isNew = expr.kind === "Column" && keys.findIndex((key) => sameExpr(key, expr)) === i;
    return isNew ? passOn(expr) : { column: newColumn(names[i] ?? "spelling", expr.type), expr };
  });
  const outerName = newName("outer");
  const domainName = newName("domain");
  const outer = cteScan(outerName, outputOf(input));
  const domain = copyPlan(aggregate(filterBy(outer, conjunctsOf(guard)), groups, []));
  const scanDomain = (): Pushed => {
    const columns = outputOf(domain).map(twinOf);
    return { plan: cteScan(domainName, columns), domain: columns };
  };
  const pushed = new DomainPusher(correlation, scanDomain, atAnyPrice).push(query, false);
  const joined = join(type, outer, pushed.plan, and([...conjunctsOf(guard), ...sameBinding(keys, pushed.domain)]));
  return cte(outerName, copyPlan(input), cte(domainName, domain, selectColumns(joined, outputOf(apply))));
}
