/**
 * An S3 server in this process, on loopback. It is as strict as the strictest store: every body needs a checksum, as
 * under Object Lock, and the parts of an upload must be equal, as on R2.
 */
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";

export interface Call {
  readonly method: string;
  readonly bucket: string;
  readonly key: string;
  readonly query: URLSearchParams;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

export interface Reply {
  readonly status: number;
  readonly headers?: Record<string, string>;
  readonly body?: string | Buffer;
  /** Where the connection is lost: before the headers, or halfway through the body. */
  readonly cut?: "headers" | "body";
}

/** Gives a reply in place of the server's own, which `serve` carries out. Undefined leaves the call to the server. */
type Fault = (call: Call, serve: () => Reply) => Reply | undefined | Promise<Reply | undefined>;

const digest = (algorithm: string, bytes: Buffer, as: "hex" | "base64") =>
  createHash(algorithm).update(bytes).digest(as);
const etagOf = (bytes: Buffer) => `"${digest("md5", bytes, "hex")}"`;
const element = (name: string, ...content: unknown[]) => `<${name}>${content.join("")}</${name}>`;
const escaped = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

export const refusal = (status: number, code: string): Reply => ({
  status,
  body: element("Error", element("Code", code)),
});

export const listingPage = (isTruncated: boolean, token: string | undefined, items: string[] = []): Reply => ({
  status: 200,
  body: element(
    "ListBucketResult",
    element("IsTruncated", isTruncated),
    token === undefined ? "" : element("NextContinuationToken", token),
    ...items,
  ),
});

export class FakeS3 {
  /** By `bucket/key`. */
  readonly objects = new Map<string, Buffer>();
  /** The parts of each upload that is neither completed nor aborted. */
  readonly uploads = new Map<string, Buffer[]>();
  readonly calls: Call[] = [];
  pageSize = 1000;
  fault: Fault | undefined;

  readonly #server = createServer(async (request, response) => {
    const url = new URL(request.url ?? "", "http://127.0.0.1");
    const [, bucket, ...names] = decodeURIComponent(url.pathname).split("/");
    const { method = "", headers } = request;
    const body = Buffer.concat(await request.toArray());
    const call = { method, bucket, key: names.join("/"), query: url.searchParams, headers, body };
    this.calls.push(call);
    const reply = (await this.fault?.(call, () => this.#serve(call))) ?? this.#serve(call);
    if (reply.cut === "headers") return response.destroy();
    const bytes = Buffer.from(reply.body ?? "");
    response.writeHead(reply.status, { ...reply.headers, "content-length": bytes.length });
    if (reply.cut === "body")
      response.write(bytes.subarray(0, bytes.length >> 1), () => setTimeout(() => response.destroy(), 30));
    else response.end(bytes);
  });

  /** Also points the AWS SDK of this process and its children here, with dummy keys. */
  async start(): Promise<this> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    for (const name of Object.keys(process.env)) if (name.startsWith("AWS_")) delete process.env[name];
    Object.assign(process.env, {
      AWS_ENDPOINT_URL: `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`,
      AWS_ACCESS_KEY_ID: "dummy",
      AWS_SECRET_ACCESS_KEY: "dummy",
      AWS_REGION: "us-east-1",
      AWS_EC2_METADATA_DISABLED: "true",
      AWS_CONFIG_FILE: "/dev/null",
      AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
      AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
    });
    return this;
  }

  stop(): void {
    this.#server.closeAllConnections();
    this.#server.close();
  }

  #serve(call: Call): Reply {
    const { method, query, headers, body } = call;
    const name = `${call.bucket}/${call.key}`;
    if (query.has("list-type")) return this.#list(call);
    if (method === "PUT" && headers["content-md5"] !== digest("md5", body, "base64"))
      return refusal(400, "InvalidRequest");
    if (query.has("uploads") || query.has("uploadId")) return this.#multipart(name, call);
    if (method === "DELETE") {
      this.objects.delete(name);
      return { status: 204 };
    }
    if (method !== "PUT") return this.#read(name, call);
    if (headers["if-none-match"] === "*" && this.objects.has(name)) return refusal(412, "PreconditionFailed");
    this.objects.set(name, body);
    return { status: 200, headers: { etag: etagOf(body) } };
  }

  #read(name: string, { headers: { range, "if-match": expected } }: Call): Reply {
    const bytes = this.objects.get(name);
    if (!bytes) return refusal(404, "NoSuchKey");
    const headers = { etag: etagOf(bytes), "last-modified": new Date().toUTCString() };
    if (expected && expected !== headers.etag) return refusal(412, "PreconditionFailed");
    if (!range)
      return {
        status: 200,
        headers: { ...headers, "x-amz-checksum-sha256": digest("sha256", bytes, "base64") },
        body: bytes,
      };
    const [first, last] = range.slice("bytes=".length).split("-").map(Number);
    return { status: 206, headers, body: bytes.subarray(first, last + 1) };
  }

  #list({ bucket, query }: Call): Reply {
    const prefix = query.get("prefix") ?? "";
    const items = new Set<string>();
    for (const name of [...this.objects.keys()].filter((name) => name.startsWith(`${bucket}/${prefix}`)).sort()) {
      const key = name.slice(bucket.length + 1);
      if (key <= (query.get("start-after") ?? "")) continue;
      const end = query.has("delimiter") ? key.indexOf("/", prefix.length) + 1 : 0;
      items.add(
        end > 0
          ? element("CommonPrefixes", element("Prefix", escaped(key.slice(0, end))))
          : element("Contents", element("Key", escaped(key)), element("Size", this.objects.get(name)?.length)),
      );
    }
    const start = Number(query.get("continuation-token") ?? 0);
    const end = start + Math.min(this.pageSize, Number(query.get("max-keys") ?? Infinity));
    return listingPage(end < items.size, end < items.size ? String(end) : undefined, [...items].slice(start, end));
  }

  #multipart(name: string, { method, query, body }: Call): Reply {
    const id = query.get("uploadId") ?? randomUUID();
    if (query.has("uploads")) {
      this.uploads.set(id, []);
      return { status: 200, body: element("InitiateMultipartUploadResult", element("UploadId", id)) };
    }
    const parts = this.uploads.get(id);
    if (!parts) return refusal(404, "NoSuchUpload");
    if (method === "PUT") {
      parts[Number(query.get("partNumber")) - 1] = body;
      return { status: 200, headers: { etag: etagOf(body) } };
    }
    if (method === "POST") {
      if (parts.slice(0, -1).some(({ length }) => length !== parts[0].length)) return refusal(400, "InvalidPart");
      this.objects.set(name, Buffer.concat(parts));
    }
    this.uploads.delete(id);
    return method === "POST" ? { status: 200, body: element("CompleteMultipartUploadResult") } : { status: 204 };
  }
}
