/** Whether two tables are stored in the same files, however their locations are spelt. */

import { sep } from "node:path";
import { fileURLToPath } from "node:url";
import { hasSource, type TableFormat } from "../plan/formats.ts";
import { dataFiles } from "./location.ts";
import { loggedFormat } from "./logged-formats.ts";
import { entryAt, notFound, storeOf } from "./stores/index.ts";

export { sharesMemory } from "./arrow/shared-memory.ts";

/** Where a table is stored. */
export interface Footprint {
  /** Its location without links, with a separator at the end. */
  readonly root: string;
  /** The root and each data file, in the same form. */
  readonly paths: readonly string[];
  /** The store's id of each path, by which hard links are known. */
  readonly ids: ReadonlySet<string>;
}

const asWritten = (location: string, separator: string): Footprint => {
  const root = location.endsWith(separator) ? location : location + separator;
  return { root, paths: [root], ids: new Set() };
};

async function resolved(path: string): Promise<{ readonly path: string; readonly id: string }> {
  const entry = await entryAt(path);
  if (!entry) throw notFound(path);
  return { path: (await storeOf(path).resolve(path)) + sep, id: entry.id };
}

export async function footprintOf(location: string, format: TableFormat): Promise<Footprint> {
  const isRemote = hasSource(format, "remote");
  if (isRemote && !/^file:/i.test(location)) return asWritten(location, "/");
  try {
    const root = isRemote ? fileURLToPath(location) : location;
    const files = hasSource(format, "listing") && !(await loggedFormat(root)) ? await dataFiles(root) : [];
    const found = await Promise.all([root, ...files].map(resolved));
    const paths = found.map(({ path }) => path);
    return { root: paths[0], paths, ids: new Set(found.map(({ id }) => id)) };
  } catch {
    // A declared table need not exist yet, and one that cannot be read is for its scan to report.
    return asWritten(location, sep);
  }
}

const liesIn = (inner: Footprint, outer: Footprint): boolean => inner.paths.some((path) => path.startsWith(outer.root));

export const overlap = (a: Footprint, b: Footprint): boolean =>
  liesIn(a, b) || liesIn(b, a) || [...a.ids].some((id) => b.ids.has(id));
