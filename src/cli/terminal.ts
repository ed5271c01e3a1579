import type { WriteStream } from "node:tty";
import picocolors from "picocolors";
import type { RowlessError } from "../common/errors.ts";
import { printable } from "../common/source.ts";
import { errorText } from "../report/error.ts";
import type { Colors, Screen } from "../report/screen.ts";
import { EXIT } from "./exit.ts";
import { clearProgress } from "./progress.ts";

function isColored(stream: WriteStream): boolean {
  const { FORCE_COLOR, NO_COLOR, TERM } = process.env;
  if (FORCE_COLOR) return FORCE_COLOR !== "0" && FORCE_COLOR !== "false";
  return !NO_COLOR && stream.isTTY === true && TERM !== "dumb";
}

export const colorsFor = (stream: WriteStream): Colors => picocolors.createColors(isColored(stream));

/** A terminal that does not know its size reports no columns, and is then filled as a pipe is. */
export const screenFor = (stream: WriteStream): Screen => ({
  columns: (stream.isTTY && stream.columns) || Infinity,
  colors: colorsFor(stream),
});

/** Writes text that must reach a file or a pipe unchanged, but must not command a terminal. */
export function writeVerbatim(text: string): void {
  const { stdout } = process;
  stdout.write(stdout.isTTY ? text.replaceAll("\r\n", "\n").replace(/[^\t\n]+/g, printable) : text);
}

export function warn(message: string): void {
  clearProgress();
  process.stderr.write(`rowless: ${colorsFor(process.stderr).yellow("warning")}: ${printable(message)}\n`);
}

export function fail(error: RowlessError): void {
  process.exitCode = error.code === "constraint" ? EXIT.failed : EXIT.error;
  // A connection string may have been typed where it is quoted back, as after a misspelt option.
  process.stderr.write(errorText(error, colorsFor(process.stderr)).replace(/(sc:\/\/\S*?token=)[^\s;']+/gi, "$1…"));
}

/** Indenting would multiply the size of a deep plan by its depth, so it is kept for people. */
export function writeJson(value: unknown): void {
  writeVerbatim(`${JSON.stringify(value, null, process.stdout.isTTY ? 2 : 0)}\n`);
}
