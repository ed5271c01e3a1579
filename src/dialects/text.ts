/** Moving through pasted text by offsets. A text can be 64 MB of line breaks, so it is never split into lines. */

export function lineEnd(text: string, at: number): number {
  const end = text.indexOf("\n", at);
  return end === -1 ? text.length : end;
}

export function countLineBreaks(text: string, from: number, to: number): number {
  let count = 0;
  for (let at = text.indexOf("\n", from); at !== -1 && at < to; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

const NOT_SPACE = /\S/g;

/** The first offset from `from` that is not white space, in a comment, or on the line of a Markdown fence. */
export function startOfContent(text: string, from = 0): number {
  NOT_SPACE.lastIndex = from;
  while (NOT_SPACE.test(text)) {
    const at = NOT_SPACE.lastIndex - 1;
    if (text.startsWith("--", at) || text.startsWith("```", at)) NOT_SPACE.lastIndex = lineEnd(text, at);
    else return at;
  }
  return text.length;
}
