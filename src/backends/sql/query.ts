/** A plan as one SQL query, with a step for each operator. */

import { RowlessError } from "../../common/errors.ts";
import { compare, conjunctsOf, type Expr, type InMask, literal, newColumn } from "../../expr/expr.ts";
import { idsOf, usesOnly } from "../../expr/tree.ts";
import { BOOLEAN, INT, UBIGINT } from "../../expr/types.ts";
import { isWindowFunctionName, windowFunctionOf } from "../../functions/window.ts";
import { decorrelate } from "../../optimizer/decorrelation/index.ts";
import { canFail } from "../../plan/analysis/properties.ts";
import { withoutGroupingSets } from "../../plan/grouping-sets.ts";
import { JOIN_TYPES } from "../../plan/join-types.ts";
import * as ops from "../../plan/operators.ts";
import { beneathSelection, extend } from "../../plan/select.ts";
import { ROW_ADDRESS } from "../../plan/tables.ts";
import { mapExprs, outputOf } from "../../plan/tree.ts";
import { rankingCall } from "../../plan/windows.ts";
import { balanced } from "./balanced.ts";
import type { SqlDialect } from "./dialect.ts";
import { groupingSetsSql } from "./grouping-sets.ts";
import { LeafWriter, namesIn, selectList } from "./leaves.ts";
import { orderBy, sharedKeys } from "./order.ts";
import type { Sources } from "./sources.ts";
import { membershipsIn, type Relation } from "./steps.ts";
import { breaksTies, windowCallSql, withoutDistinctCalls } from "./windows.ts";

export interface Query {
  /** The `WITH` clause, and a line break. It may be empty. */
  readonly prelude: string;
  readonly from: string;
  /** The name of each of the plan's columns. */
  readonly columns: readonly string[];
  readonly orderBy: string;
}

class QueryWriter extends LeafWriter {
  /** For each CTE, a function that writes its query when a `CteScan` first reads it. */
  readonly #ctes = new Map<string, (isOrdered: boolean) => Promise<Relation & { columns: readonly string[] }>>();

