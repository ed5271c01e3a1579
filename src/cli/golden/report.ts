/** Why a golden test failed, and how that is shown. */
import { structuredPatch } from "diff";
import type { RowlessError } from "../../common/errors.ts";
import { clip, printable } from "../../common/source.ts";
import { errorText } from "../../report/error.ts";
import type { Colors } from "../../report/screen.ts";

export interface Failure {
  readonly message: string;
  readonly texts?: { readonly expected: string; readonly actual: string };
  readonly error?: RowlessError;
}

const MAX_DIFF_LENGTH = 2000;
const MAX_LINE_LENGTH = 500;

function diffLines(expected: string, actual: string, { cyan, green, red }: Colors): string[] {
  const patch = structuredPatch("", "", `${expected}\n`, `${actual}\n`, "", "", { maxEditLength: MAX_DIFF_LENGTH });
  if (!patch) return [`(more than ${MAX_DIFF_LENGTH} lines differ)`];
  return patch.hunks.flatMap(({ oldStart, lines }) => [
    cyan(`@@ line ${oldStart} @@`),
    ...lines.map((line) => {
      const text = printable(clip(line, MAX_LINE_LENGTH));
      return line[0] === "-" ? red(text) : line[0] === "+" ? green(text) : text;
    }),
  ]);
}

export function failureText(input: string, failures: readonly Failure[], colors: Colors): string {
  const lines = failures.flatMap(({ message, texts, error }) => [
    `  ${printable(message)}`,
    ...(texts ? diffLines(texts.expected, texts.actual, colors) : []).map((line) => `    ${line}`),
    ...(error ? errorText(error, colors).trimEnd().split("\n") : []).map((line) => `    ${line}`),
  ]);
  return `${colors.bold(colors.red("FAIL"))} ${printable(input)}\n${lines.join("\n")}\n`;
}
