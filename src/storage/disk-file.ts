/** A file as it was when it was listed. It holds no handle between reads, and unlike a `Blob` it may pass 4 GB. */
import { createHash } from "node:crypto";
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { open, stat } from "node:fs/promises";
import { RowlessError } from "../common/errors.ts";
import { ioError } from "../common/files.ts";
import { printable } from "../common/source.ts";
import type { FragmentIdentity } from "../mask/identity.ts";
import type { ByteSource } from "./file-format.ts";
import { stampFrom } from "./stamp.ts";

export interface DiskFile extends ByteSource {
  readonly path: string;
  /** Differs if anything at all was done to the file. */
  readonly stamp: string;
  readonly modifiedMs: bigint;
}

/** Linking a file or changing its mode does no harm to a read. */
const contentOf = (stamp: string): string => stamp.slice(0, stamp.lastIndexOf("-"));

const changed = (path: string): RowlessError =>
  new RowlessError("bad-table", `${printable(path)} changed while it was being read`);

const failure = (path: string, error: unknown): RowlessError =>
  error instanceof RowlessError ? error : ioError(path, error);

const MAX_AT_ONCE = 2 ** 30;

async function readRange(path: string, stamp: string, start: number, size: number): Promise<ArrayBuffer> {
  const bytes = Buffer.allocUnsafeSlow(size);
  const handle = await open(path);
  try {
    let at = 0;
    for (let got = -1; at < size && got !== 0; at += got)
      got = (await handle.read(bytes, at, Math.min(size - at, MAX_AT_ONCE), start + at)).bytesRead;
    if (contentOf(stampFrom(await handle.stat({ bigint: true }))) !== contentOf(stamp)) throw changed(path);
    if (at < size) throw new Error("it ends early");
    return bytes.buffer;
  } finally {
    await handle.close();
  }
}

function rangeOf(path: string, stamp: string, start: number, size: number): ByteSource {
  const within = (at: number): number => (at < 0 ? Math.max(0, size + at) : Math.min(at, size));
  return {
    size,
    slice: (from = 0, to = size) => rangeOf(path, stamp, start + within(from), Math.max(0, within(to) - within(from))),
    arrayBuffer: () => readRange(path, stamp, start, size).catch((error) => Promise.reject(failure(path, error))),
  };
}

export async function diskFile(path: string): Promise<DiskFile> {
  const stats = await stat(path, { bigint: true }).catch((error) => Promise.reject(ioError(path, error)));
  const stamp = stampFrom(stats);
  return { ...rangeOf(path, stamp, 0, Number(stats.size)), path, stamp, modifiedMs: stats.mtimeMs };
}

const HASH_CHUNK_BYTES = 2 ** 20;

/** A hash of only the footer would miss a rewrite that put the same rows in another order. */
function hashOf({ path, stamp, size }: DiskFile): string {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "r");
    const hash = createHash("sha256");
    const chunk = Buffer.allocUnsafe(Math.min(size, HASH_CHUNK_BYTES));
    for (let got = readSync(descriptor, chunk); got > 0; got = readSync(descriptor, chunk))
      hash.update(chunk.subarray(0, got));
    if (stampFrom(fstatSync(descriptor, { bigint: true })) !== stamp) throw changed(path);
    return hash.digest("hex").slice(0, 32);
  } catch (error) {
    throw failure(path, error);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

const LARGE_FILE_BYTES = 4 * 2 ** 20;

/**
 * A file is known by its bytes, so a copy has the same version. They are hashed when the version is first asked for.
 * A large file also has a stamp, which spares the hash, and answers to its size and modification time, which is all
 * that the first release's masks and indexes recorded of it.
 */
export function identityOf(file: DiskFile, name: string): FragmentIdentity {
  let version: string | undefined;
  return {
    name,
    get version(): string {
      version ??= `${file.size}-${hashOf(file)}`;
      return version;
    },
    ...(file.size > LARGE_FILE_BYTES && { stamp: file.stamp, aliases: [`${file.size}-${file.modifiedMs}`] }),
  };
}
