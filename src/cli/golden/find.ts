/** Which files are golden inputs. */
import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { RowlessError } from "../../common/errors.ts";
import { ioError, readText } from "../../common/files.ts";
import type { Settings } from "../../compiler/index.ts";
import { maskFilesOf } from "../options/settings.ts";
import { parseHeader } from "./header.ts";

const INPUT = /\.(sql|plan|txt)$/i;

/** The end of `CREATE MASK … FROM 'file'`. It is not parsed, since a test may hold a syntax error on purpose. */
const MASK_FILE = /\b(?:ALLOW|BLOCK)\s+FROM\s*'([^'\n]{1,4096})'/gi;

async function filesUnder(folder: string): Promise<string[]> {
  const found: string[][] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
    const path = join(folder, entry.name);
    found.push(entry.isDirectory() ? await filesUnder(path) : [path]);
  }
  return found.flat().sort();
}

async function candidatesAt(path: string): Promise<string[]> {
  try {
    return ((await stat(path)).isDirectory() ? await filesUnder(path) : [path]).filter((file) => INPUT.test(file));
  } catch (error) {
    throw ioError(path, error);
  }
}

async function masksUsedBy(file: string): Promise<string[]> {
  try {
    const text = await readText(file);
    const declared = Array.from(text.matchAll(MASK_FILE), ([, path]) => path);
    const given = maskFilesOf(parseHeader({ text, file }).flags).map(({ path }) => path);
    return declared.concat(given).map((path) => resolve(dirname(file), path));
  } catch (error) {
    // The error is reported when the test runs.
    if (error instanceof RowlessError) return [];
    throw error;
  }
}

/** The inputs at or under each path, in name order. A list of addresses that a test uses as a mask is not one. */
export async function findInputs(paths: readonly string[], { masks = [] }: Settings = {}): Promise<string[]> {
  const inputs: string[] = [];
  for (const path of paths) {
    const candidates = await candidatesAt(path);
    const maskFiles = new Set(masks.flatMap((mask) => ("path" in mask ? resolve(mask.path) : [])));
    for (const file of candidates) for (const mask of await masksUsedBy(file)) maskFiles.add(mask);
    const found = candidates.filter((file) => !maskFiles.has(resolve(file)));
    if (found.length === 0)
      throw new RowlessError("usage", `no test inputs in ${path}`, { hint: "an input is a .sql, .plan or .txt file" });
    for (const file of found) inputs.push(file);
  }
  return [...new Set(inputs)];
}

/** The goldens in these folders whose input is gone. */
export async function findOrphans(paths: readonly string[]): Promise<string[]> {
  const files: string[][] = [];
  for (const path of paths) if ((await stat(path)).isDirectory()) files.push(await filesUnder(path));
  return [...new Set(files.flat())].filter(
    (file) => file.endsWith(".golden") && !existsSync(file.slice(0, -".golden".length)),
  );
}
