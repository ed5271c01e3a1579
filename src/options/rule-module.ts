/** Loads a user's rules. Node 20 cannot import TypeScript, so jiti does. */
import { resolve } from "node:path";
import { createJiti } from "jiti";
import { messageOf, RowlessError } from "../errors.ts";
import * as ruleKit from "../rules.ts";
import { clip } from "../source.ts";
import { readText } from "../text.ts";

async function defaultExportOf(path: string, text: string): Promise<unknown> {
  const filename = resolve(path);
  // The module gets this very copy of rowless, whatever is or is not installed beside it.
  const jiti = createJiti(filename, {
    virtualModules: { "rowless/rules": ruleKit },
    fsCache: false,
    interopDefault: false,
  });
  try {
    const exported = await jiti.evalModule(text, { filename, async: true, forceTranspile: true });
    return Array.isArray(exported) ? exported : Object(exported).default;
  } catch (cause) {
    const reason = messageOf(cause).split("\nRequire stack:")[0].replace(/\s+/g, " ").trim();
    throw new RowlessError("bad-rule", `cannot load ${path}: ${clip(reason, 400)}`, { cause });
  }
}

/** The compiler checks each item's shape. */
export async function loadRules(path: string): Promise<readonly unknown[]> {
  const rules = await defaultExportOf(path, await readText(path));
  if (Array.isArray(rules)) return rules;
  const hint = "end it with: export default [myRule];";
  throw new RowlessError("bad-rule", `the default export of ${path} is not a list of rules`, { hint });
}
