/** How a cast or a function is written for DuckDB, and how far that can be trusted. */

import type { Call } from "../../../expr/expr.ts";
import type { FunctionName } from "../../../functions/names.ts";
import { each, LambdaNames } from "../../sql/functions.ts";

/**
 * SQL for plain DuckDB, which cannot call rowless's kernels. It never gives another value than the kernel does, but it
 * may be slower, fail with another code, or overflow sooner.
 */
export interface PortableSql {
  readonly plain: string;
}

/** A string is exact SQL. Undefined means that DuckDB has no SQL that gives the same values. */
export type Spelling = string | PortableSql | undefined;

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

/** An operand of at most this many characters is repeated, and not bound to a variable. */
const MAX_REPEATED = 120;

/** The variables of one query's lambdas. */
export class Variables extends LambdaNames {
  /** Binds long values to a lambda variable, so that nested calls do not repeat their text at every level. */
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
