/**
 * Where a table's indexes are kept, and the head of each file: a magic, a version, and a JSON header with its length.
 * The compiler reads no more than that. `docs/vector-search.md` gives the whole format.
 */

import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { type FileHandle, open, readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { messageOf, RowlessError } from "../common/errors.ts";
import { printable } from "../common/source.ts";
import { type FragmentIdentity, isIdentity } from "../mask/identity.ts";
import { METRICS, type Metric } from "../plan/indexes.ts";
import { nameKey } from "../plan/types.ts";
import { stampOf, statOf } from "./stamp.ts";

export interface CoveredFile extends FragmentIdentity {
  readonly rows: number;
}

export interface IndexHeader {
  readonly name: string;
  readonly column: string;
  readonly metric: Metric;
  readonly dimension: number;
  readonly lists: number;
  readonly probes: number | null;
  /** In the order of their rows' ordinals. */
  readonly files: readonly CoveredFile[];
}

const MAGIC = "ROWLSIVF";
const VERSION = 1;
const PREAMBLE = 16;
const EXTENSION = ".ivf";
const MAX_NAME_LENGTH = 200;

/** Differs whenever an index of the table has been made, rebuilt or dropped. */
export function indexesStamp(location: string): string {
  const folder = indexFolder(location);
  const names = statOf(folder)?.isDirectory() ? readdirSync(folder) : [];
  return names.map((name) => `${name} ${stampOf(join(folder, name))}`).join();
}

/** Other engines skip a name that starts with `_`. A table that is one file shares the folder beside it. */
const indexFolder = (location: string): string =>
  statOf(location)?.isFile() ? join(dirname(location), "_rowless", basename(location)) : join(location, "_rowless");

/** An index's name is a user's text, and must not become a path. */
export function indexPath(location: string, name: string): string {
  const safe = nameKey(name).replace(/[^a-z0-9_]/g, (unit) => `%${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const short = safe.length > MAX_NAME_LENGTH ? `-${createHash("sha256").update(safe).digest("hex")}` : safe;
  return join(indexFolder(location), short + EXTENSION);
}

export function headOf(header: IndexHeader): Buffer {
  const json = Buffer.from(JSON.stringify(header));
  const preamble = Buffer.alloc(PREAMBLE, MAGIC, "latin1");
  preamble.writeUInt32LE(VERSION, 8);
  preamble.writeUInt32LE(json.length, 12);
  return Buffer.concat([preamble, json]);
}

export async function readFully(file: FileHandle, target: NodeJS.ArrayBufferView, position: number): Promise<void> {
  for (let done = 0; done < target.byteLength; ) {
    const { bytesRead } = await file.read(target, done, target.byteLength - done, position + done);
    if (bytesRead === 0) throw new RangeError("it is cut off");
    done += bytesRead;
  }
}

const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && (value as number) >= 0;

const isHeader = (header: Partial<IndexHeader> | null): header is IndexHeader =>
  typeof header?.name === "string" &&
  typeof header.column === "string" &&
  METRICS.some((metric) => metric === header.metric) &&
  isCount(header.dimension) &&
  header.dimension !== 0 &&
  isCount(header.lists) &&
  (header.probes === null || isCount(header.probes)) &&
  Array.isArray(header.files) &&
  header.files.every((file) => isIdentity(file) && isCount(file.rows));

/** If the file is damaged it throws anything, with a reason as its message. */
export async function readHead(file: FileHandle): Promise<{ header: IndexHeader; bytes: Buffer; size: number }> {
  const [{ size }, preamble] = [await file.stat(), Buffer.alloc(PREAMBLE)];
  await readFully(file, preamble, 0);
  if (preamble.toString("latin1", 0, 8) !== MAGIC) throw new RangeError("it is not an index");
  const version = preamble.readUInt32LE(8);
  if (version !== VERSION) throw new RangeError(`its format version is ${version}, and this rowless reads ${VERSION}`);
  if (PREAMBLE + preamble.readUInt32LE(12) > size) throw new RangeError("it is cut off");
  const bytes = Buffer.alloc(PREAMBLE + preamble.readUInt32LE(12));
  await readFully(file, bytes, 0);
  const header = JSON.parse(bytes.toString("utf8", PREAMBLE));
  if (!isHeader(header)) throw new RangeError("its header is damaged");
  return { header, bytes, size };
}

export const unusableIndex = (path: string, cause: unknown): string =>
  printable(
    `index ${path} cannot be used, so its table is searched flat until CREATE INDEX replaces it or DROP INDEX IF EXISTS … ON removes it: ${cause instanceof SyntaxError ? "its header is damaged" : messageOf(cause)}`,
  );

/** The indexes that are saved with a table, by file name. One that cannot be read is left out, with a warning. */
export async function storedIndexes(location: string, warn?: (message: string) => void): Promise<IndexHeader[]> {
  const folder = indexFolder(location);
  if (!statOf(folder)?.isDirectory()) return [];
  const names = await readdir(folder).catch((cause) => {
    throw new RowlessError("io", printable(`cannot list ${folder}: ${messageOf(cause)}`), { cause });
  });
  const headers: IndexHeader[] = [];
  for (const path of names
    .filter((name) => name.endsWith(EXTENSION))
    .sort()
    .map((name) => join(folder, name))) {
    let file: FileHandle | undefined;
    try {
      file = await open(path);
      const { header } = await readHead(file);
      if (indexPath(location, header.name) !== path) throw new RangeError("its header has another name");
      headers.push(header);
    } catch (cause) {
      warn?.(unusableIndex(path, cause));
    } finally {
      await file?.close();
    }
  }
  return headers;
}
