/** What a rule's source text says of the plans that it looks for. */
import { type Literal, literal } from "../../expr/expr.ts";
import { STRING } from "../../expr/types.ts";
import type { Rule } from "../../optimizer/rule.ts";
import { OPERATOR_KINDS } from "../../plan/operator-table.ts";
import type { PlanKind } from "../../plan/operators.ts";
import type { Random } from "./random.ts";
import { numberLiteral } from "./values.ts";

const STRINGS = /"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'/g;
const NUMBERS = /(?<![\w.$])-?\d[\d_]*(?:\.\d+)?(?:e[+-]?\d+)?/g;
const MAX_STRING_LENGTH = 24;

export class Hints {
  /** The operators that the rule is offered. */
  readonly offered: readonly PlanKind[];
  /** The operators that its source names. */
  readonly named: readonly PlanKind[];
  readonly constants: readonly Literal[];
  /** Its strings, and the names of the members that it reads. */
  readonly #words: ReadonlySet<string>;

  constructor(on: Rule["on"], source: string) {
    const strings = [...new Set(Array.from(source.matchAll(STRINGS), ([, double, single]) => double ?? single))];
    const numbers = new Set(source.match(NUMBERS)?.map((text) => Number(text.replaceAll("_", ""))));
    const members = source.match(/(?<=\.)[a-zA-Z]\w+|\b[A-Z]\w+|\w+(?=:)/g) ?? [];
    this.#words = new Set([...strings, ...members.filter((name) => name !== "length")]);
    this.named = OPERATOR_KINDS.filter((kind) => this.#words.has(kind));
    this.offered = on !== "root" ? on : this.named.length > 0 ? this.named : OPERATOR_KINDS;
    // A capitalized word is most often the kind of a node.
    const texts = strings.filter((text) => text.length <= MAX_STRING_LENGTH && !/^([A-Z][a-z]+)+$/.test(text));
    this.constants = [...Array.from(numbers, numberLiteral), ...texts.map((text) => literal(text, STRING))];
  }

  has(word: string): boolean {
    return this.#words.has(word);
  }

  /** Picks an item, and most often one that the source names. */
  favour<T>(random: Random, items: readonly T[], nameOf: (item: T) => string = String, share = 0.7): T {
    const named = items.filter((item) => this.has(nameOf(item)));
    return random.pick(random.chance(share) && named.length > 0 ? named : items);
  }
}
