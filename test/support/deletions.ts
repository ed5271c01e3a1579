/** Deletion vectors, as PROTOCOL.md lays them out. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { crc32 } from "node:zlib";
import roaring from "roaring";
import { addsAt, commit, commitCount } from "./delta.ts";

export function payloadOf(offsets: number[]): Buffer {
  const header = Buffer.alloc(16);
  header.writeUInt32LE(1681511377);
  header.writeBigUInt64LE(1n, 4);
  return Buffer.concat([header, new roaring.RoaringBitmap32(offsets).serialize(true)]);
}

/** Deletes rows of the file that was added at `version`. */
export function deleteRows(table: string, version: number, offsets: number[]) {
  const [[add], payload, path] = [addsAt(table, version), payloadOf(offsets), join(table, "dv.bin")];
  const word = (value: number) => Buffer.from(Uint32Array.of(value).buffer).reverse();
  writeFileSync(path, Buffer.concat([Buffer.of(1), word(payload.length), payload, word(crc32(payload))]));
  const sizes = { sizeInBytes: payload.length, cardinality: offsets.length };
  const deletionVector = { storageType: "p", pathOrInlineDv: pathToFileURL(path).href, offset: 1, ...sizes };
  const protocol = {
    minReaderVersion: 3,
    minWriterVersion: 7,
    readerFeatures: ["deletionVectors"],
    writerFeatures: ["deletionVectors"],
  };
  commit(table, commitCount(table), { protocol }, { add: { ...add, deletionVector } }, { remove: { path: add.path } });
  return { path, add, deletionVector };
}
