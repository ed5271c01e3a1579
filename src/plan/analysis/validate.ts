/** The integrity of a plan. A rule that breaks it is caught here, before a wrong answer can come of it. */

import { limitOf } from "../../common/limits.ts";
import type { Column, Expr } from "../../expr/expr.ts";
import { findExpr, operandsOf } from "../../expr/tree.ts";
import { BOOLEAN, type DataType, nameKey, UBIGINT } from "../../expr/types.ts";
import { aggregateOf, isAggregateName } from "../../functions/aggregate.ts";
import { isDistance } from "../../functions/scalar.ts";
import { isJoinType } from "../join-types.ts";
import { traitsOf } from "../operator-table.ts";
import type { Aggregation, Assignment, Plan } from "../operators.ts";
import { ROW_ADDRESS, type TableDefinition } from "../tables.ts";
import { exprsOf, inputsOf, outputOf, visibleTo } from "../tree.ts";
import { writtenColumns } from "../writes.ts";
import { isConstant } from "./properties.ts";
import type { Fault } from "./validate-expr.ts";
import { firstFault, mistyped, validateExprNode } from "./validate-expr.ts";
import { variablesDefinedFor } from "./variables.ts";

const notCount = (what: string, count: number): Fault =>
  Number.isSafeInteger(count) && count >= 0 ? undefined : `its ${what} is ${count}, which is no count of rows`;

const misfit = (given: readonly { type: DataType }[], expected: readonly Column[]): Fault =>
  given.length === expected.length
    ? firstFault(expected, ({ name, type }, i) => mistyped(name, given[i].type, type))
    : `it is given ${given.length} columns and needs ${expected.length}`;

const misassigned = (items: readonly Assignment[]): Fault =>
  firstFault(items, ({ column, expr }) => mistyped(column.name, expr.type, column.type));

function notField(table: TableDefinition, column: Column): Fault {
  if (column.name === ROW_ADDRESS) return mistyped(ROW_ADDRESS, column.type, UBIGINT);
  const field =
    table.columns.find(({ name }) => name === column.name) ??
    table.columns.find(({ name }) => nameKey(name) === nameKey(column.name));
  return field ? mistyped(column.name, column.type, field.type) : `${table.name} has no column ${column.name}`;
}

function validateAggregation({ column, name, argument }: Aggregation): Fault {
  if (!isAggregateName(name)) return `${name} is not an aggregate function`;
  const type = aggregateOf(name).returns(argument?.type ?? null);
  return type ? mistyped(column.name, column.type, type) : `${name} takes ${aggregateOf(name).takes}`;
}

/** What the operators above a node define for it. */
interface Names {
  readonly subqueries: ReadonlySet<string>;
  readonly variables: ReadonlySet<string>;
  readonly ctes: ReadonlyMap<string, Plan>;
}

function namesFor(node: Plan, position: number, outer: Names): Names {
  if (node.kind === "Cte" && position === 0) return { ...outer, ctes: new Map(outer.ctes).set(node.name, node.query) };
  if (node.kind !== "Subquery" && node.kind !== "Apply") return outer;
  const sets = node.kind === "Subquery" ? node.queries.flatMap(({ name, isScalar }) => (isScalar ? [] : name)) : [];
  return {
    ctes: outer.ctes,
    subqueries: new Set([...outer.subqueries, ...sets]),
    variables: new Set([...outer.variables, ...variablesDefinedFor(node, position)]),
  };
}

interface Scope {
  readonly column: (column: Column) => Fault;
  readonly names: Names;
  readonly runsOnRows: boolean;
}

function validateExpr(expr: Expr, scope: Scope): Fault {
  let fault = validateExprNode(expr);
  switch (expr.kind) {
    case "Column":
      return scope.column(expr);
    case "InSubquery":
      fault = scope.names.subqueries.has(expr.name) ? undefined : `no Subquery above it defines ${expr.name}`;
      break;
    case "Parameter":
      if (expr.isVariable && !scope.names.variables.has(expr.name)) fault = `nothing above it defines $${expr.name}`;
      break;
    case "UserCall":
      fault = scope.runsOnRows ? undefined : `it calls ${expr.name}, which runs only on rows`;
      break;
  }
  return fault ?? firstFault(operandsOf(expr), (operand) => validateExpr(operand, scope));
}

