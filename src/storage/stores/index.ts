/** Which store a path is in. */

import { constants } from "node:os";
import { ioError } from "../../common/files.ts";
import type { Limit } from "../../common/limits.ts";
import { isObjectPath } from "../../common/paths.ts";
import { localStore } from "./local.ts";
import { s3Store } from "./s3.ts";
import type { Entry, Store, StoredFile } from "./store.ts";

/** The store that holds a path. The binder has already refused URIs of other schemes. */
export const storeOf = (path: string): Store => (isObjectPath(path) ? s3Store : localStore);

export const openFile = (path: string): Promise<StoredFile> => storeOf(path).open(path);

export const entryAt = (path: string): Promise<Entry | undefined> => storeOf(path).stat(path);

export const exists = async (path: string): Promise<boolean> => (await entryAt(path)) !== undefined;

export const stampOf = async (path: string): Promise<string | undefined> => (await entryAt(path))?.stamp;

export const notFound = (path: string): Error => ioError(path, { errno: -constants.errno.ENOENT });

/** The bytes of a file that must be there. */
export async function bytesAt(path: string, limit: Limit): Promise<Uint8Array> {
  const contents = await storeOf(path).get(path, limit);
  if (!contents) throw notFound(path);
  return contents.bytes;
}
