/** What gives a text away as Spark's, before it is read. */
import { lineEnd, search } from "../text.ts";
import { isSimplified } from "./simplified.ts";

const HEADER =
  /== (?:Physical|(?:Parsed|Analyzed|Optimized) Logical) Plan ==(?:[ \t]*\r?$|\\n)|\|== (?:Physical|Parsed|Optimized) /m;
const OTHER = /^[ \t]*(?:Found \d+ WholeStageCodegen subtrees|Comet accelerated \d+ out of)/m;

export const looksLikeSpark = (text: string): boolean => HEADER.test(text) || OTHER.test(text) || isSimplified(text);

const OPENER = new RegExp(`['"\`]|--|/\\*|${HEADER.source}`, "gm");

/** A session's transcript starts with SQL as a script does, but has a header outside every string and comment. */
export function isTranscript(text: string): boolean {
  if (!text.includes(" Plan ==")) return false;
  for (let found = search(OPENER, text, 0); found; ) {
    const [opener] = found;
    if (opener.length > 2) return true;
    const closer = opener === "/*" ? "*/" : opener;
    const end = opener === "--" ? lineEnd(text, found.index) : text.indexOf(closer, found.index + opener.length);
    found = end === -1 ? null : search(OPENER, text, end + (opener === "--" ? 0 : closer.length));
  }
  return false;
}
