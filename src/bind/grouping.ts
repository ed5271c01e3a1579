/** `GROUP BY` and aggregate functions. */
import type * as syntax from "../../grammar/syntax.ts";
import { RowlessError } from "../errors.ts";
import { type Column, type Expr, newColumn } from "../plan/expr.ts";
import { columnsIn, idsOf, sameExpr } from "../plan/expr-tree.ts";
import { type Aggregation, type Assignment, passOn } from "../plan/operators.ts";
import { printExpr } from "../plan/print/expr.ts";
import { clip } from "../source.ts";
import { checkComparable, nameFor, reuse } from "./columns.ts";
import { bindExpr } from "./expr.ts";
import type { AggregateCall, ExprContext } from "./expr-context.ts";
import { itemAt, itemCalled, type SelectItem } from "./select-list.ts";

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
    this.#aliases ??= new Map(
      this.#items.flatMap((item) => (item.kind === "Item" ? [[item.expr.at, item.alias?.text] as const] : [])),
    );
    return this.#aliases.get(at);
  }

  groupBy(written: readonly syntax.Expr[], items: readonly SelectItem[], over: ExprContext): void {
    const context: ExprContext = { ...over, clause: "GROUP BY", alias: (name, at) => itemCalled(name, items, at) };
    for (const key of written) {
      const expr = itemAt(key, items, "GROUP BY") ?? bindExpr(key, context);
      const call = columnsIn(expr).find(({ id }) => this.#calls.has(id));
      if (call) throw new RowlessError("grouping", `cannot group by ${clip(this.label(call))}`, { at: key.at });
      checkComparable(expr, "GROUP BY", key.at);
      if (this.groups.some((group) => sameExpr(group.expr, expr))) continue;
      if (expr.kind === "Column") this.groups.push(passOn(expr));
      else {
        const name = items.find((item) => sameExpr(item.expr, expr))?.name ?? nameFor(expr);
        this.groups.push({ column: newColumn(name, expr.type), expr });
      }
    }
  }

  isGroup(column: Column | undefined): boolean {
    return this.groups.some((group) => group.column.id === column?.id);
  }

  /** `others` are further columns that the expression may use. */
  regroup(expr: Expr, at: number, others: readonly Column[] = []): Expr {
    const regrouped = reuse(expr, this.groups);
    const allowed = idsOf(others);
    const stray = columnsIn(regrouped).find(
      (column) => !this.#calls.has(column.id) && !allowed.has(column.id) && !this.isGroup(column),
    );
    if (!stray) return regrouped;
    const name = clip(stray.name);
    const hint = `add it to GROUP BY, or write an aggregate such as min(${name})`;
    throw new RowlessError("grouping", `column ${name} is neither grouped nor inside an aggregate`, { at, hint });
  }
}
