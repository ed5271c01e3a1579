/** Finds the physical plans in a text. */

import { RowlessError } from "../../common/errors.ts";
import { lineEnd, lineStart, search, startOfContent } from "../text.ts";
import type { Section } from "./lines.ts";
import { BLANK_LINE, CONNECTOR } from "./lines.ts";
import { isOperator } from "./names.ts";
import { COMET_WARNING } from "./reasons/stated.ts";

/** A logger or a box may put its own text in front. */
const HEADER = /== (Physical|(?:Parsed|Analyzed|Optimized) Logical) Plan ==[ \t]*\r?$/gm;
const CODEGEN = /^[ \t|]*Found \d+ WholeStageCodegen subtrees/m;

/** What engines print after a plan, or ahead of the next one. */
const TRAILER = /^[ \t]*== (?:Extended Information|Photon Explanation|Fallback Summary|Optimizer Statistics)/m;
const RULE_DIFF = /^[^\n]*=== (?:Applying Rule|Result of Batch) |^![ :]*[+:]- /m;

function sectionAt(text: string, from: number, limit: number): Section {
  const trailer = text.slice(from, limit).search(TRAILER);
  const end = trailer > 0 ? from + trailer : limit;
  const content = startOfContent(text, from);
  if (content >= end) throw new RowlessError("bad-plan", "the plan is cut off: it has no operators", { at: from });
  let start = content;
  while (text[start - 1] === " " || text[start - 1] === "\t") start--;
  return { start, end };
}

/** The line above a paragraph's first connector, unless what comes before may be an operator whose literal holds it. */
function rootIn(paragraph: string): number | undefined {
  const connector = search(CONNECTOR, paragraph, 0);
  if (!connector) return undefined;
  const root = lineStart(paragraph, connector.index);
  if (!isOperator(paragraph.slice(root, connector.index))) return undefined;
  const above = paragraph.slice(Math.min(root, startOfContent(paragraph)), root);
  return isOperator(above) || /\w#\d/.test(above) ? undefined : root;
}

/** Without headers, a paragraph that draws a tree under a known operator starts a plan. */
function bareSections(text: string): Section[] {
  const starts: number[] = [];
  for (let at = startOfContent(text); at < text.length; ) {
    const end = search(BLANK_LINE, text, at)?.index ?? text.length;
    const paragraph = text.slice(at, end);
    const root = rootIn(paragraph);
    if (root !== undefined) starts.push(at + root);
    else if (starts.length === 0 && (search(CONNECTOR, paragraph, 0) || /\w#\d/.test(paragraph))) starts.push(at);
    at = startOfContent(text, end);
  }
  if (starts.length === 0) starts.push(0);
  return starts.map((start, i) => sectionAt(text, start, starts[i + 1] ?? text.length));
}

/** The trees under Comet's warnings in a driver's log. Each ends before the first line that has no connector. */
function warnedSections(text: string): Section[] {
  const trees = new RegExp(`${COMET_WARNING}.*\\r?\\n(.*(?:\\r?\\n[ \\t:]*[+:]- .*)+)`, "g");
  return Array.from(text.matchAll(trees), ({ 0: whole, 1: tree, index }) => ({
    start: index + whole.length - tree.length,
    end: index + whole.length,
  }));
}

export function findPlanSections(text: string): Section[] {
  const sections: Section[] = [];
  let from: number | undefined;
  let logical: number | undefined;
  for (const header of text.matchAll(HEADER)) {
    const start = lineStart(text, header.index);
    if (text.startsWith("--", start)) continue;
    if (from !== undefined) sections.push(sectionAt(text, from, start));
    from = header[1] === "Physical" ? lineEnd(text, header.index) : undefined;
    if (from === undefined) logical = header.index;
  }
  if (from !== undefined) sections.push(sectionAt(text, from, text.length));
  if (sections.length > 0) return sections;

  if (logical !== undefined) {
    throw new RowlessError("bad-plan", "there is no physical plan: the text ends with a logical one", {
      at: logical,
      hint: "either the query failed before Spark planned it, or the text is cut off",
    });
  }
  const diff = text.search(RULE_DIFF);
  if (diff !== -1) {
    throw new RowlessError(
      "bad-plan",
      "this is a side-by-side diff of two plans, as Spark's plan change log prints it",
      {
        at: diff,
        hint: "copy one side alone, without the leading !",
      },
    );
  }
  const codegen = text.search(CODEGEN);
  const warned = warnedSections(text);
  if (warned.length > 1) return warned;
  if (codegen === -1) return bareSections(text);
  throw new RowlessError("bad-plan", "there is no whole physical plan: codegen mode prints only the compiled stages", {
    at: codegen,
    hint: 'give the text that df.explain() or df.explain("formatted") prints',
  });
}
