/** The parts of an operator's line. */
import { findOperatorEntry } from "../engine-profile.ts";
import { detectEngine } from "./engines/index.ts";

/** A stage mark, a mark for a faulty node, and the name, which for a scan or a command has a second word. */
const HEAD = /^ ?(?:[*^]\(\w+\) |[*^] ?)?[!']?((?:(?:Scan|Execute) (?=\w))?[A-Za-z][\w$]*)/;
const REASON = " [COMET: ";
/** An informational remark, which does not mean that the operator fell back. */
const REMARK = " [COMET-INFO: ";

export interface Head {
  readonly name: string;
  /** What follows the name as written, less Comet's reason. */
  readonly rest: string;
  readonly reason?: string;
}

export function parseOperatorHead(body: string): Head | undefined {
  const head = HEAD.exec(body);
  if (!head) return undefined;
  const rest = body.slice(head[0].length).trimEnd();
  const at = rest.endsWith("]") ? rest.indexOf(REASON) : -1;
  // The annotated form prints no columns, so after one the same words are a literal.
  if (at === -1 || rest.lastIndexOf("#", at) !== -1) return { name: head[1], rest };
  const [tag] = rest.slice(at + REASON.length).split(REMARK, 1);
  return { name: head[1], rest: rest.slice(0, at), reason: tag.slice(0, -1).replaceAll("\r\n", "\n") };
}

/** Whether the text starts with an operator of some engine. */
export function isOperator(text: string): boolean {
  const name = HEAD.exec(text.trimStart())?.[1];
  return name !== undefined && findOperatorEntry(name, detectEngine([name])) !== undefined;
}
