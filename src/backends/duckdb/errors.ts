import { type ErrorCode, RowlessError } from "../../common/errors.ts";
import { clip, printable } from "../../common/source.ts";
import { RAISED_CODES, RAISED_ERROR_PREFIX } from "../sql/errors.ts";

/** DuckDB's errors, under the codes that the same faults have locally. */

const CODES: readonly (readonly [RegExp, ErrorCode])[] = [
  [/^Invalid Input Error: Division by zero/, "division-by-zero"],
  [/^Invalid Input Error: More than one row returned by a subquery/, "too-many-rows"],
  [/^(Out of Range|Conversion) Error: /, "overflow"],
  [/^Out of Memory Error: |^\w+ Error: Max expression depth/, "limit"],
  [/^(IO|Invalid Input) Error: .*([Pp]arquet|[Ff]ile)|^(Invalid )?Error: .*(TProtocol|[Ss]nappy|ZSTD)/, "bad-table"],
];

export function fromDuckDbError(cause: unknown): RowlessError {
  if (cause instanceof RowlessError) return cause;
  const text = cause instanceof Error ? cause.message : String(cause);
  const [line] = text.split("\n");
  const raised = RAISED_CODES.find((code) => line.startsWith(`Invalid Input Error: ${RAISED_ERROR_PREFIX}${code}: `));
  if (raised) return new RowlessError(raised, printable(line.slice(line.indexOf(`${raised}: `) + raised.length + 2)));
  const code = CODES.find(([pattern]) => pattern.test(line))?.[1] ?? "engine";
  const message = code === "division-by-zero" ? "division by zero" : `DuckDB: ${clip(line, 400)}`;
  return new RowlessError(code, printable(message), { cause });
}
