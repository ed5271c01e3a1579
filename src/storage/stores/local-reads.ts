/** Reading bytes of a local file. A read fails if the file is no longer the one that was opened. */

import { type BigIntStats, closeSync, fstatSync, openSync, readSync, type Stats } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { RowlessError } from "../../common/errors.ts";
import { ioError } from "../../common/files.ts";
import { copyInto } from "../../common/memory/scratch.ts";
import { changed, type StoredFile } from "./store.ts";

/**
 * Differs if anything at all was done to the file. A program can set the modification time, but not the change time.
 */
export const stampFrom = ({ ino, size, mtimeNs, ctimeNs }: BigIntStats): string =>
  `${ino}-${size}-${mtimeNs}-${ctimeNs}`;

/** A stamp without its change time. Linking a file or changing its mode does no harm to a read. */
export const withoutChangeTime = (stamp: string): string => stamp.slice(0, stamp.lastIndexOf("-"));

export const asIoError = (path: string, error: unknown): RowlessError =>
  error instanceof RowlessError ? error : ioError(path, error);

/** One state of a file. */
export interface Version extends Pick<StoredFile, "path" | "stamp" | "size"> {
  /** Where its bytes were put among the small files, counted from the first that this thread read. */
  heldAt: number;
}

const MAX_AT_ONCE = 2 ** 30;

export async function readInto({ path, stamp }: Version, target: NodeJS.ArrayBufferView, start: number): Promise<void> {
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

/** Reading this much takes less time than handing the read to Node's I/O threads does. */
export const SMALL_BYTES = 2 ** 18;

interface Opened {
  readonly descriptor: number;
  readonly status: Stats;
}

/** The large files that this thread has read from since its event loop last turned. */
const openedFiles = new Map<Version, Opened>();
const MAX_DESCRIPTORS = 8;
let willClose = false;

function closeFiles(): void {
  for (const { descriptor } of openedFiles.values()) closeSync(descriptor);
  openedFiles.clear();
}

/**
 * A small file is read whole, once for its footer and all its columns. The last of them lie in this ring, since a buffer
 * for each would cost more than reading it does.
 */
let smallFiles: Uint8Array | undefined;
const RING_BYTES = 6 * 2 ** 20;
let ringEnd = 0;

function fill(descriptor: number, target: NodeJS.ArrayBufferView, start: number): boolean {
  const size = target.byteLength;
  let at = 0;
  for (let bytesRead = -1; at < size && bytesRead !== 0; at += bytesRead)
    bytesRead = readSync(descriptor, target, at, Math.min(size - at, MAX_AT_ONCE), start + at);
  return at === size;
}

function checkUnchanged({ path, stamp }: Version, descriptor: number): void {
  if (withoutChangeTime(stampFrom(fstatSync(descriptor, { bigint: true }))) !== withoutChangeTime(stamp))
    throw changed(path);
}

/** Gives where the file is in the ring. */
function holdSmallFile(version: Version, ring: Uint8Array): number {
  if (version.heldAt >= ringEnd - RING_BYTES) return version.heldAt % RING_BYTES;
  const { path, size } = version;
  const room = RING_BYTES - (ringEnd % RING_BYTES);
  const start = size > room ? ringEnd + room : ringEnd;
  const at = start % RING_BYTES;
  ringEnd = start + size;
  const descriptor = openSync(path, "r");
  try {
    const isWhole = fill(descriptor, ring.subarray(at, at + size), 0);
    checkUnchanged(version, descriptor);
    if (!isWhole) throw new Error("it ends early");
  } finally {
    closeSync(descriptor);
  }
  version.heldAt = start;
  return at;
}

function openedFile(version: Version): Opened {
  const known = openedFiles.get(version);
  if (known) return known;
  if (!willClose) {
    willClose = true;
    setImmediate(() => {
      willClose = false;
      closeFiles();
    });
  }
  if (openedFiles.size === MAX_DESCRIPTORS) closeFiles();
  const descriptor = openSync(version.path, "r");
  const opened = { descriptor, status: fstatSync(descriptor) };
  openedFiles.set(version, opened);
  checkUnchanged(version, descriptor);
  return opened;
}

export function readIntoSync(version: Version, target: NodeJS.ArrayBufferView, start: number): void {
  try {
    if (start + target.byteLength > version.size) throw new Error("it ends early");
    if (version.size <= SMALL_BYTES) {
      smallFiles ??= new Uint8Array(RING_BYTES);
      const at = holdSmallFile(version, smallFiles) + start;
      copyInto(target, smallFiles.subarray(at, at + target.byteLength));
      return;
    }
    const opened = openedFile(version);
    const isWhole = fill(opened.descriptor, target, start);
    // A status in BigInts is exact to the nanosecond, but takes longer than reading a page does.
    const { size, mtimeMs } = fstatSync(opened.descriptor);
    if (size !== opened.status.size || mtimeMs !== opened.status.mtimeMs) throw changed(version.path);
    if (!isWhole) throw new Error("it ends early");
  } catch (error) {
    closeFiles();
    throw asIoError(version.path, error);
  }
}
