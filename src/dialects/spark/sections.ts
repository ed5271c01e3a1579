/** Finding the physical plans in a text. */
import { RowlessError } from "../../errors.ts";
import { lineEnd, startOfContent } from "../text.ts";

/** From the start of a plan's first line to the next plan's header. Text that follows the tree is part of it. */
export interface Section {
  readonly start: number;
  readonly end: number;
}

const HEADER = /^\uFEFF?[ \t]*== Physical Plan ==[ \t]*\r?$/gm;

/** What gives away each of the other ways that Spark prints a plan. */
const OTHER_FORMATS: readonly (readonly [RegExp, string])[] = [
  [/^[ \t]*\|== \w+ [\w ]*Plan ==/m, "a plan in a .show() box"],
  [/^\uFEFF?[ \t]*== (?:Parsed|Analyzed) Logical Plan ==/m, "Spark's extended mode"],
  [/^\uFEFF?[ \t]*== Optimized Logical Plan ==/m, "Spark's cost mode"],
  [/^\uFEFF?[ \t]*Found \d+ WholeStageCodegen subtrees/m, "Spark's codegen mode"],
  [/^\uFEFF?[ \t]*WholeStageCodegen \(\d+\)\r?\n +\w/m, "the simplified form of Spark's plan-stability tests"],
  [/^Comet accelerated \d+ out of|\[COMET: /m, "Comet's annotated form"],
];

/** A formatted line has an operator's number in place of its arguments, and so no column such as `id#1`. */
const isFormatted = (line: string): boolean => !line.includes("#") && / \(\d+\)(?:\s*$|, Statistics\()/.test(line);

export const looksLikeSpark = (text: string): boolean =>
  text.search(HEADER) !== -1 || OTHER_FORMATS.some(([mark]) => mark.test(text));

const unsupported = (format: string, at: number): RowlessError =>
  new RowlessError("unsupported", `${format} is not supported`, {
    at,
    hint: 'give the text that df.explain() or df.explain("simple") prints',
  });

export function sectionsOf(text: string): Section[] {
  for (const [mark, format] of OTHER_FORMATS) {
    const at = text.search(mark);
    if (at !== -1) throw unsupported(format, at);
  }
  const sections: Section[] = [];
  const add = (from: number, end: number): void => {
    const content = startOfContent(text, from);
    if (content >= end) throw new RowlessError("bad-plan", "the plan is cut off: it has no operators", { at: from });
    if (isFormatted(text.slice(content, lineEnd(text, content)))) throw unsupported("Spark's formatted mode", content);
    let start = content;
    while (text[start - 1] === " " || text[start - 1] === "\t") start--;
    sections.push({ start, end });
  };

  let from: number | undefined;
  for (const header of text.matchAll(HEADER)) {
    if (from !== undefined) add(from, header.index);
    from = header.index + header[0].length;
  }
  add(from ?? 0, text.length);
  return sections;
}
