/** Spark's errors as rowless's. One that can also arise locally has the same code. */

import { type ErrorCode, RowlessError } from "../../../common/errors.ts";
import { clip, printable } from "../../../common/source.ts";
import { RAISED_CODES, RAISED_ERROR_PREFIX } from "../../sql/errors.ts";

const CODES: readonly (readonly [RegExp, ErrorCode])[] = [
  [/^(DIVIDE|REMAINDER)_BY_ZERO/, "division-by-zero"],
  [/OVERFLOW|^NUMERIC_VALUE_OUT_OF_RANGE|^NUMERIC_OUT_OF_SUPPORTED_RANGE/, "overflow"],
  [/^SCALAR_SUBQUERY_TOO_MANY_ROWS/, "too-many-rows"],
  [/^CAST_INVALID_INPUT/, "bad-cast"],
  [/^INVALID_(ARRAY_INDEX|INDEX_OF_ZERO|FORMAT.ESC)|^DATETIME_FIELD_OUT_OF_BOUNDS/, "bad-argument"],
  [/^TABLE_OR_VIEW_NOT_FOUND/, "unknown-table"],
  [/^PATH_NOT_FOUND|^FAILED_READ_FILE|^UNABLE_TO_INFER_SCHEMA/, "bad-table"],
];

const CLASSED = /^\[([A-Z_.\d]+)\] /;
const OWN = new RegExp(
  `^\\[USER_RAISED_EXCEPTION\\] ${RAISED_ERROR_PREFIX}(${RAISED_CODES.join("|")}): (.*) SQLSTATE: `,
  "s",
);

/** `chain` has the message of an exception, and then those of its causes. */
export function errorOfStatus(chain: readonly string[]): RowlessError {
  const message = chain.findLast((text) => CLASSED.test(text)) ?? chain.at(-1) ?? "";
  const own = OWN.exec(message);
  if (own) return new RowlessError(own[1] as ErrorCode, printable(own[2]));
  const errorClass = CLASSED.exec(message)?.[1] ?? "";
  const code = CODES.find(([pattern]) => pattern.test(errorClass))?.[1] ?? "engine";
  // The rest advises on settings and functions that rowless does not have, and quotes SQL that the user did not write.
  const [sentence] = message
    .trim()
    .split(/\n| SQLSTATE: | (?:Use `?'?try_|If necessary set|Correct the value|Use the SQL function)/);
  const hint =
    errorClass === "PATH_NOT_FOUND" ? "Spark must see a table's files at the same path as rowless does" : undefined;
  const root =
    chain.at(-1) === message || !/^(FAILED_READ|TASK_WRITE)/.test(errorClass)
      ? ""
      : ` ${clip(chain.at(-1) ?? "", 400)}`;
  return new RowlessError(code, printable(`Spark: ${clip(sentence, 500)}${root}`), { hint });
}
