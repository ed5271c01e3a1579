/** Writing to S3: uploads in parts, and the conditional PUT on which commits rest. */

import { randomUUID } from "node:crypto";
import { dirname } from "node:path";
import { setTimeout } from "node:timers/promises";
import { RowlessError } from "../../common/errors.ts";
import { printable } from "../../common/source.ts";
import { isMissing, objectAt, request, statusOf } from "./s3-client.ts";
import type { Upload } from "./store.ts";
import { UnconfirmedWrite } from "./store.ts";

export async function deleteObject(path: string): Promise<void> {
  await request(path, "write", (s3, object) => s3.deleteObject(object));
}

/** S3 takes no part under 5 MB but the last, and 10,000 parts. */
const PART_BYTES = 2 ** 24;

export function upload(path: string): Upload {
  let waiting: Uint8Array[] = [];
  let UploadId: string | undefined;
  let mayExist = false;
  const Parts: { PartNumber: number; ETag?: string }[] = [];

  async function sendPart(): Promise<void> {
    const Body = Buffer.concat(waiting);
    const PartNumber = Parts.length + 1;
    waiting = [];
    UploadId ??= (await request(path, "write", (s3, object) => s3.createMultipartUpload(object))).UploadId;
    const { ETag } = await request(path, "write", (s3, object) =>
      s3.uploadPart({ ...object, UploadId, PartNumber, Body }),
    );
    Parts.push({ PartNumber, ETag });
  }

  async function append(parts: readonly Uint8Array[]): Promise<void> {
    for (const part of parts) waiting.push(new Uint8Array(part));
    if (waiting.reduce((sum, { length }) => sum + length, 0) >= PART_BYTES) await sendPart();
  }

  return {
    append,
    async finish(parts) {
      await append(parts);
      if (UploadId !== undefined && waiting.length > 0) await sendPart();
      mayExist = true;
      await request<unknown>(path, "write", (s3, object) =>
        UploadId === undefined
          ? s3.putObject({ ...object, Body: Buffer.concat(waiting.splice(0)) })
          : s3.completeMultipartUpload({ ...object, UploadId, MultipartUpload: { Parts } }),
      );
    },
    async discard() {
      await Promise.allSettled([
        UploadId && request(path, "write", (s3, object) => s3.abortMultipartUpload({ ...object, UploadId })),
        mayExist && deleteObject(path),
      ]);
    },
  };
}

const PRECONDITION_FAILED = 412;
const CONFLICT = 409;
const MAX_TRIES = 8;

const putOnce = (path: string, Body: Uint8Array): Promise<unknown> =>
  request(path, "write", (s3, object) => s3.putObject({ ...object, Body, IfNoneMatch: "*" }));

/** A server that ignores the condition would let two writers each take one version, and lose the first one's rows. */
async function checkHonoursConditions(beside: string): Promise<void> {
  const probe = `${dirname(beside)}/.rowless-probe-${randomUUID()}`;
  const isRefused = (): Promise<boolean> =>
    putOnce(probe, new Uint8Array(1)).then(
      () => false,
      (error: unknown) =>
        statusOf(error) === PRECONDITION_FAILED ? true : statusOf(error) === CONFLICT ? false : Promise.reject(error),
    );
  try {
    for (let tries = 0; tries < MAX_TRIES; tries++) if (await isRefused()) return;
  } finally {
    await Promise.allSettled([deleteObject(probe)]);
  }
  throw new RowlessError(
    "unsupported",
    printable(`cannot write ${beside}: the server ignores If-None-Match, so commits could be lost`),
  );
}

const checkedBuckets = new Set<string>();

/** Undefined if there is no such object. */
async function holds(path: string, bytes: Uint8Array): Promise<boolean | undefined> {
  try {
    const stored = await request(path, "read", async (s3, object) =>
      (await s3.getObject(object)).Body?.transformToByteArray(),
    );
    return stored !== undefined && Buffer.compare(stored, bytes) === 0;
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/**
 * After any failure the object is read back, because the PUT may have landed and lost its answer: the SDK's own retry
 * then fails the condition against these very bytes.
 */
export async function putIfAbsent(path: string, bytes: Uint8Array, beforePut?: () => Promise<void>): Promise<boolean> {
  const { Bucket } = objectAt(path);
  if (!checkedBuckets.has(Bucket)) await checkHonoursConditions(path);
  checkedBuckets.add(Bucket);
  await beforePut?.();
  let mayHaveLanded = false;
  for (let tries = 1; ; tries++) {
    const error: unknown = await putOnce(path, bytes).then(
      () => undefined,
      (failure: unknown) => failure,
    );
    if (error === undefined) return true;
    const status = statusOf(error) ?? 500;
    if (status < 500 && status !== PRECONDITION_FAILED && status !== CONFLICT && !mayHaveLanded) throw error;
    mayHaveLanded = true;
    const isOurs = await holds(path, bytes).catch(() => undefined);
    if (isOurs !== undefined) return isOurs;
    if (tries === MAX_TRIES) throw new UnconfirmedWrite(path, error);
    await setTimeout(25 * 2 ** tries * Math.random());
  }
}