  async #inputFor(input: ops.Plan, exprs: readonly Expr[], isOrdered: boolean): Promise<Relation> {
    return this.withMemberships(await this.writeRelation(input, isOrdered), membershipsIn(exprs));
  }

  /** `isOrdered` says whether the order of the operator's rows can affect the result. */
  async writeRelation(node: ops.Plan, isOrdered: boolean): Promise<Relation> {
    switch (node.kind) {
      case "Scan":
        return this.filter(await this.scan(node, isOrdered), node.refine ? conjunctsOf(node.refine) : []);
      case "Values":
        return this.values(node);
      case "Filter":
        return this.filter(await this.writeRelation(node.input, isOrdered), conjunctsOf(node.predicate));
      case "MaskFilter": {
        const test: InMask = { kind: "InMask", type: BOOLEAN, operand: node.address, mask: node.mask };
        return this.filter(await this.writeRelation(node.input, isOrdered), [test]);
      }
      case "Project":
        return this.#project(node.input, node.items, node.items, isOrdered);
      case "Aggregate":
        return this.#aggregate(node);
      case "GroupingSets":
        return node.groups.length <= this.sql.maxGroupingKeys && node.sets.some((set) => set.length > 0)
          ? this.#groupingSets(node)
          : this.writeRelation(withoutGroupingSets(node), isOrdered);
      case "Explode":
        throw new RowlessError("unsupported", "LATERAL VIEW runs only locally");
      case "Window":
        return this.#window(node, isOrdered);
      case "GroupTopK": {
        const rank = newColumn("rank", INT);
        const ranked = ops.windowOver(node.input, node, [rankingCall(rank, node.ranking)]);
        return this.writeRelation(
          ops.filter(ranked, compare("<=", rank, literal(Math.min(node.k, 2 ** 31 - 1), INT))),
          isOrdered,
        );
      }
      case "Apply": {
        const joined = decorrelate(node, { newName: (stem) => this.fresh(`_${stem}`), atAnyPrice: true });
        return joined.kind === "Decline"
          ? this.refuse(`an Apply (${joined.reason})`)
          : this.writeRelation(joined, isOrdered);
      }
      case "Cte":
        this.#defineCte(node);
        return this.writeRelation(node.input, isOrdered);
      case "CteScan":
        return this.#cteScan(node, isOrdered);
      case "Join":
        return this.#join(node, isOrdered);
      case "Sort":
        return this.#sort(node.input, node.keys);
      case "Limit":
        return this.#limit(await this.writeRelation(node.input, true), node.count, node.offset);
      case "TopK":
        return this.#limit(await this.#sort(node.input, node.keys), node.k, 0);
      case "FlatKnn":
      case "AnnSearch":
        return this.#limit(await this.#sort(node.input, ops.sortKeysOf(node)), node.k, 0);
      case "Union":
        return this.#union(node, isOrdered);
      case "Subquery":
        for (const { name, plan, isScalar } of node.queries) {
          const from = (await this.writeRelation(plan, false)).name;
          (isScalar ? this.scalars : this.subqueries).set(
            name,
            this.sharedStep("subquery", `SELECT ${this.nameOf(outputOf(plan)[0])} AS value FROM ${from}`).name,
          );
        }
        return this.writeRelation(node.input, isOrdered);
      case "Take":
        return this.#take(node, isOrdered);
      case "RowInvariantCheck":
      case "ColumnarNotNullCheck":
      case "ColumnarCheck": {
        const input = await this.writeRelation(node.input, isOrdered);
        if (node.constraints.length === 0) return input;
        const { name, order } = this.sql.needsFences
          ? this.step("fence", this.sql.fence(input.name), input.order)
          : input;
        const condition = this.sql.enforces(node.constraints, this.exprNames);
        return this.step("check", `SELECT * FROM ${name} WHERE ${condition}`, order);
      }
      case "ColumnarToRow":
      case "RowToColumnar":
        return this.writeRelation(node.input, isOrdered);
      case "Write":
      case "Foreign":
        return this.refuse(node.kind);
    }
  }

  /** `tested` are the items that a filter above this projection could be pushed beneath. */
  async #project(
    input: ops.Plan,
    items: readonly ops.Assignment[],
    tested: readonly ops.Assignment[],
    isOrdered: boolean,
  ): Promise<Relation> {
    const from = await this.#inputFor(
      input,
      items.map(({ expr }) => expr),
      isOrdered,
    );
    const { name, order } = this.guarded(
      from,
      tested.map(({ expr }) => expr),
    );
    return this.step("project", `SELECT ${selectList([...this.#items(items), ...namesIn(order)])} FROM ${name}`, order);
  }

  #defineCte({ name, query }: ops.Cte): void {
    const written = new Map<boolean, Promise<Relation>>();
    this.#ctes.set(name, async (isOrdered) => {
      const relation = written.get(isOrdered) ?? this.#shared(query, isOrdered);
      if (this.sql.sharesQueries) written.set(isOrdered, relation);
      return { ...(await relation), columns: this.names(outputOf(query)) };
    });
  }

  async #shared(query: ops.Plan, isOrdered: boolean): Promise<Relation> {
    const { name, order } = await this.writeRelation(query, isOrdered);
    return this.sql.nestsSteps ? this.sharedStep("shared", `SELECT * FROM ${name}`, order) : { name, order };
  }

  async #cteScan({ name, columns }: ops.CteScan, isOrdered: boolean): Promise<Relation> {
    const source = await (this.#ctes.get(name) ?? this.refuse(`Cte ${name}`))(isOrdered);
    const order = source.order.map((key) => ({ ...key, name: this.fresh("_order") }));
    const from = [...source.columns, ...namesIn(source.order)];
    const items = [...this.names(columns), ...namesIn(order)].map((own, i) => `${from[i]} AS ${own}`);
    return this.step("read", `SELECT ${selectList(items)} FROM ${source.name}`, order);
  }

  async #window(node: ops.Window, isOrdered: boolean): Promise<Relation> {
    const operands: ops.Assignment[] = [];
    const plain = mapExprs(withoutDistinctCalls(node), (expr) => {
      if (expr.kind === "Column") return expr;
      const column = newColumn("operand", expr.type);
      operands.push({ column, expr });
      return column;
    }) as ops.Window;
    const seesTies = plain.calls.some((call) => breaksTies(call, plain));
    const { name, order } = await this.writeRelation(extend(plain.input, operands), isOrdered || seesTies);
    const items = plain.calls.map((call, i) => {
      // An offset, or a number of tiles, must be a literal.
      const args = call.args.map((arg, j) =>
        isWindowFunctionName(call.name) && windowFunctionOf(call.name).parameters[j] === "count"
          ? node.calls[i].args[j]
          : arg,
      );
      const text = windowCallSql({ ...call, args }, plain, order, (expr) => this.exprs.write(expr), this.sql);
      return `${text} AS ${this.nameOf(call.column)}`;
    });
    return this.step("window", `SELECT *, ${items.join(", ")} FROM ${name}`, order);
  }

  #items(items: readonly ops.Assignment[]): string[] {
    return items.map((item) =>
      ops.isPassedOn(item) ? this.nameOf(item.column) : `${this.pinned(item.expr)} AS ${this.nameOf(item.column)}`,
    );
  }

  /** The rows that an aggregate reads, its keys' names, and a select item for each of its results. */
  async #grouping(
    { input, groups, aggregations }: ops.Aggregate | ops.GroupingSets,
    firstFilter = "",
  ): Promise<{ from: string; keys: string[]; results: string[] }> {
    const operands = aggregations.map(
      ({ argument: expr }) => expr && { column: expr.kind === "Column" ? expr : newColumn("operand", expr.type), expr },
    );
    const items = groups.concat(operands.filter((it) => it !== null));
    const { name: from } = await (items.every(ops.isPassedOn)
      ? this.writeRelation(input, false)
      : this.#project(input, items, groups, false));
    const results = aggregations.map(({ column, name, distinct }, i) => {
      const operand = operands[i];
      const call = this.sql.aggregate({
        name,
        operand: `${distinct ? "DISTINCT " : ""}${operand ? this.nameOf(operand.column) : "*"}`,
        operandType: operand?.column.type,
        type: column.type,
        over: i === 0 ? firstFilter : "",
      });
      return `${call} AS ${this.nameOf(column)}`;
    });
    return { from, keys: this.names(groups.map(({ column }) => column)), results };
  }

  async #aggregate(node: ops.Aggregate): Promise<Relation> {
    // An engine that aggregated beneath the join would read the rows that its keys rule out. A filter keeps it from that.
    const below = beneathSelection(node.input);
    const staysAbove =
      this.sql.filtersScansByKeys && node.groups.length > 0 && below.kind === "Join" && below.masksByKeys;
    const { from, keys, results } = await this.#grouping(node, staysAbove ? " FILTER (WHERE TRUE)" : "");
    const items = [...keys, ...results].join(", ") || "count(*) AS _one";
    return this.step(
      "aggregate",
      `SELECT ${items} FROM ${from}${keys.length === 0 ? "" : ` GROUP BY ${keys.join(", ")}`}`,
    );
  }

  async #groupingSets(node: ops.GroupingSets): Promise<Relation> {
    const { from, keys, results } = await this.#grouping(node);
    const sql = groupingSetsSql(node, { from, keys, results, setName: this.nameOf(node.setColumn) }, this.sql);
    return this.step("sets", sql);
  }

  async #join(node: ops.Join, isOrdered: boolean): Promise<Relation> {
    const terms = conjunctsOf(node.condition);
    // Spark takes nothing pinned in a join's condition, so an inner join tests what can fail in a filter.
    const split = terms.findIndex(canFail);
    const isLater = (term: Expr, i: number): boolean =>
      node.type === "inner" && ((split !== -1 && i >= split) || membershipsIn([term]).length > 0);
    const on = terms.filter((term, i) => !isLater(term, i));
    const after = terms.filter(isLater);
    // A restriction with a subquery can become one of these joins, and must leave its table's rows in their order.
    const keepsOrder = isOrdered && ["semi", "anti", "single"].includes(node.type);
    const sides: Relation[] = [];
    for (const [i, side] of [node.left, node.right].entries()) {
      const tests = membershipsIn(on).filter((test) => usesOnly(test, idsOf(outputOf(side))));
      const rows = await this.withMemberships(await this.writeRelation(side, keepsOrder && i === 0), tests);
      sides.push(on.some(canFail) ? this.step("fence", this.sql.fence(rows.name), rows.order) : rows);
    }
    const [left, right] = sides.map(({ name }) => name);
    const order = keepsOrder ? sides[0].order : [];
    const condition = this.condition(on, (text) => text);
    const columns = selectList([...this.names(outputOf(node)), ...namesIn(order)]);
    if (JOIN_TYPES[node.type].failsOnSecondMatch) {
      const id = this.fresh("_row");
      const numbered = this.step("numbered", `SELECT *, ${this.sql.uniqueId} AS ${id} FROM ${left}`).name;
      const count = `count(*) OVER (PARTITION BY ${id}) AS _matches`;
      const pairs = this.step(
        "join",
        `SELECT ${columns}, ${count} FROM ${numbered} LEFT JOIN ${right} ON ${condition}`,
      );
      return this.step("single", `SELECT ${columns} FROM ${pairs.name} WHERE ${this.sql.atMostOne("_matches")}`, order);
    }
    const sql = `SELECT ${columns} FROM ${this.sql.join(node, left, right)} ON ${condition}`;
    return this.filter(this.step("join", sql, order), after);
  }

  async #sort(input: ops.Plan, keys: readonly ops.SortKey[]): Promise<Relation> {
    const { name, order } = await this.#inputFor(
      input,
      keys.map(({ expr }) => expr),
      true,
    );
    const own = keys.map((key) => ({ ...key, name: this.fresh("_order"), type: key.expr.type }));
    const items = own.map(({ expr, name }) => `, ${this.pinned(expr)} AS ${name}`);
    return this.step("sort", `SELECT *${items.join("")} FROM ${name}`, [...own, ...order]);
  }

  #limit({ name, order }: Relation, count: number | null, offset: number): Relation {
    return this.step("limit", this.sql.limited(name, orderBy(order), count, offset), order);
  }

  async #union({ columns, inputs }: ops.Union, isOrdered: boolean): Promise<Relation> {
    const branches: Relation[] = [];
    for (const input of inputs) branches.push(await this.writeRelation(input, isOrdered));
    const keys = isOrdered
      ? sharedKeys(
          branches.map(({ order }) => order),
          this.sql,
        )
      : [];
    const order = (isOrdered ? [{ type: INT }, ...keys.map(({ key }) => key)] : []).map((key) => ({
      ...key,
      name: this.fresh("_order"),
    }));
    const names = [...this.names(columns), ...namesIn(order)];
    const selects = branches.map(({ name }, branch) => {
      const ordering = keys.map(
        ({ key, columnByBranch }) => columnByBranch.get(branch) ?? this.sql.literal(null, key.type),
      );
      const values = [...this.names(outputOf(inputs[branch])), ...(isOrdered ? [`${branch}`, ...ordering] : [])];
      return `SELECT ${selectList(values.map((value, i) => `${value} AS ${names[i]}`))} FROM ${name}`;
    });
    return this.step("union", balanced(selects, "UNION ALL"), order);
  }

  async #take({ input, table, address, columns }: ops.Take, isOrdered: boolean): Promise<Relation> {
    const { name, order } = await this.writeRelation(input, isOrdered);
    const held = idsOf(outputOf(input));
    const key = newColumn(ROW_ADDRESS, UBIGINT);
    // Fetched columns get new ids, because a scan below may have used the same id for a column of its refine.
    const lacking = new Map(
      columns.filter(({ id }) => !held.has(id)).map(({ id, name, type }) => [id, newColumn(name, type)]),
    );
    const fetched = await this.scan(ops.scan(table, [key, ...lacking.values()]), false);
    const items = columns.map((column) => `${this.nameOf(lacking.get(column.id) ?? column)} AS ${this.nameOf(column)}`);
    const join = `${name} LEFT JOIN ${fetched.name} ON ${this.nameOf(address)} = ${this.nameOf(key)}`;
    return this.step("take", `SELECT ${selectList([...items, ...namesIn(order)])} FROM ${join}`, order);
  }
}

/** For a `Write`, the query gives the checked rows. */
export async function planToQuery(
  plan: ops.Plan,
  dialect: SqlDialect,
  sources: Sources,
  isOrdered: boolean,
): Promise<Query> {
  const root = plan.kind === "Write" ? plan.input : plan;
  const writer = new QueryWriter(dialect, sources);
  const { name, order } = writer.outermost(await writer.writeRelation(root, isOrdered));
  const columns = outputOf(root).map((column) => writer.nameOf(column));
  return {
    prelude: writer.steps.length === 0 ? "" : `WITH ${writer.steps.join(",\n  ")}\n`,
    from: name,
    columns,
    orderBy: isOrdered ? orderBy(order) : "",
  };
}

export const selectFrom = ({ prelude, from, orderBy }: Query, items: readonly string[], where = ""): string =>
  `${prelude}SELECT ${items.join(", ") || "1"} FROM ${from}${where && ` WHERE ${where}`}${orderBy}`;

/** The whole query, with these quoted names for its columns. */
export const selectAs = (query: Query, names: readonly string[]): string =>
  selectFrom(
    query,
    query.columns.map((column, i) => `${column} AS ${names[i]}`),
  );
