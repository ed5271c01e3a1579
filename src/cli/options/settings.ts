/** Converts the command's flags to the compiler's settings. */
import { isAbsolute, sep } from "node:path";
import { RowlessError } from "../../common/errors.ts";
import { clip } from "../../common/source.ts";
import type { FunctionBodies, Settings, SuppliedMask } from "../../compiler/settings.ts";
import type { Flags } from "./flags.ts";
import { parameterFromFile, parameterFromText } from "./parameter.ts";

const FORMS = {
  table: { form: "NAME=PATH", example: "docs=data/docs" },
  allow: { form: "NAME=FILE", example: "docs=eligible.mask" },
  block: { form: "NAME=FILE", example: "docs=deleted.mask" },
  restrict: { form: "NAME=PREDICATE", example: "'docs=tenant = 7'" },
  param: { form: "NAME=JSON or NAME=@FILE", example: "k=10" },
} as const;

function parseNamedValues(flags: Flags, flag: keyof typeof FORMS): [name: string, value: string][] {
  return (flags[flag] ?? []).map((pair) => {
    const at = pair.indexOf("=");
    if (at > 0 && at < pair.length - 1) return [pair.slice(0, at), pair.slice(at + 1)];
    const { form, example } = FORMS[flag];
    throw new RowlessError("usage", `--${flag} takes ${form}, not '${clip(pair)}'`, {
      hint: `for example --${flag} ${example}`,
    });
  });
}

/** The names in lists such as `a,b` and `a, b`. */
export const namesIn = (lists: readonly string[]): string[] => lists.flatMap((list) => list.match(/[^\s,]+/g) ?? []);

/** The path is not normalized, so that an error message shows it as it was typed. */
const resolveFrom = (folder: string | undefined, path: string): string =>
  folder === undefined || isAbsolute(path) || path.includes("://") ? path : folder + sep + path;

export const maskFilesOf = (flags: Flags, folder?: string): Extract<SuppliedMask, { path: string }>[] =>
  (["allow", "block"] as const).flatMap((mode) =>
    parseNamedValues(flags, mode).map(([table, path]) => ({ table, mode, path: resolveFrom(folder, path) })),
  );

async function readParameters(flags: Flags, folder: string | undefined): Promise<Map<string, unknown>> {
  const values = new Map<string, unknown>();
  for (const [typed, text] of parseNamedValues(flags, "param")) {
    const name = typed.replace(/^:/, "");
    if (values.has(name)) throw new RowlessError("usage", `--param ${clip(name)} is given twice`);
    const isFile = text.startsWith("@");
    values.set(
      name,
      isFile ? await parameterFromFile(resolveFrom(folder, text.slice(1))) : parameterFromText(name, text),
    );
  }
  return values;
}

async function loadRuleModules({ rules: paths = [] }: Flags, folder: string | undefined): Promise<unknown[]> {
  if (paths.length === 0) return [];
  const { loadRules } = await import("./modules.ts");
  const modules = [];
  for (const path of paths) modules.push(await loadRules(resolveFrom(folder, path)));
  return modules.flat();
}

async function loadFunctionModules(
  { functions: paths = [] }: Flags,
  folder: string | undefined,
): Promise<FunctionBodies> {
  let bodies: FunctionBodies = {};
  for (const path of paths)
    bodies = { ...bodies, ...(await (await import("./modules.ts")).loadFunctions(resolveFrom(folder, path))) };
  return bodies;
}

function parseRecall({ recall, probes }: Flags): number | undefined {
  if (recall === undefined) return undefined;
  if (probes !== undefined) throw new RowlessError("usage", "give --recall or --probes, not both");
  if (Number(recall) > 0 && Number(recall) <= 1) return Number(recall);
  throw new RowlessError("usage", `--recall takes a number above 0 and at most 1, such as 0.99, not '${clip(recall)}'`);
}

function parseProbes({ probes }: Flags): number | undefined {
  if (probes === undefined) return undefined;
  if (/^[1-9]\d{0,8}$/.test(probes)) return Number(probes);
  throw new RowlessError("usage", `--probes takes a whole number, 1 or more, not '${clip(probes)}'`);
}

/** Paths are relative to `folder`, or else to the working folder. */
export async function settingsFromFlags(flags: Flags, folder?: string): Promise<Settings> {
  return {
    dialect: flags.from,
    tables: parseNamedValues(flags, "table").map(([name, path]) => [name, resolveFrom(folder, path)]),
    masks: maskFilesOf(flags, folder),
    restrictions: parseNamedValues(flags, "restrict"),
    sandbox: flags.sandbox && namesIn(flags.sandbox),
    params: await readParameters(flags, folder),
    rules: await loadRuleModules(flags, folder),
    functions: await loadFunctionModules(flags, folder),
    disable: namesIn(flags.disable ?? []),
    offload: flags.offload && namesIn(flags.offload),
    target: flags.target,
    exact: flags.exact,
    probes: parseProbes(flags),
    recall: parseRecall(flags),
    only: flags.only && namesIn(flags.only),
  };
}
