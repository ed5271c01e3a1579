import { existsSync, realpathSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename, dirname, sep } from "node:path";
import { messageOf, RowlessError } from "../common/errors.ts";
import { isObjectPath, join, resolve } from "../common/paths.ts";
import type { Compilation } from "../compiler/index.ts";

/** Resolves symbolic links in the part of the path that exists. */
function real(path: string): string {
  if (isObjectPath(path)) return path;
  if (existsSync(path)) return realpathSync.native(path);
  return dirname(path) === path ? path : join(real(dirname(path)), basename(path));
}

/** A new file inside a table's folder would become part of that table, and shift its rows' addresses. */
export function checkNotAnInput(output: string, { script, settings, source }: Compilation): void {
  const inputs: [path: string, what: string][] = source.file ? [[source.file, "the script"]] : [];
  for (const [name, table] of settings.tables ?? [])
    if (typeof table === "string") inputs.push([table, `table ${name}`]);
  for (const mask of settings.masks ?? []) if ("path" in mask) inputs.push([mask.path, `a mask of ${mask.table}`]);
  for (const { name, location } of script?.catalog.tables.all() ?? [])
    if (location) inputs.push([location, `table ${name}`]);
  for (const { name, source } of script?.catalog.masks.all() ?? [])
    if (source.kind === "file") inputs.push([source.path, `mask ${name}`]);

  const target = real(resolve(output));
  for (const [path, what] of inputs) {
    const input = real(resolve(path));
    if (target !== input && !target.startsWith(input + sep)) continue;
    const message = `--output ${output} would write ${target === input ? "over" : "into the folder of"} ${what}`;
    throw new RowlessError("usage", message, { hint: "choose another path" });
  }
}

export async function writeText(path: string, text: string): Promise<void> {
  try {
    await writeFile(path, text);
  } catch (cause) {
    throw new RowlessError("io", `cannot write ${path}: ${messageOf(cause)}`, { cause });
  }
}
