/**
 * A local file as it was when it was opened. It holds nothing that must be closed, and unlike a `Blob` it may pass 4 GB.
 */

import { createHash } from "node:crypto";
import { type BigIntStats, closeSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import type { ByteSource } from "../../common/byte-source.ts";
import { RowlessError } from "../../common/errors.ts";
import { ioError } from "../../common/files.ts";
import { printable } from "../../common/source.ts";
import { THIS_THREAD } from "../../common/threads/protocol.ts";
import type { FragmentIdentity } from "../../mask/identity.ts";
import type { StoredFile } from "./store.ts";

/**
 * Differs if anything at all was done to the file. A program can set the modification time, but not the change time.
 */
export const stampFrom = ({ ino, size, mtimeNs, ctimeNs }: BigIntStats): string =>
  `${ino}-${size}-${mtimeNs}-${ctimeNs}`;

/** A stamp without its change time. Linking a file or changing its mode does no harm to a read. */
const withoutChangeTime = (stamp: string): string => stamp.slice(0, stamp.lastIndexOf("-"));

const changed = (path: string): RowlessError =>
  new RowlessError("bad-table", `${printable(path)} changed while it was being read`);

const asIoError = (path: string, error: unknown): RowlessError =>
  error instanceof RowlessError ? error : ioError(path, error);

const MAX_AT_ONCE = 2 ** 30;

async function readInto(path: string, stamp: string, target: NodeJS.ArrayBufferView, start: number): Promise<void> {
  const size = target.byteLength;
  let handle: FileHandle | undefined;
  try {
    handle = await open(path);
    let at = 0;
    while (at < size) {
      const { bytesRead } = await handle.read(target, at, Math.min(size - at, MAX_AT_ONCE), start + at);
      if (bytesRead === 0) break;
      at += bytesRead;
    }
    if (withoutChangeTime(stampFrom(await handle.stat({ bigint: true }))) !== withoutChangeTime(stamp))
      throw changed(path);
    if (at < size) throw new Error("it ends early");
  } catch (error) {
    throw asIoError(path, error);
  } finally {
    await handle?.close();
  }
}

/** The descriptors that this thread has read from since its event loop last turned, by stamp and path. */
const descriptors = new Map<string, number>();
const MAX_DESCRIPTORS = 8;

function closeDescriptors(): void {
  for (const descriptor of descriptors.values()) closeSync(descriptor);
  descriptors.clear();
}

function descriptorOf(path: string, stamp: string): number {
  const known = descriptors.get(stamp + path);
  if (known !== undefined) return known;
  if (descriptors.size === 0) setImmediate(closeDescriptors);
  if (descriptors.size === MAX_DESCRIPTORS) closeDescriptors();
  const descriptor = openSync(path, "r");
  descriptors.set(stamp + path, descriptor);
  return descriptor;
}

function readIntoSync(path: string, stamp: string, target: NodeJS.ArrayBufferView, start: number): void {
  try {
    const descriptor = descriptorOf(path, stamp);
    const size = target.byteLength;
    let at = 0;
    for (let bytesRead = -1; at < size && bytesRead !== 0; at += bytesRead)
      bytesRead = readSync(descriptor, target, at, Math.min(size - at, MAX_AT_ONCE), start + at);
    if (withoutChangeTime(stampFrom(fstatSync(descriptor, { bigint: true }))) !== withoutChangeTime(stamp))
      throw changed(path);
    if (at < size) throw new Error("it ends early");
  } catch (error) {
    closeDescriptors();
    throw asIoError(path, error);
  }
}

function localByteRange(path: string, stamp: string, start: number, size: number): ByteSource {
  const within = (at: number): number => (at < 0 ? Math.max(0, size + at) : Math.min(at, size));
  return {
    size,
    slice: (from = 0, to = size) =>
      localByteRange(path, stamp, start + within(from), Math.max(0, within(to) - within(from))),
    async arrayBuffer(): Promise<ArrayBuffer> {
      const bytes = Buffer.allocUnsafeSlow(size);
      // A worker has no event loop to keep responsive, and saves four hand-overs to Node's I/O threads.
      if (THIS_THREAD.slot > 0) readIntoSync(path, stamp, bytes, start);
      else await readInto(path, stamp, bytes, start);
      return bytes.buffer;
    },
  };
}

function statFile(path: string): BigIntStats {
  try {
    return statSync(path, { bigint: true });
  } catch (error) {
    throw ioError(path, error);
  }
}

/** With `expected`, the file must be the one that had that stamp. */
export async function openLocalFile(path: string, expected?: string): Promise<StoredFile> {
  const status = statFile(path);
  const stamp = stampFrom(status);
  if (expected !== undefined && withoutChangeTime(expected) !== withoutChangeTime(stamp)) throw changed(path);
  const file: StoredFile = {
    ...localByteRange(path, stamp, 0, Number(status.size)),
    path,
    stamp,
    readInto: (target, position) => readInto(path, stamp, target, position),
    readSync: (target, position) => readIntoSync(path, stamp, target, position),
    identity: (name) => localFileIdentity(file, name, status.mtimeMs),
  };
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
