/** Mask formulas: `a AND NOT (b OR 0 TO 99)`. */
import { LAST_ADDRESS } from "../src/expr/masks.ts";
import { wholeNumber } from "./base-parser.ts";
import type { Mask } from "./syntax.ts";
import * as T from "./tokens.ts";
import { K } from "./tokens.ts";
import { TypeParser } from "./type-parser.ts";

export const addressOf = (text: string, at: number): bigint => wholeNumber(text, at, "a row address", 0n, LAST_ADDRESS);

const junction = (kind: "MaskAnd" | "MaskOr", terms: readonly Mask[]): Mask =>
  terms.length === 1 ? terms[0] : { kind, at: terms[0].at, terms };

export abstract class MaskParser extends TypeParser {
  protected readonly mask = this.RULE("mask", (): Mask => {
    const alternatives = [[this.SUBRULE(this.maskTerm)]];
    this.MANY(() => {
      const joiner = this.OR([{ ALT: () => this.CONSUME(K.AND) }, { ALT: () => this.CONSUME(K.OR) }]);
      if (joiner.tokenType === K.OR) alternatives.push([]);
      alternatives[alternatives.length - 1].push(this.SUBRULE1(this.maskTerm));
    });
    return this.ACTION(() =>
      junction(
        "MaskOr",
        alternatives.map((terms) => junction("MaskAnd", terms)),
      ),
    );
  });

  protected readonly maskTerm = this.RULE("maskTerm", (): Mask => {
    const at = this.offset;
    return this.OR<Mask>({
      ERR_MSG: "a mask's name",
      DEF: [
        { ALT: () => ({ kind: "MaskName", at, name: this.SUBRULE(this.name) }) },
        {
          ALT: () => {
            const first = this.SUBRULE(this.address);
            this.CONSUME(K.TO);
            return { kind: "MaskRange", at, first, last: this.SUBRULE1(this.address) };
          },
        },
        {
          ALT: () => {
            this.enter(this.CONSUME(K.NOT).startOffset);
            const operand = this.SUBRULE(this.maskTerm);
            this.leave();
            return { kind: "MaskNot", at, operand };
          },
        },
        {
          ALT: () => {
            this.enter(this.CONSUME(T.Open).startOffset);
            const mask = this.SUBRULE(this.mask);
            this.CONSUME(T.Close);
            this.leave();
            return mask;
          },
        },
      ],
    });
  });

  protected readonly address = this.RULE("rowAddress", (): bigint => {
    const at = this.offset;
    const sign = this.OPTION(() => this.CONSUME(T.Minus)) ? "-" : "";
    const { payload } = this.CONSUME(T.Numeral);
    return this.ACTION(() => addressOf(sign + payload.text, at));
  });
}
