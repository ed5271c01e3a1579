/** The steps of a query that have no input: scans of tables, and lists of values. */

import type { Column } from "../../expr/expr.ts";
import { columnsIn } from "../../expr/tree.ts";
import { BIGINT, INT, nameKey, UBIGINT } from "../../expr/types.ts";
import type { Scan, Values } from "../../plan/operators.ts";
import type { Order } from "./order.ts";
import { type Relation, StepWriter } from "./steps.ts";

/** A select list without duplicates. SQL has no empty select list, so a constant stands in for one. */
export const selectList = (items: readonly string[]): string => [...new Set(items)].join(", ") || "1 AS _one";

export const namesIn = (order: Order): string[] => order.map(({ name }) => name);

export class LeafWriter extends StepWriter {
  #empty(columns: readonly Column[]): Relation {
    const items = columns.map((column) => `${this.sql.literal(null, column.type)} AS ${this.nameOf(column)}`);
    return this.step("empty", `SELECT ${selectList(items)} WHERE FALSE`);
  }

  protected async scan(scan: Scan, isOrdered: boolean): Promise<Relation> {
    const { table, mask, refine } = scan;
    const columns = [
      ...new Map(scan.columns.concat(refine ? columnsIn(refine) : []).map((it) => [it.id, it])).values(),
    ];
    const fields = columns.map(({ name }) => table.fields.findIndex((field) => nameKey(field.name) === nameKey(name)));
    const need = mask || fields.includes(-1) ? "needed" : isOrdered ? "wanted" : "unused";
    // An engine has no vector index, so the indexed side of a search is empty and the other side reads every row.
    const source =
      scan.coverage?.side !== "indexed" &&
      (await this.sources.read(
        scan,
        [...new Set(fields)].filter((i) => i >= 0),
        need,
      ));
    if (!source) return this.#empty(columns);
    const joins = this.maskJoins();
    const tests = [
      ...(mask ? [await joins.selects(mask, "_address")] : []),
      ...(source.deleted ? [`NOT ${joins.has(source.deleted, "_address")}`] : []),
    ];
    const order = isOrdered && source.isAddressed ? [{ name: this.fresh("_order"), type: BIGINT }] : [];
    const items = columns
      .map(
        (column, i) =>
          `${fields[i] === -1 ? this.sql.cast(UBIGINT, "_address") : `_f${fields[i]}`} AS ${this.nameOf(column)}`,
      )
      .concat(order.map(({ name }) => `_address AS ${name}`));
    const where = tests.length === 0 ? "" : ` WHERE ${tests.join(" AND ")}`;
    const from = this.step("table", source.sql).name;
    return this.step("scan", `SELECT ${joins.hint}${selectList(items)} FROM ${from}${joins.clauses}${where}`, order);
  }

  protected values({ columns, rows }: Values): Relation {
    if (rows.length === 0) return this.#empty(columns);
    const order = [{ name: this.fresh("_order"), type: INT }];
    const names = [...this.names(columns), ...namesIn(order)];
    const cells = rows.map((row, i) => [...row.map((expr) => this.exprs.write(expr)), `${i}`]);
    // An inline table takes only what the engine can fold.
    const sql = rows.every((row) => row.every(({ kind }) => kind === "Literal"))
      ? this.sql.inlineTable(cells, names)
      : cells.map((row) => `SELECT ${row.map((cell, i) => `${cell} AS ${names[i]}`).join(", ")}`).join(" UNION ALL ");
    return this.step("values", sql, order);
  }
}
