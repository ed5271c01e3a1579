/** What may follow a call: `FILTER`, `IGNORE NULLS` and `OVER`. Their words are keywords only there. */
import type { ParserMethod } from "chevrotain";
import { IntervalParser } from "./interval-parser.ts";
import { Level } from "./precedence.ts";
import type { Call, Expr, Frame, FrameBound, SortKey, Window } from "./syntax.ts";
import * as T from "./tokens.ts";
import { K } from "./tokens.ts";

const CURRENT_ROW: FrameBound = { direction: "current", amount: null };

export abstract class WindowParser extends IntervalParser {
  /** Reads operators of the given level and tighter. */
  protected abstract readonly expr: ParserMethod<[level?: number], Expr>;
  protected abstract readonly exprs: ParserMethod<[], Expr[]>;
  protected abstract readonly sortKeys: ParserMethod<[], SortKey[]>;

  protected withCallSuffixes(call: Call): Call {
    const hasFilter = this.seesWord("filter") && this.sees(T.Open, 2) && this.sees(K.WHERE, 3);
    const filter = hasFilter ? this.filterClause() : undefined;
    const ignoresNulls = call.ignoresNulls ?? this.nullTreatment();
    const over = this.acceptWords("over") ? this.window() : undefined;
    return filter || over || ignoresNulls !== undefined ? { ...call, filter, ignoresNulls, over } : call;
  }

  protected nullTreatment(): boolean | undefined {
    if (this.acceptWords("ignore", "nulls")) return true;
    return this.acceptWords("respect", "nulls") ? false : undefined;
  }

  private filterClause(): Expr {
    this.SKIP_TOKEN();
    this.enter(this.CONSUME(T.Open).startOffset);
    this.CONSUME(K.WHERE);
    const condition = this.SUBRULE(this.expr);
    this.CONSUME(T.Close);
    this.leave();
    return condition;
  }

  protected window(): Window {
    const at = this.offset;
    if (!this.accept(T.Open)) return { at, base: this.SUBRULE(this.name), partitionBy: [], orderBy: [], frame: null };
    this.enter(at);
    const startsClause = this.sees(K.BY, 2) || (this.seesFrame() && !this.sees(T.Close, 2) && !this.sees(K.ORDER, 2));
    const base = this.sees(T.Identifier) && !startsClause ? this.SUBRULE(this.name) : null;
    const partitionBy = this.acceptWords("partition", "by") ? this.SUBRULE(this.exprs) : [];
    const orderBy = this.acceptWords("order", "by") ? this.SUBRULE(this.sortKeys) : [];
    const frame = this.seesFrame() ? this.frame() : null;
    this.CONSUME(T.Close);
    this.leave();
    return { at, base, partitionBy, orderBy, frame };
  }

  private seesFrame(): boolean {
    return this.seesWord("rows") || this.seesWord("range");
  }

  private frame(): Frame {
    const at = this.offset;
    const mode = this.seesWord("rows") ? "rows" : "range";
    this.SKIP_TOKEN();
    if (!this.accept(K.BETWEEN)) return { at, mode, start: this.frameBound(), end: CURRENT_ROW };
    const start = this.frameBound();
    this.CONSUME(K.AND);
    return { at, mode, start, end: this.frameBound() };
  }

  private frameBound(): FrameBound {
    if (this.acceptWords("current", "row")) return CURRENT_ROW;
    const amount = this.acceptWords("unbounded") ? null : this.SUBRULE(this.expr, { ARGS: [Level.sum] });
    if (this.acceptWords("preceding")) return { direction: "preceding", amount };
    return this.acceptWords("following") ? { direction: "following", amount } : this.fail("PRECEDING or FOLLOWING");
  }
}
