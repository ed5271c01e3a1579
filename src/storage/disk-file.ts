/** A file as it was when it was listed. It holds no handle between reads, and unlike a `Blob` it may pass 4 GB. */
import { createHash } from "node:crypto";
import { type BigIntStats, readFileSync, statSync } from "node:fs";
import { open, stat } from "node:fs/promises";
import { RowlessError } from "../errors.ts";
import { printable } from "../source.ts";
import { ioError } from "../text.ts";
import type { ByteSource } from "./file-format.ts";

export interface DiskFile extends ByteSource {
  readonly path: string;
  /** Differs if anything at all was done to the file. */
  readonly stamp: string;
}

const stampOf = ({ ino, size, mtimeNs, ctimeNs }: BigIntStats): string => `${ino}-${size}-${mtimeNs}-${ctimeNs}`;

/** Linking a file or changing its mode does no harm to a read. */
const contentOf = (stamp: string): string => stamp.slice(0, stamp.lastIndexOf("-"));

function checkUnchanged(path: string, stamp: string, now: BigIntStats): void {
  if (contentOf(stampOf(now)) !== contentOf(stamp))
    throw new RowlessError("bad-table", `${printable(path)} changed while it was being read`);
}

const failure = (path: string, error: unknown): RowlessError =>
  error instanceof RowlessError ? error : ioError(path, error);

const MOST_AT_ONCE = 2 ** 30;

async function readRange(path: string, stamp: string, start: number, size: number): Promise<ArrayBuffer> {
  const bytes = Buffer.allocUnsafeSlow(size);
  const handle = await open(path);
  try {
    let at = 0;
    for (let got = -1; at < size && got !== 0; at += got)
      got = (await handle.read(bytes, at, Math.min(size - at, MOST_AT_ONCE), start + at)).bytesRead;
    checkUnchanged(path, stamp, await handle.stat({ bigint: true }));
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
  const stamp = stampOf(stats);
  return { ...rangeOf(path, stamp, 0, Number(stats.size)), path, stamp };
}

const MOST_HASHED = 4 * 2 ** 20;

/**
 * Changes whenever the rows could have. A small file is known by its bytes, so a copy has the same version. A large one
 * is known by its size and time: a hash of only its footer would miss a rewrite that put the same rows in another order.
 */
export function versionOf({ path, stamp, size }: DiskFile): string {
  try {
    const hash = size <= MOST_HASHED && createHash("sha256").update(readFileSync(path)).digest("hex").slice(0, 32);
    const stats = statSync(path, { bigint: true });
    checkUnchanged(path, stamp, stats);
    return `${size}-${hash || stats.mtimeMs}`;
  } catch (error) {
    throw failure(path, error);
  }
}
