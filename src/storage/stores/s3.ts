/** S3, and the stores that speak its protocol. A folder is a prefix that some key has. */
import { RowlessError } from "../../common/errors.ts";
import { checkLimit } from "../../common/limits.ts";
import { printable } from "../../common/source.ts";
import type { ByteSource } from "../file-format.ts";
import { isMissing, request, statusOf } from "./s3-client.ts";
import { deleteObject, putIfAbsent, upload } from "./s3-write.ts";
import type { Entry, Listed, Store, StoredFile } from "./store.ts";

const stampOf = (etag: string | undefined, size: number): string => `${size}-${etag?.replaceAll('"', "")}`;

const prefixOf = (key: string): string => (key === "" || key.endsWith("/") ? key : `${key}/`);

const orUndefined = (error: unknown): undefined | Promise<never> =>
  isMissing(error) ? undefined : Promise.reject(error);

const head = (path: string): Promise<{ ContentLength?: number; ETag?: string; LastModified?: Date }> =>
  request(path, "read", (s3, object) => s3.headObject(object));

async function stat(path: string): Promise<Entry | undefined> {
  const isBucket = !/^s3:\/\/[^/]+\/./.test(path);
  const file = isBucket ? undefined : await head(path).catch(orUndefined);
  if (file) {
    const { ContentLength: size = 0, ETag, LastModified } = file;
    return { isFolder: false, size, modifiedMs: Number(LastModified), stamp: stampOf(ETag, size), id: path };
  }
  const { Contents } = await request(path, "read", (s3, { Bucket, Key }) =>
    s3.listObjectsV2({ Bucket, Prefix: prefixOf(Key), MaxKeys: 1 }),
  );
  return Contents?.length ? { isFolder: true, size: 0, modifiedMs: 0, stamp: undefined, id: path } : undefined;
}

async function readRange(path: string, IfMatch: string | undefined, start: number, size: number): Promise<Uint8Array> {
  if (size === 0) return new Uint8Array(0);
  const changed = (): RowlessError =>
    new RowlessError("bad-table", `${printable(path)} changed while it was being read`);
  const Range = `bytes=${start}-${start + size - 1}`;
  const bytes = await request(path, "read", async (s3, object) =>
    (await s3.getObject({ ...object, Range, IfMatch })).Body?.transformToByteArray(),
  ).catch((error: unknown) => Promise.reject(statusOf(error) === 412 ? changed() : error));
  if (bytes?.length !== size) throw changed();
  return bytes;
}

function rangeOf(path: string, etag: string | undefined, start: number, size: number): ByteSource {
  const within = (at: number): number => (at < 0 ? Math.max(0, size + at) : Math.min(at, size));
  return {
    size,
    slice: (from = 0, to = size) => rangeOf(path, etag, start + within(from), Math.max(0, within(to) - within(from))),
    arrayBuffer: async () => new Uint8Array(await readRange(path, etag, start, size)).buffer,
  };
}

async function open(path: string): Promise<StoredFile> {
  const { ContentLength: size = 0, ETag } = await head(path);
  const stamp = stampOf(ETag, size);
  return {
    ...rangeOf(path, ETag, 0, size),
    path,
    stamp,
    async readInto({ buffer, byteOffset, byteLength }, position) {
      new Uint8Array(buffer, byteOffset, byteLength).set(await readRange(path, ETag, position, byteLength));
    },
    identity: (name) => ({ name, version: stamp }),
  };
}

const STREAM_BYTES = 2 ** 23;

async function* stream(path: string, length = Infinity): AsyncIterable<Uint8Array> {
  const { ContentLength = 0, ETag } = await head(path);
  const end = Math.min(length, ContentLength);
  for (let at = 0; at < end; at += STREAM_BYTES)
    yield await readRange(path, ETag, at, Math.min(STREAM_BYTES, end - at));
}

async function list(folder: string, first = ""): Promise<Listed[]> {
  const found: Listed[] = [];
  let ContinuationToken: string | undefined;
  do {
    ContinuationToken = await request(folder, "read", async (s3, { Bucket, Key }) => {
      const Prefix = prefixOf(Key);
      const StartAfter = first === "" ? undefined : Prefix + first.slice(0, -1);
      const page = await s3.listObjectsV2({ Bucket, Prefix, Delimiter: "/", StartAfter, ContinuationToken });
      const add = (key = "", isFolder: boolean): void => {
        const name = key.slice(Prefix.length, isFolder ? -1 : undefined);
        if (name !== "" && name >= first) found.push({ name, isFolder, isLink: false });
      };
      for (const object of page.Contents ?? []) add(object.Key, false);
      for (const inner of page.CommonPrefixes ?? []) add(inner.Prefix, true);
      return page.NextContinuationToken;
    });
  } while (ContinuationToken !== undefined);
  return found;
}

const nothing = async (): Promise<void> => {};

export const s3Store: Store = {
  stat,
  open,
  stream,
  list,
  get: (path, limit) =>
    request(path, "read", async (s3, object) => {
      const { Body, ContentLength = 0, ETag } = await s3.getObject(object);
      checkLimit(limit, ContentLength);
      return Body && { bytes: await Body.transformToByteArray(), stamp: stampOf(ETag, ContentLength) };
    }).catch(orUndefined),
  async put(path, parts) {
    const file = upload(path);
    for (const part of parts) await file.append([part]);
    await file.finish([]);
  },
  putIfAbsent,
  upload,
  delete: deleteObject,
  resolve: async (path) => path,
  makeFolder: nothing,
  pruneFolder: nothing,
  sync: nothing,
};
