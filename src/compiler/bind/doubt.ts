/** The uses that text in doubt is refused: as text, the greater of 9 and 120 is 9. */

import { RowlessError } from "../../common/errors.ts";
import { clip, printable } from "../../common/source.ts";
import { type Doubt, doubtOf } from "../../expr/doubt.ts";
import type { Expr } from "../../expr/expr.ts";

/** Its message quotes no cell, since the row may be hidden. */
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

  /** For a call that hides no row. */
  withEvidence(statementAt: number): RowlessError {
    const { code, message, hint } = this;
    return new RowlessError(code, `${message}: ${printable(this.#evidence)}`, { at: this.#at ?? statementAt, hint });
  }
}

/** For a value that is about to be ordered, or converted without a CAST. */
export function checkNoDoubt({ type }: Pick<Expr, "type">, at?: number): void {
  const doubt = doubtOf(type);
  if (doubt) throw new DoubtError(doubt, at);
  if (type.kind === "array") checkNoDoubt({ type: type.element }, at);
  if (type.kind === "struct") for (const field of type.fields) checkNoDoubt(field, at);
}
