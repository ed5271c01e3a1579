/** Reading from S3: an object's bytes, and the pages of a listing. Each arrives whole or is an error. */

import type { Readable } from "node:stream";
import type { GetObjectRequest, ListObjectsV2Output, ListObjectsV2Request } from "@aws-sdk/client-s3";
import { RowlessError } from "../../common/errors.ts";
import { checkLimit, type Limit } from "../../common/limits.ts";
import { printable } from "../../common/source.ts";
import { backOff, httpStatusOf, objectAt, request } from "./s3-client.ts";

interface Download {
  readonly bytes: Uint8Array;
  readonly etag: string | undefined;
}

const MAX_DOWNLOAD_TRIES = 4;

/** The SDK's retries end when the headers arrive, so a body that is cut off is asked for again here. */
export async function download(
  path: string,
  options: Pick<GetObjectRequest, "Range" | "IfMatch"> = {},
  limit?: Limit,
): Promise<Download> {
  for (let tries = 1; ; tries++) {
    let isReadingBody = false;
    try {
      return await request(path, "read", async (s3, object) => {
        const { Body, ContentLength = 0, ETag } = await s3.getObject({ ...object, ...options });
        try {
          if (limit) checkLimit(limit, ContentLength);
        } catch (error) {
          (Body as Readable).destroy();
          throw error;
        }
        isReadingBody = true;
        return { bytes: (await Body?.transformToByteArray()) ?? new Uint8Array(0), etag: ETag };
      });
    } catch (error) {
      if (!isReadingBody || tries === MAX_DOWNLOAD_TRIES) throw error;
    }
    await backOff(tries);
  }
}

/** What the keys in a folder start with. */
export function prefixOf(folder: string): string {
  const { Key } = objectAt(folder);
  return Key === "" || Key.endsWith("/") ? Key : `${Key}/`;
}

type ListOptions = Pick<ListObjectsV2Request, "Delimiter" | "MaxKeys" | "StartAfter" | "ContinuationToken">;

const bucketsWithoutStartAfter = new Set<string>();

/** `StartAfter` only saves time, so it is left out for a bucket that refuses it, as a directory bucket does. */
async function listPage(folder: string, { StartAfter, ...options }: ListOptions): Promise<ListObjectsV2Output> {
  const { Bucket } = objectAt(folder);
  const send = (extra?: ListOptions): Promise<ListObjectsV2Output> =>
    request(folder, "read", (s3) => s3.listObjectsV2({ Bucket, Prefix: prefixOf(folder), ...options, ...extra }));
  if (StartAfter === undefined || bucketsWithoutStartAfter.has(Bucket)) return send();
  try {
    return await send({ StartAfter });
  } catch (error) {
    if (httpStatusOf(error) !== 400 && httpStatusOf(error) !== 501) throw error;
    const page = await send();
    bucketsWithoutStartAfter.add(Bucket);
    return page;
  }
}

/** A page may be empty and still not be the last, as when it covers only delete markers. */
export async function* listPages(folder: string, options: ListOptions): AsyncIterable<ListObjectsV2Output> {
  const tokens = new Set<string>();
  let page = await listPage(folder, options);
  yield page;
  while (page.IsTruncated ?? page.NextContinuationToken) {
    const ContinuationToken = page.NextContinuationToken;
    if (!ContinuationToken || tokens.has(ContinuationToken))
      throw new RowlessError("io", printable(`cannot read ${folder}: the server's listing ends before its last page`));
    tokens.add(ContinuationToken);
    page = await listPage(folder, { ...options, ContinuationToken });
    yield page;
  }
}
