/** The functions that an operator's arguments call. */
import type { Plan } from "../../../plan/operators.ts";

/** Arguments are searched only this far. */
const MAX_LENGTH = 2000;

const CALL = /(?<![\w.#])([A-Za-z_]\w*|<lambda>)\(/g;
const COMMONPLACE =
  /^(?:(?:partial_|merge_|finalmerge_)?(?:sum|count|min|max|avg)|cast|decimal|coalesce|isnull|isnotnull|if|in|not|and|or|\w*partitioning|\w*frame\$?|windowspecdefinition|knownnotnull|[A-Z]\w*[a-z]\w*)$/;

const callsIn = (args: string): RegExpExecArray[] => [...args.slice(0, MAX_LENGTH).matchAll(CALL)];
const namesOf = (calls: readonly RegExpExecArray[]): string[] => [...new Set(calls.map(([, name]) => name))];

/** Leaves out the functions that every engine has. */
export const notableCalls = (args: string): string[] =>
  namesOf(callsIn(args)).filter((name) => !COMMONPLACE.test(name));

/** Whether the bracket that opens at `open` is followed, once closed, by an id. */
function hasResultId(args: string, open: number): boolean {
  let depth = 0;
  for (let at = open; at < Math.min(args.length, MAX_LENGTH); at++) {
    if (args[at] === "(") depth++;
    else if (args[at] === ")" && --depth === 0) return args[at + 1] === "#";
  }
  return false;
}

/** Spark prints a Python UDF as `name(arguments)#id`. Old releases print no id, and then any notable call may be one. */
export function pythonUdfs(args: string): string[] {
  const marked = callsIn(args).filter((call) => hasResultId(args, call.index + call[1].length));
  if (marked.length > 0) return namesOf(marked);
  return namesOf(callsIn(args)).filter((name) => /^[A-Z]/.test(name) || !COMMONPLACE.test(name));
}

/** Gluten's partial projection prints the whole projection. The calls that the native projection above repeats ran there. */
export function callsLeftToJvm(args: string, consumers: readonly Plan[]): string[] {
  const native = new Set(
    consumers.flatMap((node) =>
      node.kind === "Foreign" && node.args.includes("_SparkPartial") ? notableCalls(node.args) : [],
    ),
  );
  const all = notableCalls(args);
  const left = all.filter((name) => !native.has(name));
  return left.length > 0 ? left : all;
}
