/** `GROUP BY` and aggregate functions. */
import type * as syntax from "../../../../grammar/syntax.ts";
import { RowlessError } from "../../../common/errors.ts";
import { clip } from "../../../common/source.ts";
import { type Column, type Expr, newColumn } from "../../../plan/expr.ts";
import { columnsIn, sameExpr } from "../../../plan/expr-tree.ts";
import type { Aggregation, Assignment } from "../../../plan/operators.ts";
import { printExpr } from "../../../plan/print/expr.ts";
import { checkComparable, nameFor } from "../columns.ts";
import type { AggregateCall, ExprContext } from "../expr/context.ts";
import { bindExpr } from "../expr/index.ts";
import type { ExpressionCounter } from "../size.ts";
import { Computed } from "./computed.ts";
import { aliasesOf, itemAt, type SelectItem } from "./select-list.ts";

/**
 * The clauses above a `GROUP BY` are bound over its input, with a column standing for each aggregate call. `regroup`
 * then puts them in terms of the groups.
 */
export class Grouping {
  readonly groups: Assignment[] = [];
  readonly aggregations: Aggregation[] = [];
  readonly #items: syntax.Select["items"];
  /** The text of each aggregate call, by the id of its column. */
  readonly #calls = new Map<number, string>();
  readonly #byText = new Map<string, Aggregation[]>();
  readonly #computed = new Computed();
  readonly #groupIds = new Set<number>();
  #aliases: Map<number, string | undefined> | undefined;

  constructor(items: syntax.Select["items"]) {
    this.#items = items;
  }

  readonly label = (column: Column): string => this.#calls.get(column.id) ?? column.name;

  readonly aggregate = ({ name, argument, distinct, type, at }: AggregateCall): Column => {
    const text = clip(
      `${name}(${distinct ? "DISTINCT " : ""}${argument ? printExpr(argument, this.label) : "*"})`,
      256,
    );
    const alike = this.#byText.get(text) ?? [];
    const same = alike.find((other) =>
      argument && other.argument ? sameExpr(argument, other.argument) : argument === other.argument,
    );
    if (same) return same.column;
    const aggregation = { column: newColumn(this.#aliasAt(at) ?? text, type), name, argument, distinct };
    this.aggregations.push(aggregation);
    this.#byText.set(text, [...alike, aggregation]);
    this.#calls.set(aggregation.column.id, text);
    return aggregation.column;
  };

  /** `count(*) AS n` is called `n` from the start, and so needs no `Project`. */
  #aliasAt(at: number): string | undefined {
    if (!this.#aliases) {
      this.#aliases = new Map();
      for (const item of this.#items) if (item.kind === "Item") this.#aliases.set(item.expr.at, item.alias?.text);
    }
    return this.#aliases.get(at);
  }

  groupBy(
    written: readonly syntax.Expr[],
    items: readonly SelectItem[],
    over: ExprContext,
    counter: ExpressionCounter,
  ): void {
    const context: ExprContext = { ...over, clause: "GROUP BY", alias: aliasesOf(items, counter) };
    const listed = new Computed(items.map(({ name, expr }) => ({ column: newColumn(name, expr.type), expr })));
    for (const key of written) {
      const expr = itemAt(key, items, "GROUP BY", counter) ?? bindExpr(key, context);
      const call = columnsIn(expr).find(({ id }) => this.#calls.has(id));
      if (call) throw new RowlessError("grouping", `cannot group by ${clip(this.label(call))}`, { at: key.at });
      checkComparable(expr, "GROUP BY", key.at);
      if (this.#computed.columnOf(expr)) continue;
      const column = expr.kind === "Column" ? expr : (listed.columnOf(expr) ?? newColumn(nameFor(expr), expr.type));
      this.groups.push({ column, expr });
      this.#computed.add({ column, expr });
      this.#groupIds.add(column.id);
    }
  }

  /** `others` are the ids of further columns that the expression may use. */
  regroup(expr: Expr, at: number, others?: ReadonlySet<number>): Expr {
    const regrouped = this.#computed.reuse(expr);
    const stray = columnsIn(regrouped).find(
      ({ id }) => !this.#calls.has(id) && !this.#groupIds.has(id) && !others?.has(id),
    );
    if (!stray) return regrouped;
    const name = clip(stray.name);
    const hint = `add it to GROUP BY, or write an aggregate such as min(${name})`;
    throw new RowlessError("grouping", `column ${name} is neither grouped nor inside an aggregate`, { at, hint });
  }
}