/** What each kind of operator requires, beyond columns that exist. */
function validateOperator(node: Plan, given: ReadonlyMap<number, Column>, { ctes }: Names): Fault {
  switch (node.kind) {
    case "Scan":
      return (
        firstFault(node.columns, (column) => notField(node.table, column)) ??
        (node.refine ? mistyped("its refine", node.refine.type, BOOLEAN) : undefined)
      );
    case "Values":
      return firstFault(node.rows, (row) => misfit(row, node.columns));
    case "Filter":
      return mistyped("its predicate", node.predicate.type, BOOLEAN);
    case "Join":
      return isJoinType(node.type)
        ? mistyped("its condition", node.condition.type, BOOLEAN)
        : `${node.type} is no type of join`;
    case "Project":
      return misassigned(node.items);
    case "Apply":
      return mistyped("its guard", node.guard.type, BOOLEAN);
    case "CteScan": {
      const query = ctes.get(node.name);
      return query ? misfit(outputOf(query), node.columns) : `no Cte above it defines ${node.name}`;
    }
    case "Aggregate":
    case "GroupingSets":
      return misassigned(node.groups) ?? firstFault(node.aggregations, validateAggregation);
    case "Limit":
      return notCount("count", node.count ?? 0) ?? notCount("offset", node.offset);
    case "TopK":
    case "GroupTopK":
      return notCount("k", node.k);
    case "FlatKnn":
    case "AnnSearch":
      return isDistance(node.distance) && findExpr(node.distance, isConstant)
        ? notCount("k", node.k)
        : "it does not rank by the distance to a constant";
    case "Union":
      return firstFault(node.inputs, (input) => misfit(outputOf(input), node.columns));
    case "MaskFilter":
      return mistyped("its address", node.address.type, UBIGINT);
    case "Take":
      return (
        mistyped("its address", node.address.type, UBIGINT) ??
        firstFault(node.columns, (column) => (given.has(column.id) ? undefined : notField(node.table, column)))
      );
    case "Explode": {
      const { type } = node.array;
      return type.kind === "array"
        ? mistyped(node.column.name, node.column.type, type.element)
        : "it is given no array";
    }
    case "Write":
      return misfit(outputOf(node.input), writtenColumns(node));
    case "Sort":
    case "Window":
    case "Cte":
    case "Subquery":
    case "RowInvariantCheck":
    case "ColumnarNotNullCheck":
    case "ColumnarCheck":
    case "ColumnarToRow":
    case "RowToColumnar":
    case "Foreign":
      return undefined;
  }
}

function repeated(columns: readonly Column[]): Fault {
  const seen = new Set<number>();
  for (const { id, name } of columns) {
    if (seen.has(id)) return `it gives ${name} twice`;
    seen.add(id);
  }
  return undefined;
}

function validateTree(node: Plan, depth: number, names: Names): Fault {
  if (depth > 2 * limitOf("depth")) return "the plan keeps growing deeper";
  const inputs = inputsOf(node);
  const below = firstFault(inputs, (input, position) =>
    input?.kind && input.kind !== "Write"
      ? validateTree(input, depth + 1, namesFor(node, position, names))
      : `${node.kind}: its input is ${input?.kind ?? "missing"}`,
  );
  if (below || node.kind === "Foreign") return below;

  const given = new Map<number, Column>();
  const exprs = exprsOf(node);
  if (exprs.length > 0) for (const column of visibleTo(node)) given.set(column.id, column);
  const column = (used: Column): Fault => {
    if (node.kind === "Scan") return notField(node.table, used);
    const source = given.get(used.id);
    return source ? mistyped(used.name, used.type, source.type) : `it uses ${used.name}, which its input does not give`;
  };
  const scope = { column, names, runsOnRows: traitsOf(node).callsUserFunctions };
  const fault =
    firstFault(exprs, (expr) => validateExpr(expr, scope)) ??
    validateOperator(node, given, names) ??
    repeated(outputOf(node));
  return fault && `${node.kind}: ${fault}`;
}

/** The first thing wrong with a plan, as a sentence. Transitions are the business of `layout`. */
export const validatePlan = (plan: Plan): Fault =>
  validateTree(plan, 1, { subqueries: new Set(), variables: new Set(), ctes: new Map() });
