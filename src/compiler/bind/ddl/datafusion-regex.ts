/** DataFusion's operators `~`, `~*`, `!~` and `!~*`, which delta-rs stores in a CHECK, as `RLIKE`. */

import { RowlessError } from "../../../common/errors.ts";
import { clip } from "../../../common/source.ts";
import { printString } from "../../../expr/print-names.ts";

const { raw } = String;

/** The members of Rust's classes, which take in all of Unicode where Java's keep to ASCII. */
const CLASSES: Readonly<Record<string, string>> = {
  d: raw`\p{Nd}`,
  s: raw`\t-\r\x{85}\p{Z}`,
  w: raw`\p{L}\p{M}\p{Nd}\p{Nl}\p{Pc}\x{200c}\x{200d}\x{24b6}-\x{24e9}\x{1f130}-\x{1f149}\x{1f150}-\x{1f169}\x{1f170}-\x{1f189}`,
};

const refuse = (part: string): never => {
  throw new RowlessError("unsupported", `${clip(part)} in a pattern of the ~ operator is not supported`);
};

function escapeOf(text: string, isInClass: boolean): string {
  const letter = text[1];
  const members = CLASSES[letter.toLowerCase()];
  if (!members) return /^\\(?:[^\w<>]|[tnrfxpPAz])/.test(text) ? text : refuse(text);
  const isNegated = letter !== letter.toLowerCase();
  if (!isInClass) return `[${isNegated ? "^" : ""}${members}]`;
  return isNegated ? refuse(text) : members;
}

/** A pattern of Rust's regex crate in Java's syntax. What the two read differently is translated or refused. */
function javaPattern(pattern: string): string {
  let isInClass = false;
  return pattern.replace(/\\.|\[\^?\]?|\]|\(\?[^:]|--|~~|&&|[.$]/gs, (part) => {
    if (part[0] === "\\") return escapeOf(part, isInClass);
    if (isInClass && /^(?:\[|--|~~|&&)/.test(part)) return refuse(part);
    if (part[0] === "[" || part === "]") isInClass = part !== "]";
    else if (isInClass) return part;
    return part[0] === "(" ? refuse(part) : part === "." ? raw`[^\n]` : part === "$" ? raw`\z` : part;
  });
}

const MATCH = /(!?)~(\*?)\s*'((?:[^']|'')*)'|'(?:[^'\\]|\\.)*'|"[^"]*"|`[^`]*`/gs;

export const withRlike = (sql: string): string =>
  sql.replace(MATCH, (part: string, not?: string, star?: string, pattern?: string) => {
    if (pattern === undefined) return part;
    const java = (star ? "(?iu)" : "") + javaPattern(pattern.replaceAll("''", "'"));
    return `${not ? " NOT" : ""} RLIKE ${printString(java)}`;
  });
