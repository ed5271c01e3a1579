/**
 * A local file as it was when it was opened. It holds nothing that must be closed, and unlike a `Blob` it may pass 4 GB.
 */

import { createHash } from "node:crypto";
import { type BigIntStats, closeSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import { type ByteSource, byteRange } from "../../common/byte-source.ts";
import { ioError } from "../../common/files.ts";
import { THIS_THREAD } from "../../common/threads/protocol.ts";
import type { FragmentIdentity } from "../../mask/identity.ts";
import {
  asIoError,
  readInto,
  readIntoSync,
  SMALL_BYTES,
  stampFrom,
  type Version,
  withoutChangeTime,
} from "./local-reads.ts";
import { changed, type StoredFile } from "./store.ts";

async function readRange(version: Version, start: number, size: number): Promise<ArrayBuffer> {
  const bytes = Buffer.allocUnsafeSlow(size);
  // A worker has no event loop to keep responsive, and saves four hand-overs to Node's I/O threads.
  if (size <= SMALL_BYTES || THIS_THREAD.slot > 0) readIntoSync(version, bytes, start);
  else await readInto(version, bytes, start);
  return bytes.buffer;
}

function statFile(path: string): BigIntStats {
  try {
    return statSync(path, { bigint: true });
  } catch (error) {
    throw ioError(path, error);
  }
}

class LocalFile implements StoredFile, Version {
  readonly path: string;
  readonly stamp: string;
  readonly size: number;
  heldAt = Number.NEGATIVE_INFINITY;
  readonly #modifiedMs: bigint;

  constructor(path: string, status: BigIntStats) {
    this.path = path;
    this.stamp = stampFrom(status);
    this.size = Number(status.size);
    this.#modifiedMs = status.mtimeMs;
  }

  slice(start?: number, end?: number): ByteSource {
    return byteRange((from, length) => readRange(this, from, length), 0, this.size).slice(start, end);
  }

  arrayBuffer(): Promise<ArrayBuffer> {
    return readRange(this, 0, this.size);
  }

  readInto(target: NodeJS.ArrayBufferView, position: number): Promise<void> {
    return readInto(this, target, position);
  }

  readSync(target: NodeJS.ArrayBufferView, position: number): void {
    readIntoSync(this, target, position);
  }

  identity(name: string): FragmentIdentity {
    return localFileIdentity(this, name, this.#modifiedMs);
  }
}

/** With `expected`, the file must be the one that had that stamp. */
export async function openLocalFile(path: string, expected?: string): Promise<StoredFile> {
  const file = new LocalFile(path, statFile(path));
  if (expected !== undefined && withoutChangeTime(expected) !== withoutChangeTime(file.stamp)) throw changed(path);
  return file;
}

const HASH_CHUNK_BYTES = 2 ** 20;

/** A hash of only the footer would miss a rewrite that put the same rows in another order. */
function hashFile({ path, stamp, size }: StoredFile): string {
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
    throw asIoError(path, error);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

const LARGE_FILE_BYTES = 4 * 2 ** 20;

/**
 * A file's version is a hash of its bytes, computed on first use, so a copy has the same version. A large file also has
 * a stamp, which avoids the hash, and an alias of its size and modification time, by which the first release's masks
 * and indexes identify it.
 */
function localFileIdentity(file: StoredFile, name: string, modifiedMs: bigint): FragmentIdentity {
  let version: string | undefined;
  return {
    name,
    get version(): string {
      version ??= `${file.size}-${hashFile(file)}`;
      return version;
    },
    ...(file.size > LARGE_FILE_BYTES && { stamp: file.stamp, aliases: [`${file.size}-${modifiedMs}`] }),
  };
}
