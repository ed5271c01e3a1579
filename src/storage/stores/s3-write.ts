/** Writing to S3: uploads in parts, and the conditional PUT on which commits rest. */

import { createHash, randomUUID } from "node:crypto";
import { dirname } from "node:path";
import { RowlessError } from "../../common/errors.ts";
import { printable } from "../../common/source.ts";
import { backOff, httpStatusOf, objectAt, request, undefinedIfMissing, wasRetried } from "./s3-client.ts";
import { download } from "./s3-read.ts";
import type { Upload } from "./store.ts";
import { UnconfirmedWrite } from "./store.ts";

export async function deleteObject(path: string): Promise<void> {
  await request(path, "write", (s3, object) => s3.deleteObject(object));
}

const DIRECTORY_BUCKET = /--xa?-s3$/;

/**
 * A bucket with Object Lock takes no body without a checksum. MD5 is the one that other makers' servers know too. A
 * directory bucket refuses MD5, and needs no checksum.
 */
const withChecksum = (path: string, Body: Uint8Array): { Body: Uint8Array; ContentMD5?: string } =>
  DIRECTORY_BUCKET.test(objectAt(path).Bucket)
    ? { Body }
    : { Body, ContentMD5: createHash("md5").update(Body).digest("base64") };

/** The size of every part but the last. S3 takes 10,000 parts of at least 5 MB, and Cloudflare R2 wants them equal. */
const PART_BYTES = 2 ** 24;

export function upload(path: string): Upload {
  const waiting: Uint8Array[] = [];
  let waitingBytes = 0;
  let UploadId: string | undefined;
  let mayExist = false;
  const Parts: { PartNumber: number; ETag?: string }[] = [];

  function takeWaiting(): Uint8Array {
    waitingBytes = 0;
    return Buffer.concat(waiting.splice(0));
  }

  async function sendPart(): Promise<void> {
    const part = { PartNumber: Parts.length + 1, ...withChecksum(path, takeWaiting()) };
    UploadId ??= (await request(path, "write", (s3, object) => s3.createMultipartUpload(object))).UploadId;
    const { ETag } = await request(path, "write", (s3, object) => s3.uploadPart({ ...object, UploadId, ...part }));
    Parts.push({ PartNumber: part.PartNumber, ETag });
  }

  async function append(chunks: readonly Uint8Array[]): Promise<void> {
    for (const chunk of chunks)
      for (let at = 0; at < chunk.length; ) {
        const piece = new Uint8Array(chunk.subarray(at, at + PART_BYTES - waitingBytes));
        waiting.push(piece);
        waitingBytes += piece.length;
        at += piece.length;
        if (waitingBytes === PART_BYTES) await sendPart();
      }
  }

  async function finish(chunks: readonly Uint8Array[]): Promise<void> {
    await append(chunks);
    if (UploadId !== undefined && waitingBytes > 0) await sendPart();
    mayExist = true;
    await request<unknown>(path, "write", (s3, object) =>
      UploadId === undefined
        ? s3.putObject({ ...object, ...withChecksum(path, takeWaiting()) })
        : s3.completeMultipartUpload({ ...object, UploadId, MultipartUpload: { Parts } }),
    );
    UploadId = undefined;
  }

  /** The parts of an unfinished upload are stored, and billed, until it is aborted. An older object stays as it is. */
  async function abort(): Promise<void> {
    if (UploadId === undefined) return;
    await Promise.allSettled([
      request(path, "write", (s3, object) => s3.abortMultipartUpload({ ...object, UploadId })),
    ]);
  }

  async function abortAndThrow(error: unknown): Promise<never> {
    await abort();
    throw error;
  }

  return {
    append: (chunks) => append(chunks).catch(abortAndThrow),
    finish: (chunks) => finish(chunks).catch(abortAndThrow),
    async discard() {
      await Promise.allSettled([abort(), mayExist && deleteObject(path)]);
    },
  };
}

const CONFLICT = 409;
const MAX_TRIES = 8;

/** S3 answers 412 if the object exists, and some other servers answer 304. */
const isTaken = (error: unknown): boolean => httpStatusOf(error) === 412 || httpStatusOf(error) === 304;

const putOnce = (path: string, bytes: Uint8Array): Promise<unknown> =>
  request(path, "write", (s3, object) => s3.putObject({ ...object, ...withChecksum(path, bytes), IfNoneMatch: "*" }));

/** A server that ignores the condition would let two writers each take one version, and lose the first one's rows. */
async function checkHonoursConditions(beside: string): Promise<void> {
  const probe = `${dirname(beside)}/.rowless-probe-${randomUUID()}`;
  const isRefused = (): Promise<boolean> =>
    putOnce(probe, new Uint8Array(1)).then(
      () => false,
      (error: unknown) => (isTaken(error) ? true : httpStatusOf(error) === CONFLICT ? false : Promise.reject(error)),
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

/** Who wrote the object at a path, judged by its bytes. */
const writerOf = (path: string, ours: Uint8Array): Promise<"us" | "another" | "nobody" | "unknown"> =>
  download(path)
    .catch(undefinedIfMissing)
    .then(
      (stored) => (!stored ? "nobody" : Buffer.compare(stored.bytes, ours) === 0 ? "us" : "another"),
      () => "unknown",
    );

/**
 * After every failure the object is read back. No status proves that nothing was written, because the PUT may have
 * landed and lost its answer, and the status is then that of the SDK's own retry. Nor does a missing object prove it
 * while an unanswered PUT may still be on its way.
 */
export async function putIfAbsent(path: string, bytes: Uint8Array, beforePut?: () => Promise<void>): Promise<boolean> {
  const { Bucket } = objectAt(path);
  if (!checkedBuckets.has(Bucket)) await checkHonoursConditions(path);
  checkedBuckets.add(Bucket);
  await beforePut?.();
  let mayStillLand = false;
  for (let tries = 1; ; tries++) {
    const error: unknown = await putOnce(path, bytes).then(
      () => undefined,
      (failure: unknown) => failure,
    );
    if (error === undefined) return true;
    const status = httpStatusOf(error) ?? 500;
    mayStillLand ||= status >= 500 || wasRetried(error);
    const writer = await writerOf(path, bytes);
    if (writer === "us" || writer === "another") return writer === "us";
    const isRefused = writer === "nobody" && !mayStillLand;
    const isWorthRetrying = status === CONFLICT || isTaken(error);
    if (isRefused && (!isWorthRetrying || tries === MAX_TRIES)) throw error;
    if (tries === MAX_TRIES) throw new UnconfirmedWrite(path, error);
    await backOff(tries);
  }
}
