/** The one fact of a dataset's manifest that `@lancedb/lancedb` does not give. */
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import protobuf from "protobufjs";

const MANIFEST = protobuf
  .parse('syntax = "proto3"; message Manifest { uint32 reader_feature_flags = 9; }')
  .root.lookupType("Manifest");

const STABLE_ROW_IDS = 2;
/** The position of the manifest's length and bytes, two version numbers, and a magic. */
const TAIL = 16;

/** Stable ids equal addresses until a second fragment is written, so the rows cannot tell. */
export async function hasStableRowIds(location: string, version: number): Promise<boolean> {
  // Newer datasets count their names down.
  const [up, down] = [version, 2n ** 64n - 1n - BigInt(version)].map((n) =>
    join(location, "_versions", `${n}.manifest`),
  );
  const bytes = await readFile(existsSync(up) ? up : down);
  const start = Number(bytes.readBigUInt64LE(bytes.length - TAIL)) + 4;
  const manifest = MANIFEST.toObject(MANIFEST.decode(bytes.subarray(start, start + bytes.readUInt32LE(start - 4))));
  return (manifest.readerFeatureFlags & STABLE_ROW_IDS) !== 0;
}
