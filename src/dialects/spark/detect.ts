/** Detects Spark's plan text without parsing it. */
import { lineEnd, search } from "../text.ts";
import { hasLoggedReason } from "./reasons/stated.ts";
import { isSimplified } from "./simplified.ts";

const HEADER =
  /== (?:Physical|(?:Parsed|Analyzed|Optimized) Logical) Plan ==(?:[ \t]*\r?$|\\n)|\|== (?:Physical|Parsed|Optimized) /m;
const OTHER = /^[ \t]*(?:Found \d+ WholeStageCodegen subtrees|Comet accelerated \d+ out of|=== Applying Rule )/m;

/** A stage mark, or an operator that can be a whole Spark plan and is not one of rowless's. */
const ROOT = /^(?:[*^]\(\d+\) |(?:AdaptiveSparkPlan|FileScan|BatchScan|LocalTableScan|InMemoryTableScan)\b|Range \()/;

/** rowless's plan text has operators of the same names, but never connectors. */
const CHILD = /\n[ \t:]*[+:]- (?:[*^]\(\d+\) |[*^] ?| )?[!']?(?:[A-Z]|== )/;

export const looksLikeSpark = (content: string): boolean =>
  [ROOT, HEADER, OTHER, CHILD].some((sign) => sign.test(content)) || isSimplified(content) || hasLoggedReason(content);

const withQuotes = (sign: string): RegExp => new RegExp(`['"\`]|--|/\\*|${sign}`, "gm");
const HEADER_OR_QUOTE = withQuotes(HEADER.source);
const TRACE_OR_QUOTE = withQuotes(String.raw`== \w+ Plan ==|[+:]-\s(?:[*^]|[A-Z][a-z]+[A-Z]|[A-Z]\w+ [^\n]{0,80}#\d)`);

/** A session's transcript starts with SQL as a script does, but has a header outside every string and comment. */
export const isTranscript = (text: string): boolean => text.includes(" Plan ==") && isUnquoted(HEADER_OR_QUOTE, text);

/** Whether a text that is not valid SQL has any trace of a plan, however mangled. */
export const resemblesSpark = (text: string): boolean => isUnquoted(TRACE_OR_QUOTE, text);

/** `pattern` matches a sign, or the start of a string or a comment. */
function isUnquoted(pattern: RegExp, text: string): boolean {
  for (let found = search(pattern, text, 0); found; ) {
    const [opener] = found;
    if (opener.length > 2) return true;
    const closer = opener === "/*" ? "*/" : opener;
    const end = opener === "--" ? lineEnd(text, found.index) : text.indexOf(closer, found.index + opener.length);
    found = end === -1 ? null : search(pattern, text, end + (opener === "--" ? 0 : closer.length));
  }
  return false;
}
