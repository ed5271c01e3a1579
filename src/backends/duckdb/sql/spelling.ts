/** How a cast or a function is written for DuckDB, and how far that can be trusted. */

import type { Call } from "../../../expr/expr.ts";
import type { FunctionName } from "../../../functions/names.ts";
import { each } from "../../sql/functions.ts";

/**
 * SQL for plain DuckDB, which cannot call rowless's kernels. It never gives another value than the kernel does, but it
 * may be slower, fail with another code, or overflow sooner.
 */
export interface Plain {
  readonly plain: string;
}

/** A string is exact. Undefined is for what DuckDB has no SQL with the same values for. */
export type Spelling = string | Plain | undefined;

export type Speller = (args: readonly string[], call: Call, variables: Variables) => Spelling;

export type Spellers = Partial<Record<FunctionName, Speller>>;

export const spellEach: <Name extends FunctionName>(names: readonly Name[], spell: Speller) => Record<Name, Speller> =
  each;

/** The entry of a function that DuckDB has no SQL for. A connection runs rowless's kernel, and printing refuses it. */
export const noSpelling: Speller = () => undefined;

export const renamed =
  (name: string): Speller =>
  (args) =>
    `${name}(${args.join(", ")})`;

export type Body = (...names: string[]) => string;

/** An operand this short is simply written again. */
const MAX_REPEATED = 120;

/** The variables of one query's lambdas. */
export class Variables {
  #count = 0;

  fresh(): string {
    return `_${++this.#count}`;
  }

  /** Gives `body` a name for each value, so that a long text is not repeated at each level of a nest. */
  bind(texts: readonly string[], body: Body): string {
    if (texts.every(({ length }) => length <= MAX_REPEATED)) return body(...texts);
    const name = this.fresh();
    const values = `struct_pack(${texts.map((text, i) => `v${i} := ${text}`).join(", ")})`;
    return `list_transform([${values}], lambda ${name}: ${body(...texts.map((_, i) => `${name}.v${i}`))})[1]`;
  }

  map(list: string, change: Body): string {
    const item = this.fresh();
    return `list_transform(${list}, lambda ${item}: ${change(item)})`;
  }
}
