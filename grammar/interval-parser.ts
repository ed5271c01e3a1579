/** `INTERVAL` literals. The word is still a name wherever no amount follows it. */
import { type IntervalPart, intervalOf, partsInFields, partsInText, type TimeUnit, timeUnitOf } from "./intervals.ts";
import { MaskParser } from "./mask-parser.ts";
import type { Expr, Interval } from "./syntax.ts";
import * as T from "./tokens.ts";
import { K } from "./tokens.ts";

export abstract class IntervalParser extends MaskParser {
  /** In `interval - 1` the word is a column, so a minus starts an amount only if a unit follows. */
  protected seesInterval(): boolean {
    return this.seesWord("interval") && (this.sees(T.Text, 2) || this.sees(T.Numeral, 2) || this.seesPart(2));
  }

  private seesPart(ahead = 1): boolean {
    const amount = this.sees(T.Sign, ahead) ? ahead + 1 : ahead;
    return (this.sees(T.Text, amount) || this.sees(T.Numeral, amount)) && this.unitAt(amount + 1) !== undefined;
  }

  private unitAt(ahead: number): TimeUnit | undefined {
    return timeUnitOf(T.wordOf(this.LA(ahead)));
  }

  protected interval(): Interval {
    const at = this.CONSUME(T.Identifier).startOffset;
    if (this.sees(T.Text) && !this.seesPart()) return intervalOf(partsInText(this.CONSUME(T.Text).payload, at), at);
    const parts: IntervalPart[] = [];
    do {
      const isNegated = !this.accept(T.Plus) && this.accept(T.Minus);
      const amount: string = this.sees(T.Text) ? this.CONSUME(T.Text).payload : this.CONSUME(T.Numeral).image;
      const unit = this.unit();
      const written = this.accept(K.TO) ? partsInFields(amount, unit, this.unit(), at) : [[amount, unit] as const];
      for (const [text, field] of written) parts.push([isNegated ? negated(text) : text, field]);
    } while (this.seesPart());
    return intervalOf(parts, at);
  }

  /** The standard lets a precision follow, as in `DAY (3)`. It changes no value. */
  private unit(): TimeUnit {
    const unit = this.unitAt(1) ?? this.fail("a unit such as DAY or MONTH");
    this.SKIP_TOKEN();
    if (this.accept(T.Open)) {
      this.CONSUME(T.Numeral);
      this.CONSUME(T.Close);
    }
    return unit;
  }

  /** TPC-DS writes `(day + 14 days)`. Outside parentheses, `days` would be an alias. */
  protected withTrailingUnit(sum: Expr): Expr {
    const unit = this.sees(T.Close, 2) ? this.unitAt(1) : undefined;
    if (unit === undefined || sum.kind !== "Binary" || sum.right.kind !== "Number") return sum;
    this.SKIP_TOKEN();
    return { ...sum, right: intervalOf([[sum.right.text, unit]], sum.right.at) };
  }
}

const negated = (amount: string): string =>
  amount.startsWith("-") ? amount.slice(1) : `-${amount.replace(/^\+/, "")}`;
