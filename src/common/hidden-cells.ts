import { RowlessError } from "./errors.ts";

/** For a call that hides rows. A reader's error that names a line of a text file may quote a hidden row, so it is replaced. */
export function withoutCells(error: unknown): unknown {
  if (!(error instanceof RowlessError) || error.code !== "bad-table" || !/\blines? \d/.test(error.message))
    return error;
  return new RowlessError(error.code, "a CSV or JSON file has a line that cannot be read", {
    hint: "the line may be hidden; a call without masks, restrictions and policies names it",
  });
}
