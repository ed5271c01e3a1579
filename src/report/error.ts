import type { RowlessError } from "../common/errors.ts";
import { printable } from "../common/source.ts";
import type { Colors } from "./screen.ts";

/** `file:line:column: error[code]: message`, the line with its caret, and the hint. */
export function errorText(
  { code, message, location, excerpt, hint }: RowlessError,
  { bold, cyan, red }: Colors,
): string {
  const place = location ? `${location.file ?? "<input>"}:${location.line}:${location.column}` : "rowless";
  const lines = [`${bold(printable(place))}: ${bold(red(`error[${code}]`))}: ${printable(message)}`];
  if (excerpt !== undefined) lines.push(...excerpt.split("\n").map((line, i) => `  ${i === 0 ? line : red(line)}`));
  if (hint !== undefined) lines.push(`${cyan("hint")}: ${printable(hint)}`);
  return `${lines.join("\n")}\n`;
}
