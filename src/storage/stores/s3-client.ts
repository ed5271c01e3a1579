/** Requests to S3, through the AWS SDK, which is an optional package and loads at first use. */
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

async function connect(): Promise<S3> {
  const sdk = await import("@aws-sdk/client-s3").catch((cause: unknown) => {
    throw new RowlessError("unsupported", "s3:// needs the AWS SDK", { hint: "npm install @aws-sdk/client-s3", cause });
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
  readonly $metadata?: { readonly httpStatusCode?: number };
}

/** The HTTP status behind a failure of `request`. Undefined if no answer came. */
export const statusOf = (error: unknown): number | undefined =>
  (error as ServiceError).cause?.$metadata?.httpStatusCode;

export const isMissing = (error: unknown): boolean =>
  statusOf(error) === 404 && (error as ServiceError).cause?.name !== "NoSuchBucket";

/** The SDK's error is not kept whole, since a server may quote the request's signature or key in it. */
function failure(path: string, verb: string, error: unknown): RowlessError {
  const { name, $metadata } = error as ServiceError;
  const status = $metadata?.httpStatusCode;
  const reason =
    status === undefined ? clip(messageOf(error) || `${name}`, 200) : `the server answered ${status} ${name}`;
  const hint = status === 403 ? "check the credentials, and that they may read and list this bucket" : undefined;
  return new RowlessError("io", printable(`cannot ${verb} ${path}: ${reason}`), { hint, cause: { name, $metadata } });
}

export async function request<T>(
  path: string,
  verb: "read" | "write",
  send: (s3: S3, object: ObjectName) => Promise<T>,
): Promise<T> {
  client ??= connect();
  const s3 = await client;
  try {
    return await send(s3, objectAt(path));
  } catch (error) {
    throw error instanceof RowlessError ? error : failure(path, verb, error);
  }
}
