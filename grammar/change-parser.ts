/** `DELETE`, `UPDATE`, `MERGE`, and the upkeep of a table. Their words are not keywords, so users' names stay theirs. */

import { stringOf } from "./base-parser.ts";
import { QueryParser } from "./query-parser.ts";
import { unsupported } from "./refusals.ts";
import type * as Syntax from "./syntax.ts";
import * as T from "./tokens.ts";
import { K } from "./tokens.ts";

export abstract class ChangeParser extends QueryParser {
  /** Parses a statement that changes or maintains a table. Returns undefined if another kind comes next. */
  protected changeStatement(): Syntax.Statement | undefined {
    const at = this.offset;
    if (this.acceptWords("delete", "from"))
      return { kind: "Delete", at, target: this.target(), where: this.whereClause() };
    if (this.acceptWords("update"))
      return { kind: "Update", at, target: this.target(), settings: this.settings(), where: this.whereClause() };
    if (this.acceptWords("merge", "into")) return this.merge(at);
    if (this.acceptWords("optimize")) return { kind: "Optimize", at, name: this.SUBRULE(this.tableName) };
    if (this.acceptWords("vacuum")) return this.vacuum(at);
    if (!this.acceptWords("alter", "table")) return undefined;
    const name = this.SUBRULE(this.tableName);
    if (this.acceptWords("add", "column") || this.acceptWords("add", "columns"))
      return { kind: "AddColumns", at, name, columns: this.addedColumns() };
    if (!this.acceptWords("set", "tblproperties"))
      throw unsupported("ALTER TABLE other than ADD COLUMN and SET TBLPROPERTIES is", this.offset);
    return { kind: "AlterTable", at, name, properties: this.properties() };
  }

  private addedColumns(): Syntax.ColumnDefinition[] {
    const columns: Syntax.ColumnDefinition[] = [];
    const isEnclosed = this.accept(T.Open);
    do {
      columns.push(this.SUBRULE(this.columnDefinition));
      if (this.seesWord("first") || this.seesWord("after")) throw unsupported("FIRST and AFTER are", this.offset);
    } while (this.accept(T.Comma));
    if (isEnclosed) this.CONSUME(T.Close);
    return columns;
  }

  protected properties(): Syntax.Properties {
    const properties: Syntax.Properties[number][] = [];
    this.CONSUME(T.Open);
    do {
      const key = stringOf(this.CONSUME(T.Text));
      this.CONSUME(T.Equals);
      properties.push({ key, value: this.propertyValue() });
    } while (this.accept(T.Comma));
    this.CONSUME(T.Close);
    return properties;
  }

  /** As in Spark, a property's key needs no quotes and no `=`. */
  protected options(): Syntax.Properties {
    const options: Syntax.Properties[number][] = [];
    this.CONSUME(T.Open);
    do {
      const name = this.sees(T.Text) ? undefined : this.SUBRULE(this.name);
      const key: Syntax.StringLiteral = name
        ? { kind: "String", value: name.text, at: name.at }
        : stringOf(this.CONSUME(T.Text));
      this.accept(T.Equals);
      options.push({ key, value: this.propertyValue() });
    } while (this.accept(T.Comma));
    this.CONSUME(T.Close);
    return options;
  }

  private propertyValue(): string {
    if (!(this.sees(K.TRUE) || this.sees(K.FALSE) || this.sees(T.Numeral))) return stringOf(this.CONSUME(T.Text)).value;
    const { image } = this.LA(1);
    this.SKIP_TOKEN();
    return image.toLowerCase();
  }

  private vacuum(at: number): Syntax.Vacuum {
    const name = this.SUBRULE(this.tableName);
    const hours = this.acceptWords("retain") ? Number(this.CONSUME(T.Numeral).image) : null;
    if (hours !== null && !(Number.isFinite(hours) && this.acceptWords("hours"))) this.fail("a number and HOURS");
    return { kind: "Vacuum", at, name, hours, isDryRun: this.acceptWords("dry", "run") };
  }

  private target(): Syntax.Table {
    const name = this.SUBRULE(this.tableName);
    return { kind: "Table", at: name.at, name, alias: this.seesWord("set") ? null : this.SUBRULE(this.alias) };
  }

  private whereClause(): Syntax.Expr | null {
    return this.accept(K.WHERE) ? this.SUBRULE(this.expr) : null;
  }

  private settings(): Syntax.Setting[] {
    if (!this.acceptWords("set")) this.fail("SET");
    const settings: Syntax.Setting[] = [];
    do {
      const column: Syntax.Name[] = [];
      do column.push(this.SUBRULE(this.name));
      while (this.accept(T.Dot));
      this.CONSUME(T.Equals);
      settings.push({ column, value: this.SUBRULE(this.expr) });
    } while (this.accept(T.Comma));
    return settings;
  }

  private merge(at: number): Syntax.Merge {
    const target = this.target();
    this.CONSUME(K.USING);
    const source = this.SUBRULE(this.source);
    this.CONSUME(K.ON);
    const on = this.SUBRULE(this.expr);
    const clauses: Syntax.MergeClause[] = [];
    do clauses.push(this.mergeClause());
    while (this.sees(K.WHEN));
    return { kind: "Merge", at, target, source, on, clauses };
  }

  private mergeClause(): Syntax.MergeClause {
    const at = this.CONSUME(K.WHEN).startOffset;
    const isMatched = !this.accept(K.NOT);
    if (!this.acceptWords("matched")) this.fail("MATCHED");
    const rows = isMatched ? "matched" : this.acceptWords("by", "source") ? "target" : "source";
    if (rows === "source") this.acceptWords("by", "target");
    const condition = this.accept(K.AND) ? this.SUBRULE(this.expr) : null;
    this.CONSUME(K.THEN);
    return { at, rows, condition, action: rows === "source" ? this.insertAction() : this.updateAction(isMatched) };
  }

  private updateAction(hasSource: boolean): Syntax.MergeClause["action"] {
    if (this.acceptWords("delete")) return { kind: "delete" };
    if (!this.acceptWords("update")) this.fail("UPDATE or DELETE");
    if (!(hasSource && this.seesWord("set") && this.sees(T.Star, 2)))
      return { kind: "update", settings: this.settings() };
    this.acceptWords("set");
    this.CONSUME(T.Star);
    return { kind: "all" };
  }

  private insertAction(): Syntax.MergeClause["action"] {
    this.CONSUME(K.INSERT);
    if (this.accept(T.Star)) return { kind: "all" };
    const columns = this.sees(T.Open) ? this.SUBRULE(this.nameList) : null;
    this.CONSUME(K.VALUES);
    this.CONSUME(T.Open);
    const values = this.SUBRULE(this.exprs);
    this.CONSUME(T.Close);
    return { kind: "insert", columns, values };
  }
}
