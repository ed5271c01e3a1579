/** What is stored at a path: its format, and its files. */

import { extname } from "node:path";
import { bytesOf } from "../../../common/byte-source.ts";
import { RowlessError } from "../../../common/errors.ts";
import { memoized } from "../../../common/memoized.ts";
import { printable } from "../../../common/source.ts";
import { type FormatWith, hasSource, TABLE_FORMATS } from "../../../plan/formats.ts";
import { FILE_FORMATS, type FileFormatName } from "../../formats/index.ts";
import { entryAt, exists, notFound, openFile } from "../../stores/index.ts";
import { loggedFormat } from "../logged-formats.ts";
import { filesUnder } from "./folder.ts";

export type StoredFormat = FormatWith<"listing" | "log">;

const FILE_FORMAT_NAMES = Object.keys(FILE_FORMATS) as FileFormatName[];

const BY_EXTENSION = new Map<string, StoredFormat>([
  ...FILE_FORMAT_NAMES.flatMap((name) => FILE_FORMATS[name].extensions.map((extension) => [extension, name] as const)),
  [".lance", "lance"],
]);

const LONGEST_EXTENSION = Math.max(...Array.from(BY_EXTENSION.keys(), ({ length }) => length));

const namedFormat = (path: string): StoredFormat | undefined =>
  BY_EXTENSION.get(/\.\w+(?:\.gz)?$/.exec(path.slice(-LONGEST_EXTENSION).toLowerCase())?.[0] ?? "");

const isText = (format: StoredFormat | null = null): boolean =>
  hasSource(format, "listing") && FILE_FORMATS[format].isText;

/** The last listing of a few folders, and when it began. A call lists a folder for its schema, and then for its rows. */
const listings = new Map<string, { readonly start: number; readonly files: readonly string[] }>();
const MAX_LISTINGS = 8;

/** The file itself, or a folder's data files as its fragments. A listing that began after `since` will do. */
export async function dataFiles(location: string, since = Infinity): Promise<readonly string[]> {
  const known = listings.get(location);
  if (known && known.start > since) return known.files;
  const entry = await entryAt(location);
  if (!entry) throw notFound(location);
  if (!entry.isFolder) return [location];
  // The first use of `performance` loads a module, which a command over single files is spared.
  const start = performance.now();
  const files = await dataFilesUnder(location);
  if (listings.size === MAX_LISTINGS) listings.clear();
  listings.set(location, { start, files });
  return files;
}

/** A listing serves one call, so its files are opened once for their schema and their rows. */
export const openListed = memoized((paths: readonly string[]) => Promise.all(paths.map(openFile)));

/** Hive's files have no extension, but a README.md is not one of them. */
async function dataFilesUnder(location: string): Promise<string[]> {
  const files = await filesUnder(location);
  const formats = files.map(namedFormat);
  if (formats.every((format) => format && format === formats[0])) return files;
  // A CSV or a JSON file beside Parquet or Arrow files is a stray, or their metadata.
  const named = files.filter((_, i) => formats[i] && !isText(formats[i]));
  if (named.length === 0) {
    const bare = files.filter((file) => extname(file) === "");
    const texts = files.filter((_, i) => isText(formats[i]));
    return texts.length > 0 && (await Promise.all(bare.map(signedFormat))).every((format) => !format) ? texts : bare;
  }
  // Among named files, one of another name may be a LICENSE, or data that must not be left out.
  const data = new Set(named);
  for (const file of files) if (!data.has(file) && (await signedFormat(file))) data.add(file);
  return files.filter((file) => data.has(file));
}

async function signedFormat(path: string): Promise<StoredFormat | undefined> {
  const head = (await bytesOf(await openFile(path), 0, 6)).toString("latin1");
  return FILE_FORMAT_NAMES.find((name) => FILE_FORMATS[name].signatures.some((start) => head.startsWith(start)));
}

export async function formatOfFiles(location: string, files: readonly string[]): Promise<StoredFormat> {
  const named = new Set(files.flatMap((file) => namedFormat(file) ?? []));
  if (named.size > 1) {
    const kinds = Array.from(named, (format) => TABLE_FORMATS[format].title).join(" and ");
    throw new RowlessError("bad-table", `${printable(location)} holds both ${kinds} files`);
  }
  const format = [...named][0] ?? (await signedFormat(files[0]));
  if (format) return format;
  throw new RowlessError("bad-table", `${printable(files[0])} is not a Parquet or Arrow file`, {
    hint: "a file of text needs a name that ends in .csv, .tsv or .jsonl, or USING csv or USING json",
  });
}

/** Where nothing is stored yet, the extension decides, and Parquet is the default, as in Spark. */
export async function formatAt(location: string): Promise<StoredFormat> {
  const known = (await loggedFormat(location)) ?? namedFormat(location);
  if (known) return known;
  const files = (await exists(location)) ? await dataFiles(location) : [];
  return files.length > 0 ? formatOfFiles(location, files) : "parquet";
}
