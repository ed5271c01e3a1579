/** `optimize` and `explain` with no files, for any JavaScript runtime. */

import type { Compilation } from "../compiler/compilation.ts";
import { compileOnHost } from "../compiler/compile.ts";
import { type Explanation, explanationOf } from "../report/json.ts";
import { checkedEntries, checkedNames, checkedRestrictions, checkedRules, checkNames, optionError } from "./checks.ts";
import type { QueryOptions, RowlessOptions } from "./options.ts";

export const COMPILER_OPTIONS = ["params", "restrict", "sandbox", "disable", "rules", "onWarning"] as const;

export type CompilerOptions = Pick<QueryOptions & RowlessOptions, (typeof COMPILER_OPTIONS)[number]>;

/** @internal */
export function compileText(text: string, options: CompilerOptions, estimates: boolean): Promise<Compilation> {
  if (typeof text !== "string") optionError("the text", "a string", text);
  checkNames(options, COMPILER_OPTIONS);
  const { params, restrict, sandbox, disable = [], rules = [], onWarning = console.warn } = options;
  if (typeof onWarning !== "function") optionError("onWarning", "a function", onWarning);
  return compileOnHost(
    { text },
    {
      params: checkedEntries(params, "params"),
      restrictions: checkedRestrictions(restrict),
      sandbox: sandbox === undefined ? undefined : checkedNames("sandbox", "table", sandbox),
      disable: checkedNames("disable", "rule", disable),
      rules: checkedRules(rules),
      onWarning: (message) => onWarning(message),
      isLibrary: true,
      estimates,
    },
  );
}

/**
 * The optimized plan, in the dialect that it came in. SQL comes out as plan text.
 * @example await optimize("CREATE TABLE t (a INT); SELECT a FROM t ORDER BY a LIMIT 3")
 */
export async function optimize(text: string, options: CompilerOptions = {}): Promise<string> {
  return (await compileText(text, options, false)).print();
}

/**
 * Each plan before and after, the rules that fired and declined, and the cause of each transition left.
 * @example (await explain("CREATE TABLE t (a INT); SELECT a FROM t ORDER BY a LIMIT 3")).plans[0].fired
 */
export async function explain(text: string, options: CompilerOptions = {}): Promise<Explanation> {
  return explanationOf(await compileText(text, options, true));
}
