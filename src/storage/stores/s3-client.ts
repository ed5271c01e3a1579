/** Requests to S3, through the AWS SDK, which is an optional package and loads at first use. */
import { setTimeout } from "node:timers/promises";
import type { S3 } from "@aws-sdk/client-s3";
import { messageOf, RowlessError } from "../../common/errors.ts";
import { clip, printable } from "../../common/source.ts";

export interface ObjectName {
  readonly Bucket: string;
  readonly Key: string;
}

export function objectAt(path: string): ObjectName {
  const [Bucket, ...parts] = path.slice("s3://".length).split("/");
  return { Bucket, Key: parts.join("/") };
}

/** The upper end of the peer range in package.json. The SDK ends its support of Node 20 in January 2027. */
const NEWEST_SDK = "@aws-sdk/client-s3@3.1200.0";

async function connect(): Promise<S3> {
  const sdk = await import("@aws-sdk/client-s3").catch((cause: unknown) => {
    throw new RowlessError("unsupported", "s3:// needs the AWS SDK", { hint: `npm install ${NEWEST_SDK}`, cause });
  });
  const { AWS_ENDPOINT_URL, AWS_ENDPOINT_URL_S3 } = process.env;
  return new sdk.S3({
    // A server other than Amazon's seldom has a host name for each bucket.
    forcePathStyle: Boolean(AWS_ENDPOINT_URL_S3 ?? AWS_ENDPOINT_URL),
    followRegionRedirects: true,
    requestChecksumCalculation: "WHEN_REQUIRED",
    requestHandler: { connectionTimeout: 10_000, socketTimeout: 60_000 },
  });
}

let client: Promise<S3> | undefined;

interface ServiceError {
  readonly name?: string;
  readonly cause?: ServiceError;
  readonly $metadata?: { readonly httpStatusCode?: number; readonly attempts?: number };
}

/** The HTTP status behind a failure of `request`. Undefined if no answer came. */
export const httpStatusOf = (error: unknown): number | undefined =>
  (error as ServiceError).cause?.$metadata?.httpStatusCode;

/** Whether the SDK sent a failed request more than once. The status is then only that of the last attempt. */
export const wasRetried = (error: unknown): boolean => ((error as ServiceError).cause?.$metadata?.attempts ?? 1) > 1;

const isMissing = (error: unknown): boolean =>
  httpStatusOf(error) === 404 && (error as ServiceError).cause?.name !== "NoSuchBucket";

/** The SDK's error is not kept whole, since a server may quote the request's signature or key in it. */
function s3Error(path: string, verb: string, error: unknown): RowlessError {
  const { name, $metadata } = error as ServiceError;
  const status = $metadata?.httpStatusCode;
  const reason =
    status === undefined ? clip(messageOf(error) || `${name}`, 200) : `the server answered ${status} ${name}`;
  const hint = status === 403 ? "check the credentials, and that they may read and list this bucket" : undefined;
  return new RowlessError("io", printable(`cannot ${verb} ${path}: ${reason}`), { hint, cause: { name, $metadata } });
}

export const undefinedIfMissing = (error: unknown): undefined | Promise<never> =>
  isMissing(error) ? undefined : Promise.reject(error);

/** Waits before another try: longer each time, and at random, so that writers that collided do not collide again. */
export const backOff = (tries: number): Promise<void> => setTimeout(25 * 2 ** tries * Math.random());

/**
 * The SDK has this many sockets, and counts the wait for one against its time to connect. Further requests wait here
 * instead, where no clock runs.
 */
const MAX_IN_FLIGHT = 50;
let inFlight = 0;
const waitingRequests: (() => void)[] = [];

/** `send` must read or destroy the response's body, which holds a socket, and must not call `request` itself. */
export async function request<T>(
  path: string,
  verb: "read" | "write",
  send: (s3: S3, object: ObjectName) => Promise<T>,
): Promise<T> {
  client ??= connect();
  const s3 = await client;
  if (inFlight < MAX_IN_FLIGHT) inFlight++;
  else await new Promise<void>((start) => waitingRequests.push(start));
  try {
    return await send(s3, objectAt(path));
  } catch (error) {
    throw error instanceof RowlessError ? error : s3Error(path, verb, error);
  } finally {
    const next = waitingRequests.shift();
    if (next) next();
    else inFlight--;
  }
}
