/** Scans pasted text by offsets. A text can be 64 MB of line breaks, so it is never split into lines. */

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

export const lineStart = (text: string, at: number): number => (at === 0 ? 0 : text.lastIndexOf("\n", at - 1) + 1);

/** `pattern` is global or sticky. */
export function search(pattern: RegExp, text: string, from: number): RegExpExecArray | null {
  pattern.lastIndex = from;
  return pattern.exec(text);
}

export interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** The edits do not overlap. Insertions at one offset keep their order. */
export function applyEdits(source: string, edits: readonly Edit[]): string {
  let result = "";
  let copied = 0;
  for (const { start, end, text } of [...edits].sort((a, b) => a.start - b.start || a.end - b.end)) {
    result += source.slice(copied, start) + text;
    copied = end;
  }
  return result + source.slice(copied);
}

export type Replacements = readonly (readonly [pattern: RegExp, replacement: string])[];

export const replaceEach = (text: string, replacements: Replacements): string =>
  replacements.reduce((rest, [pattern, replacement]) => rest.replace(pattern, replacement), text);
