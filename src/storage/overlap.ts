/** Whether two tables are stored in the same files, however their locations are spelt. */
import { realpath, stat } from "node:fs/promises";
import { sep } from "node:path";
import { fileURLToPath } from "node:url";
import { hasSource, type TableFormat } from "../plan/formats.ts";
import { dataFiles } from "./location.ts";

/** Where a table is stored. */
export interface Footprint {
  /** Its location without links, with a separator at the end. */
  readonly root: string;
  /** The root and each data file, in the same form. */
  readonly paths: readonly string[];
  /** The device and inode of each path, by which hard links are known. */
  readonly inodes: ReadonlySet<string>;
}

const asWritten = (location: string, separator: string): Footprint => {
  const root = location.endsWith(separator) ? location : location + separator;
  return { root, paths: [root], inodes: new Set() };
};

async function resolved(path: string): Promise<{ readonly path: string; readonly inode: string }> {
  const [real, { dev, ino }] = await Promise.all([realpath(path), stat(path, { bigint: true })]);
  return { path: real + sep, inode: `${dev}:${ino}` };
}

export async function footprintOf(location: string, format: TableFormat): Promise<Footprint> {
  const isRemote = hasSource(format, "remote");
  if (isRemote && !/^file:/i.test(location)) return asWritten(location, "/");
  try {
    const root = isRemote ? fileURLToPath(location) : location;
    const files = hasSource(format, "listing") ? await dataFiles(root) : [];
    const found = await Promise.all([root, ...files].map(resolved));
    const paths = found.map(({ path }) => path);
    return { root: paths[0], paths, inodes: new Set(found.map(({ inode }) => inode)) };
  } catch {
    // A declared table need not exist yet, and one that cannot be read is for its scan to report.
    return asWritten(location, sep);
  }
}

const liesIn = (inner: Footprint, outer: Footprint): boolean => inner.paths.some((path) => path.startsWith(outer.root));

export const overlap = (a: Footprint, b: Footprint): boolean =>
  liesIn(a, b) || liesIn(b, a) || [...a.inodes].some((inode) => b.inodes.has(inode));
