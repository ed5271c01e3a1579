/** The file format of an IVF index: its header, its arrays, and a digest of both. */

import { createHash } from "node:crypto";
import { dirname } from "node:path";
import { openFile, storeOf } from "../../../storage/stores/index.ts";
import { sketchBytes } from "../block.ts";
import { encodeHeader, type IndexHeader, readHeader } from "./header.ts";
import type { Lists } from "./lists.ts";
import { VectorStore } from "./store.ts";

export interface Index {
  readonly header: IndexHeader;
  readonly lists: Lists;
}

const DIGEST = "sha1";
const DIGEST_BYTES = 20;

const storedArrays = ({ starts, ordinals, centroids, vectors }: Lists): (Uint32Array | Float32Array)[] => [
  starts,
  ordinals,
  ...centroids.blocks.concat(vectors.blocks).map((block) => block.values),
];

export const indexedRowCount = ({ files }: Pick<IndexHeader, "files">): number =>
  files.reduce((sum, { rows }) => sum + rows, 0);

/** What an index holds in memory: vectors, sketches, and each row's ordinal and position. */
export const indexMemoryBytes = (rows: number, dimension: number): number =>
  rows * (4 * dimension + sketchBytes(dimension) + 8);

function* encodeIndex({ header, lists }: Index): Generator<Uint8Array> {
  const hash = createHash(DIGEST);
  for (const array of [encodeHeader(header), ...storedArrays(lists)]) {
    hash.update(array);
    yield new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
  }
  yield hash.digest();
}

/** Saves an index atomically. */
export async function saveIndex(path: string, index: Index): Promise<void> {
  const store = storeOf(path);
  await store.makeFolder(dirname(path));
  await store.put(path, encodeIndex(index));
}

function holdsEachRowOnce({ starts, ordinals }: Lists): boolean {
  const seen = new Uint8Array(ordinals.length);
  for (const ordinal of ordinals) seen[ordinal] = 1;
  const ascends = starts.every((start, i) => (i === 0 ? start === 0 : start >= starts[i - 1]));
  return ascends && starts.at(-1) === ordinals.length && !seen.includes(0);
}

/**
 * A damaged file may throw any error. `reserve` is called with the bytes of memory needed, and may throw to refuse
 * them.
 */
export async function loadIndex(path: string, reserve: (bytes: number) => void): Promise<Index> {
  const file = await openFile(path);
  const { header, bytes } = await readHeader(file);
  const { dimension, metric } = header;
  const rows = indexedRowCount(header);
  const body = 4 * (header.lists + 2 + rows + (header.lists + rows) * dimension);
  if (file.size !== bytes.length + body + DIGEST_BYTES) throw new RangeError("its size is not what its header says");
  reserve(indexMemoryBytes(rows, dimension));
  const lists = {
    metric,
    starts: new Uint32Array(header.lists + 2),
    ordinals: new Uint32Array(rows),
    centroids: new VectorStore(header.lists, dimension),
    vectors: new VectorStore(rows, dimension),
  };
  const hash = createHash(DIGEST).update(bytes);
  let position = bytes.length;
  for (const array of storedArrays(lists)) {
    await file.readInto(array, position);
    hash.update(array);
    position += array.byteLength;
  }
  const digest = Buffer.alloc(DIGEST_BYTES);
  await file.readInto(digest, position);
  if (!digest.equals(hash.digest())) throw new RangeError("its checksum is wrong");
  if (!holdsEachRowOnce(lists)) throw new RangeError("its lists do not hold each row once");
  lists.vectors.sketch();
  return { header, lists };
}
