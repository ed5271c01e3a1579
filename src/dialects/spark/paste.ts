/** Strips the prefixes and escapes that a log, a test runner, a mail or a web page adds to a plan. Lines keep their numbers. */
import { applyEdits, type Edit, lineEnd, lineStart } from "../text.ts";
import { isOperator } from "./names.ts";

/** A connector with an operator after it, or a plan's header. */
const SIGN = /[+:]- (?=[*^!' A-Z=])|== Physical Plan ==/g;
const RAILS = /^[ \t:]*$/;
const MAX_PREFIX_LENGTH = 200;
const MAX_KINDS_OF_PREFIX = 4;

const lineAbove = (text: string, start: number): string =>
  start === 0 ? "" : text.slice(lineStart(text, start - 1), start - 1);

/** The first connector or plan header on each line that has one, with the text ahead of it. */
function* marginsIn(text: string): Generator<{ start: number; end: number; margin: string; isHeader: boolean }> {
  const signs = new RegExp(SIGN);
  for (let sign = signs.exec(text); sign; sign = signs.exec(text)) {
    const start = lineStart(text, sign.index);
    signs.lastIndex = lineEnd(text, sign.index);
    yield { start, end: signs.lastIndex, margin: text.slice(start, sign.index), isHeader: sign[0].startsWith("=") };
  }
}

/** The pattern of a prefix that a line of a tree shares with its neighbour: a time, a level, or a quoting mark. */
function sharedPrefix(text: string): RegExp | undefined {
  for (const { start, end, margin, isHeader } of marginsIn(text)) {
    if (margin.length > 4096 || RAILS.test(margin)) continue;
    let length = margin.length;
    while (RAILS.test(margin[length - 1])) length--;
    // A colon that touches the prefix ends it, and any other is a rail.
    const prefix = margin.slice(0, margin[length] === ":" ? length + 1 : length);
    if (prefix.length > MAX_PREFIX_LENGTH || /^\s*(?:--|!$|\|)|\w#\d+L?[,\])]/.test(prefix)) continue;
    const shape = prefix.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\d+/g, "\\d+");
    const pattern = new RegExp(`^${shape}(?=\\s|$)`, "gm");
    const neighbour = isHeader ? text.slice(end + 1, lineEnd(text, end + 1)) : lineAbove(text, start);
    if (neighbour.search(pattern) === 0) return pattern;
  }
  return undefined;
}

/** Where a logger's or an assertion's own words end. */
const END_OF_MESSAGE = /(?:[:=\]]|\s-) +(?=[*^A-Z])/g;

/** A logger puts its prefix on the first line of a message alone, and that line may be a plan's root. */
function withRootsAlone(text: string): string {
  const edits: Edit[] = [];
  let previousEnd = -1;
  for (const { start, end, margin, isHeader } of marginsIn(text)) {
    const isFirstChild = !isHeader && start > 0 && previousEnd !== start - 1 && RAILS.test(margin);
    previousEnd = isHeader && !text.slice(start, end).trimEnd().endsWith("==") ? -1 : end;
    if (!isFirstChild) continue;
    const root = lineAbove(text, start);
    const rootStart = start - 1 - root.length;
    // A line after an operator may be the rest of one of its literals.
    if (isOperator(root) || /\w#\d|[+:]- /.test(lineAbove(text, rootStart))) continue;
    const cut = Array.from(root.slice(0, 1000).matchAll(END_OF_MESSAGE), (found) => found.index + found[0].length).find(
      (at) => isOperator(root.slice(at)) && !/\w#\d/.test(root.slice(0, at)),
    );
    const indent = margin.slice(0, margin.length - margin.trimStart().length);
    if (cut !== undefined) edits.push({ start: rootStart, end: rootStart + cut, text: indent });
  }
  return applyEdits(text, edits);
}

export function unwrapPaste(pasted: string): string {
  // A no-break space in a literal is the user's own, unless the tree itself is drawn with them.
  let text = /[+:]-\u00A0|\u00A0(?:[+:]-|: )/.test(pasted) ? pasted.replaceAll("\u00A0", " ") : pasted;
  for (let kinds = 0; kinds < MAX_KINDS_OF_PREFIX; kinds++) {
    const prefix = sharedPrefix(text);
    if (!prefix) break;
    text = text.replace(prefix, "");
  }
  return withRootsAlone(text);
}
