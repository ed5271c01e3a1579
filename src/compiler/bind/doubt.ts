/** Refuses to order or convert a text column whose type is in doubt, since as text 9 is greater than 120. */

import { RowlessError } from "../../common/errors.ts";
import { clip, printable } from "../../common/source.ts";
import { type Doubt, doubtOf } from "../../expr/doubt.ts";
import type { Expr } from "../../expr/expr.ts";

/** An error about a column whose type is in doubt. Its message quotes no cell, since the row may be hidden. */
export class DoubtError extends RowlessError {
  readonly #evidence: string;
  readonly #at: number | undefined;

  constructor({ column, evidence }: Doubt, at: number | undefined) {
    const name = clip(column);
    super("type", `column ${name} cannot be ordered or computed with, since its type is in doubt`, {
      at,
      hint: `settle a column of CSV or a top-level key of JSON with OPTIONS (nullValue, decimal, dateFormat or timestampFormat); or declare its type in CREATE TABLE; try_cast(${name} AS type) makes NULL of what does not fit, and CAST(${name} AS STRING) keeps it as text`,
    });
    this.#evidence = evidence;
    this.#at = at;
  }

  /** The same error with the offending cell quoted, for a call that hides no rows. */
  withEvidence(statementAt: number): RowlessError {
    const { code, message, hint } = this;
    return new RowlessError(code, `${message}: ${printable(this.#evidence)}`, { at: this.#at ?? statementAt, hint });
  }
}

/** Throws if a value's type is in doubt. Call it before ordering the value, or converting it without a CAST. */
export function checkNoDoubt({ type }: Pick<Expr, "type">, at?: number): void {
  const doubt = doubtOf(type);
  if (doubt) throw new DoubtError(doubt, at);
  if (type.kind === "array") checkNoDoubt({ type: type.element }, at);
  if (type.kind === "struct") for (const field of type.fields) checkNoDoubt(field, at);
}
