/** Loads a user's rules and functions. Node 20 cannot import TypeScript, so jiti does. */
import { resolve } from "node:path";
import { createJiti } from "jiti";
import { type ErrorCode, messageOf, RowlessError } from "../../common/errors.ts";
import { readText } from "../../common/files.ts";
import { clip } from "../../common/source.ts";
import type { FunctionBodies } from "../../compiler/settings.ts";
import * as ruleKit from "../../rules.ts";

async function importModule(path: string, code: ErrorCode): Promise<unknown> {
  const text = await readText(path);
  const filename = resolve(path);
  // The module gets this very copy of rowless, whatever is or is not installed beside it.
  const jiti = createJiti(filename, {
    virtualModules: { "rowless/rules": ruleKit },
    fsCache: false,
    interopDefault: false,
  });
  try {
    return await jiti.evalModule(text, { filename, async: true, forceTranspile: true });
  } catch (cause) {
    const reason = messageOf(cause).split("\nRequire stack:")[0].replace(/\s+/g, " ").trim();
    throw new RowlessError(code, `cannot load ${path}: ${clip(reason, 400)}`, { cause });
  }
}

/** The compiler checks each item's shape. */
export async function loadRules(path: string): Promise<readonly unknown[]> {
  const exported = await importModule(path, "bad-rule");
  const rules = Array.isArray(exported) ? exported : Object(exported).default;
  if (Array.isArray(rules)) return rules;
  const hint = "end it with: export default [myRule];";
  throw new RowlessError("bad-rule", `the default export of ${path} is not a list of rules`, { hint });
}

/** Loads a module's named exports and the members of its default export. Whatever is not a function is left out. */
export async function loadFunctions(path: string): Promise<FunctionBodies> {
  const { default: members, ...named } = Object(await importModule(path, "usage"));
  const bodies = Object.entries({ ...members, ...named }).filter(([, body]) => typeof body === "function");
  if (bodies.length > 0) return Object.fromEntries(bodies) as FunctionBodies;
  const hint = "export each by the name that CREATE FUNCTION gives it: export function shout(text) { … }";
  throw new RowlessError("usage", `${path} exports no function by name`, { hint });
}
