/** The facts of a dataset's manifest that `@lancedb/lancedb` does not give. */

import { createHash } from "node:crypto";
import { join, resolve } from "node:path";
import protobuf from "protobufjs";
import { bytesOf } from "../../../common/byte-source.ts";
import { exists, openFile, storeOf } from "../../stores/index.ts";
import { withLanceErrors } from "./dataset.ts";

const MANIFEST = protobuf
  .parse(`syntax = "proto3";
    message DataFile { string path = 1; }
    message DataFragment { uint64 id = 1; repeated DataFile files = 2; uint64 physical_rows = 4; }
    message BasePath { string path = 4; }
    message Manifest {
      repeated DataFragment fragments = 2; uint32 reader_feature_flags = 9; repeated BasePath base_paths = 18;
    }`)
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
  /** The other folders that hold its files, such as the source of a shallow clone. */
  readonly bases: readonly string[];
}

const STABLE_ROW_IDS = 2;
/** The position of the manifest's length and bytes, two version numbers, and a magic. */
const TAIL = 16;
/** Newer datasets count the names of their manifests down from here. */
const LAST_NAME = 2n ** 64n - 1n;

export async function readManifest(location: string, version: number): Promise<Manifest> {
  const pathOf = (number: bigint): string => join(location, "_versions", `${number}.manifest`);
  const countedUp = pathOf(BigInt(version));
  const path = (await exists(countedUp)) ? countedUp : pathOf(LAST_NAME - BigInt(version));
  const bytes = await bytesOf(await openFile(path), 0);
  const start = Number(bytes.readBigUInt64LE(bytes.length - TAIL)) + 4;
  const message = bytes.subarray(start, start + bytes.readUInt32LE(start - 4));
  const manifest = MANIFEST.toObject(MANIFEST.decode(message), { longs: Number, defaults: true });
  return {
    hash: createHash("sha256").update(message).digest("hex"),
    fragments: new Map(manifest.fragments.map((fragment: ManifestFragment) => [fragment.id, fragment])),
    hasStableRowIds: (manifest.readerFeatureFlags & STABLE_ROW_IDS) !== 0,
    bases: manifest.basePaths.map(({ path }: { path: string }) => path),
  };
}

/** Where the newest manifest says that the dataset has files, other than in its own `data` folder. */
export async function outsideLocations(location: string): Promise<string[]> {
  let newest = -1;
  for (const { name } of await storeOf(location).list(join(location, "_versions"))) {
    if (!/^\d+\.manifest$/.test(name)) continue;
    const number = BigInt(name.split(".")[0]);
    newest = Math.max(newest, Number(number > LAST_NAME / 2n ? LAST_NAME - number : number));
  }
  if (newest === -1) return [];
  const { bases, fragments } = await withLanceErrors(location, () => readManifest(location, newest));
  const paths = [...fragments.values()].flatMap(({ files }) => files.map(({ path }) => path));
  return [...bases, ...paths.filter((path) => /[/\\]/.test(path)).map((path) => resolve(location, "data", path))];
}
