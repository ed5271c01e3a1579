/** Walking and rebuilding plans. */

import type { Column, Expr } from "./expr.ts";
import { JOIN_TYPES } from "./join-types.ts";
import { mapSame, withSame } from "./lists.ts";
import type { PassThrough, PlanWith } from "./operator-table.ts";
import type { Plan } from "./operators.ts";

const NONE: readonly never[] = [];

export function inputsOf(node: Plan): readonly Plan[] {
  switch (node.kind) {
    case "Scan":
    case "Values":
      return NONE;
    case "Join":
      return [node.left, node.right];
    case "Union":
    case "Foreign":
      return node.inputs;
    case "Subquery":
      return [node.input, ...node.queries.map((query) => query.plan)];
    default:
      return [(node satisfies PlanWith<{ arity: 1 }>).input];
  }
}

/** Visits the inputs in the order of `inputsOf`, and gives back `node` itself when none changed. */
export function mapInputs(node: Plan, change: (input: Plan, index: number) => Plan): Plan {
  switch (node.kind) {
    case "Scan":
    case "Values":
      return node;
    case "Join":
      return withSame(withSame(node, "left", change(node.left, 0)), "right", change(node.right, 1));
    case "Union":
    case "Foreign":
      return withSame(node, "inputs", mapSame(node.inputs, change));
    case "Subquery": {
      const rebuilt = withSame(node, "input", change(node.input, 0));
      const queries = mapSame(node.queries, (query, i) => withSame(query, "plan", change(query.plan, i + 1)));
      return withSame(rebuilt, "queries", queries);
    }
    default: {
      const input = change((node satisfies PlanWith<{ arity: 1 }>).input, 0);
      return input === node.input ? node : { ...node, input };
    }
  }
}

/** Every operator of a plan, each before its inputs. */
export function operatorsOf(plan: Plan, found: Plan[] = []): Plan[] {
  found.push(plan);
  for (const input of inputsOf(plan)) operatorsOf(input, found);
  return found;
}

/** The columns that an operator gives, in order. */
export function outputOf(node: Plan): readonly Column[] {
  switch (node.kind) {
    case "Scan":
    case "Values":
    case "Union":
    case "Take":
      return node.columns;
    case "Project":
      return node.items.map((item) => item.column);
    case "Aggregate":
      return [...node.groups, ...node.aggregations].map((item) => item.column);
    case "Join":
      return JOIN_TYPES[node.type].right.isGiven
        ? outputOf(node.left).concat(outputOf(node.right))
        : outputOf(node.left);
    case "Write":
    case "Foreign":
      return NONE;
    default:
      return outputOf((node satisfies PassThrough).input);
  }
}

/** The expressions that an operator evaluates. */
export function exprsOf(node: Plan): readonly Expr[] {
  switch (node.kind) {
    case "Scan":
      return node.refine ? [node.refine] : NONE;
    case "Values":
      return node.rows.flat();
    case "Filter":
      return [node.predicate];
    case "Project":
      return node.items.map((item) => item.expr);
    case "Aggregate":
      return [...node.groups.map((group) => group.expr), ...node.aggregations.flatMap((item) => item.argument ?? [])];
    case "Join":
      return [node.condition];
    case "Sort":
    case "TopK":
      return node.keys.map((key) => key.expr);
    case "FlatKnn":
    case "AnnSearch":
      return [node.distance];
    case "MaskFilter":
    case "Take":
      return [node.address];
    case "RowInvariantCheck":
    case "ColumnarNotNullCheck":
    case "ColumnarCheck":
      return node.constraints.map((constraint) => constraint.expr);
    case "Limit":
    case "Union":
    case "Subquery":
    case "ColumnarToRow":
    case "RowToColumnar":
    case "Write":
    case "Foreign":
      return NONE;
  }
}

/** Gives back `node` itself when no expression changed. */
export function mapExprs(node: Plan, change: (expr: Expr) => Expr): Plan {
  const changeEach = <Item extends { readonly expr: Expr }>(items: readonly Item[]): readonly Item[] =>
    mapSame(items, (item) => withSame(item, "expr", change(item.expr)));
  switch (node.kind) {
    case "Scan":
      return withSame(node, "refine", node.refine && change(node.refine));
    case "Values": {
      const rows = mapSame(node.rows, (row) => mapSame(row, change));
      return withSame(node, "rows", rows);
    }
    case "Filter":
      return withSame(node, "predicate", change(node.predicate));
    case "Project":
      return withSame(node, "items", changeEach(node.items));
    case "Aggregate": {
      const aggregations = mapSame(node.aggregations, (item) =>
        withSame(item, "argument", item.argument && change(item.argument)),
      );
      return withSame(withSame(node, "groups", changeEach(node.groups)), "aggregations", aggregations);
    }
    case "Join":
      return withSame(node, "condition", change(node.condition));
    case "Sort":
    case "TopK":
      return withSame(node, "keys", changeEach(node.keys));
    case "FlatKnn":
    case "AnnSearch":
      return withSame(node, "distance", change(node.distance));
    default:
      return node satisfies PlanWith<{ computes: false }>;
  }
}
