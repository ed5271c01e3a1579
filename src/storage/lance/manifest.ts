/** The facts of a dataset's manifest that `@lancedb/lancedb` does not give. */

import { createHash } from "node:crypto";
import { join } from "node:path";
import protobuf from "protobufjs";
import { bytesOf } from "../file-format.ts";
import { exists, openFile } from "../stores/index.ts";

const MANIFEST = protobuf
  .parse(`syntax = "proto3";
    message DataFile { string path = 1; }
    message DataFragment { uint64 id = 1; repeated DataFile files = 2; uint64 physical_rows = 4; }
    message Manifest { repeated DataFragment fragments = 2; uint32 reader_feature_flags = 9; }`)
  .root.lookupType("Manifest");

export interface ManifestFragment {
  readonly id: number;
  /** Each holds some columns of the same rows. Lance gives a file a random name, and never changes it. */
  readonly files: readonly { readonly path: string }[];
  /** Deleted rows are counted. */
  readonly physicalRows: number;
}

export interface Manifest {
  /** Tells this version from every other, even from one of the same number in a dataset that was made anew. */
  readonly hash: string;
  /** By id. */
  readonly fragments: ReadonlyMap<number, ManifestFragment>;
  /** Stable ids equal addresses until a second fragment is written, so the rows cannot tell. */
  readonly hasStableRowIds: boolean;
}

const STABLE_ROW_IDS = 2;
/** The position of the manifest's length and bytes, two version numbers, and a magic. */
const TAIL = 16;

export async function readManifest(location: string, version: number): Promise<Manifest> {
  const pathOf = (number: bigint): string => join(location, "_versions", `${number}.manifest`);
  const countedUp = pathOf(BigInt(version));
  // Newer datasets count their names down.
  const path = (await exists(countedUp)) ? countedUp : pathOf(2n ** 64n - 1n - BigInt(version));
  const bytes = await bytesOf(await openFile(path), 0);
  const start = Number(bytes.readBigUInt64LE(bytes.length - TAIL)) + 4;
  const message = bytes.subarray(start, start + bytes.readUInt32LE(start - 4));
  const manifest = MANIFEST.toObject(MANIFEST.decode(message), { longs: Number, defaults: true });
  return {
    hash: createHash("sha256").update(message).digest("hex"),
    fragments: new Map(manifest.fragments.map((fragment: ManifestFragment) => [fragment.id, fragment])),
    hasStableRowIds: (manifest.readerFeatureFlags & STABLE_ROW_IDS) !== 0,
  };
}
