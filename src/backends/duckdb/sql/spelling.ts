/** How a cast or a function is written for DuckDB, and how far that can be trusted. */

/** SQL that gives rowless's answer for all but unusual input. */
export interface Near {
  readonly near: string;
  /** The input for which it may not, as in "a letter such as ß". Absent if it can only overflow sooner. */
  readonly differs?: string;
}

/** A string is exact. Undefined is for what DuckDB has nothing like. */
export type Spelling = string | Near | undefined;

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
