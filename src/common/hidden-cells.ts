import { RowlessError } from "./errors.ts";

/** When a call hides rows, replaces any error that names a line of a text file, since it may quote a hidden row. */
export function withoutCells(error: unknown): unknown {
  if (!(error instanceof RowlessError) || error.code !== "bad-table" || !/\blines? \d/.test(error.message))
    return error;
  return new RowlessError(error.code, "a CSV or JSON file has a line that cannot be read", {
    hint: "the line may be hidden; a call without masks, restrictions and policies names it",
  });
}
