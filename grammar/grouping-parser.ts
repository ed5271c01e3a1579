/** The elements of `GROUP BY`. */
import { ExpressionParser } from "./expression-parser.ts";
import type { GroupingElement } from "./syntax.ts";
import * as T from "./tokens.ts";

export abstract class GroupingParser extends ExpressionParser {
  protected groupBy(): GroupingElement[] {
    const at = this.offset;
    const elements = this.groupingElements();
    if (this.acceptWords("with", "rollup")) return [{ kind: "Rollup", at, elements }];
    if (this.acceptWords("with", "cube")) return [{ kind: "Cube", at, elements }];
    if (!this.seesGroupingSets()) return elements;
    // In Hive's `GROUP BY a, b GROUPING SETS ((a))`, b is a key that no set has.
    return [{ kind: "GroupingSets", at, elements: [{ kind: "Unused", at, elements }, this.groupingElement()] }];
  }

  private groupingElements(): GroupingElement[] {
    const elements: GroupingElement[] = [];
    do elements.push(this.groupingElement());
    while (this.accept(T.Comma));
    return elements;
  }

  private seesGroupingSets(): boolean {
    return this.seesWord("grouping") && this.seesWord("sets", 2) && this.sees(T.Open, 3);
  }

  private groupingElement(): GroupingElement {
    const at = this.offset;
    if (this.seesGroupingSets() && this.acceptWords("grouping", "sets")) return this.nested("GroupingSets", at);
    if (this.sees(T.Open, 2) && this.acceptWords("rollup")) return this.nested("Rollup", at);
    if (this.sees(T.Open, 2) && this.acceptWords("cube")) return this.nested("Cube", at);
    if (!this.seesKeyList()) return this.SUBRULE(this.expr);
    this.CONSUME(T.Open);
    const keys = this.sees(T.Close) ? [] : this.SUBRULE(this.exprs);
    this.CONSUME(T.Close);
    return { kind: "KeyList", at, keys };
  }

  private nested(kind: "GroupingSets" | "Rollup" | "Cube", at: number): GroupingElement {
    this.enter(this.CONSUME(T.Open).startOffset);
    const elements = this.groupingElements();
    this.CONSUME(T.Close);
    this.leave();
    return { kind, at, elements };
  }

  /** `()` and `(a, b)` are lists, and `(a + b) * 2` is not. */
  private seesKeyList(): boolean {
    if (!this.sees(T.Open) || this.seesQuery(2)) return false;
    for (let ahead = 2, depth = 1; !Number.isNaN(this.LA(ahead).startOffset); ahead++) {
      if (this.sees(T.Open, ahead) || this.sees(T.OpenBracket, ahead)) depth++;
      else if (this.sees(T.Close, ahead) || this.sees(T.CloseBracket, ahead)) depth--;
      if (depth === 0) return ahead === 2;
      if (depth === 1 && this.sees(T.Comma, ahead)) return true;
    }
    return false;
  }
}
