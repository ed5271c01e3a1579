/** Tables on an S3 server that misbehaves in the ways that the API allows. */
import { randomBytes } from "node:crypto";
import fs, { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { writeOutput } from "../../src/storage/output.ts";
import { s3Store } from "../../src/storage/stores/s3.ts";
import { folderWith } from "../support/command.ts";
import { failure } from "../support/failure.ts";
import { type Call, FakeS3, listingPage, refusal } from "../support/fake-s3.ts";

const s3 = await new FakeS3().start();
test.before.each(() => {
  s3.fault = undefined;
  s3.pageSize = 1000;
  s3.calls.length = 0;
});
test.after(() => s3.stop());

let tables = 0;
const run = (t: string, sql: string) => new Rowless({ tables: { t } }).query(sql);
const numbersIn = async (t: string) =>
  (await new Rowless({ tables: { t } }).rows("SELECT n FROM t ORDER BY n")).map(({ n }) => n);
/** A Delta table that holds the row 1, and whose files also hold the deleted row 9. */
async function newTable(location = `s3://b/t${tables++}`): Promise<string> {
  await new Rowless().query(`CREATE TABLE t (n INT) USING delta LOCATION '${location}';
    INSERT INTO t VALUES (1), (9); DELETE FROM t WHERE n = 9`);
  return location;
}
const keysIn = (table: string) => [...s3.objects.keys()].filter((key) => `s3://${key}`.startsWith(`${table}/`));
const isCommit = ({ method, key }: Call) => method === "PUT" && key.endsWith(".json");
const isListing = ({ query }: Call) => query.has("list-type");

for (const [status, code] of [
  [400, "ExpiredToken"],
  [403, "AccessDenied"],
  [412, "PreconditionFailed"],
  [429, "TooManyRequests"],
  [503, "SlowDown"],
] as const)
  test(`a commit that lands, loses its answer and is then refused with ${status} stays whole`, async () => {
    const table = await newTable();
    let puts = 0;
    s3.fault = (call, serve) => {
      if (isCommit(call)) return puts++ === 0 ? { ...serve(), cut: "headers" } : refusal(status, code);
    };
    await run(table, "INSERT INTO t VALUES (2)");
    assert.ok(puts > 1);
    assert.equal(await numbersIn(table), [1, 2]);
  });

test("a commit that is refused outright is read back, and leaves no file", async () => {
  const table = await newTable();
  const before = keysIn(table);
  s3.fault = (call) => (isCommit(call) ? refusal(403, "AccessDenied") : undefined);
  assert.match((await failure(() => run(table, "INSERT INTO t VALUES (2)"), "io")).message, "403 AccessDenied");
  const refused = s3.calls.findLastIndex(isCommit);
  assert.equal([s3.calls[refused + 1].method, s3.calls[refused + 1].key], ["GET", s3.calls[refused].key]);
  assert.equal(keysIn(table), before);
});

test("a commit keeps its files if it cannot be read back, or may still land", async () => {
  const [unreadable, late] = [await newTable(), await newTable()];
  const landings = new Map<string, () => unknown>();
  s3.fault = (call, serve) => {
    const isUnreadable = `s3://b/${call.key}`.startsWith(`${unreadable}/`);
    if (landings.has(call.key)) return isCommit(call) || isUnreadable ? refusal(400, "ExpiredToken") : undefined;
    if (!isCommit(call)) return undefined;
    landings.set(call.key, serve);
    return { status: 200, cut: "headers" };
  };
  const errors = await Promise.all(
    [unreadable, late].map((t) => failure(() => run(t, "INSERT INTO t VALUES (2)"), "io")),
  );
  for (const { message } of errors) assert.match(message, "it is not known whether");
  s3.fault = undefined;
  for (const land of landings.values()) land();
  for (const table of [unreadable, late]) assert.equal(await numbersIn(table), [1, 2]);
});

test("a 409 is tried again, and a 304 means that the version is taken", async () => {
  const table = await newTable("s3://other/t");
  let puts = 0;
  s3.fault = (call) => (isCommit(call) && puts++ === 0 ? refusal(409, "ConditionalRequestConflict") : undefined);
  await run(table, "INSERT INTO t VALUES (2)");
  assert.equal(await numbersIn(table), [1, 2]);
  s3.fault = (_, serve) => {
    const reply = serve();
    return reply.status === 412 ? { status: 304 } : reply;
  };
  const put = (text: string) => s3Store.putIfAbsent("s3://unprobed/a", Buffer.from(text));
  assert.equal([await put("first"), await put("second")], [true, false]);
});

test("a listing is read past empty pages, and ends at an empty token", async () => {
  const table = await newTable();
  s3.pageSize = 2;
  s3.fault = (call, serve) => {
    if (!isListing(call)) return undefined;
    if (!call.query.has("continuation-token")) return listingPage(true, "0");
    return { status: 200, body: `${serve().body}`.replace("false</IsTruncated>", "$&<NextContinuationToken/>") };
  };
  await run(table, "INSERT INTO t VALUES (2)");
  assert.equal(await numbersIn(table), [1, 2]);
});

test("a truncated listing that gives no way on is an error", async () => {
  for (const token of [undefined, "", "same"]) {
    s3.fault = () => listingPage(true, token);
    assert.match((await failure(() => s3Store.list("s3://b/any"), "io")).message, "ends before its last page");
  }
});

test("a bucket that refuses StartAfter is asked once", async () => {
  for (const status of [400, 501]) {
    s3.calls.length = 0;
    s3.fault = ({ query }) => (query.has("start-after") ? refusal(status, "NotImplemented") : undefined);
    assert.equal(await numbersIn(await newTable(`s3://refuses-${status}/t`)), [1]);
    assert.is(s3.calls.filter(({ query }) => query.has("start-after")).length, 1);
  }
});

test("a body that is cut is fetched again, but not for ever", async () => {
  const table = await newTable();
  for (const key of keysIn(table)) s3.objects.set(key.replace("b/", "copy/"), s3.objects.get(key) as Buffer);
  const seen = new Set<string>();
  s3.fault = ({ method, key, query, headers }, serve) => {
    const what = `${key} ${query} ${headers.range}`;
    if (method !== "GET" || seen.has(what)) return undefined;
    seen.add(what);
    return { ...serve(), cut: "body" };
  };
  assert.equal(await numbersIn(table.replace("//b/", "//copy/")), [1]);
  s3.fault = (_, serve) => ({ ...serve(), cut: "body" });
  await failure(() => s3Store.get(`s3://${keysIn(table)[0]}`, "commit"), "io");
});

test("requests beyond the SDK's sockets wait before they are signed, and all succeed", async () => {
  const paths = Array.from({ length: 120 }, (_, i) => `b/many/${i}`);
  for (const path of paths) s3.objects.set(path, Buffer.from("x"));
  let signedLate = 0;
  let releasedAt = Infinity;
  const released = (async () => {
    while (s3.calls.length < 50) await setTimeout(10);
    // A signature has the time in whole seconds.
    await setTimeout(1100);
    releasedAt = Math.floor(Date.now() / 1000) * 1000;
  })();
  s3.fault = async ({ headers }) => {
    await released;
    const signedAt = Date.parse(`${headers["x-amz-date"]}`.replace(/(....)(..)(..T..)(..)/, "$1-$2-$3:$4:"));
    if (signedAt >= releasedAt) signedLate++;
    return undefined;
  };
  const files = await Promise.all(paths.map((path) => s3Store.open(`s3://${path}`)));
  assert.equal([files.filter(({ size }) => size === 1).length, signedLate], [120, 70]);
});

const MIB = 2 ** 20;
const large = Buffer.alloc(35 * MIB, randomBytes(1021));

test("parts are equal, however the bytes arrive", async () => {
  await s3Store.put("s3://b/large", [large.subarray(0, 5), large.subarray(5, 33 * MIB), large.subarray(33 * MIB)]);
  const parts = s3.calls.filter(({ query }) => query.has("partNumber"));
  assert.equal(
    parts.map(({ body }) => body.length / MIB),
    [16, 16, 3],
  );
  assert.ok(s3.objects.get("b/large")?.equals(large));
});

test("a failed upload is aborted, and the object that it would replace stays", async () => {
  s3.objects.set("b/kept", Buffer.from("old"));
  for (const [method, parameter] of [
    ["PUT", "partNumber"],
    ["POST", "uploadId"],
  ]) {
    s3.fault = (call) =>
      call.method === method && call.query.has(parameter) ? refusal(403, "AccessDenied") : undefined;
    await failure(() => s3Store.put("s3://b/kept", [large.subarray(0, 16 * MIB)]), "io");
    assert.equal([s3.uploads.size, `${s3.objects.get("b/kept")}`], [0, "old"]);
  }
});

test("an output's upload is aborted if its temporary file cannot be read", async () => {
  s3.objects.set("b/result", Buffer.from("old"));
  async function* text() {
    yield "x".repeat(28 * MIB);
  }
  const { read } = fs;
  fs.read = (...args) =>
    s3.uploads.size > 0 ? args.at(-1)(Object.assign(new Error("EIO"), { errno: -5 })) : read(...args);
  try {
    await failure(() => writeOutput("s3://b/result", async () => ({ columns: [], batches: [] }), text), "io");
  } finally {
    fs.read = read;
  }
  assert.equal([s3.uploads.size, `${s3.objects.get("b/result")}`], [0, "old"]);
});

test("an empty object with a table's name does not hide the table", async () => {
  const table = await newTable();
  s3.objects.set(table.slice("s3://".length), Buffer.alloc(0));
  assert.equal(await numbersIn(table), [1]);
});

test("a folder with a Delta table inside it is refused, on S3 and on disk", async () => {
  for (const parent of ["s3://b/parent", folderWith({})]) {
    await newTable(`${parent}/inner`);
    assert.match((await failure(() => numbersIn(parent), "bad-table")).message, "inner is a Delta table");
  }
});

test("a folder that gains a log while its table is open is read by that log", async () => {
  const folder = join(folderWith({}), "t");
  mkdirSync(folder);
  const db = new Rowless();
  await db.query(`CREATE TABLE t (n INT) USING parquet LOCATION '${folder}'`);
  assert.equal(await db.rows("SELECT n FROM t"), []);
  await newTable(folder);
  assert.equal(await db.rows("SELECT n FROM t"), [{ n: 1 }]);
});

test("the SDK that the manual and the error name is the newest of the peer range", () => {
  const text = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
  const [, newest] = JSON.parse(text("package.json")).peerDependencies["@aws-sdk/client-s3"].split("<=");
  for (const path of ["docs/s3.md", "src/storage/stores/s3-client.ts"])
    assert.match(text(path), `@aws-sdk/client-s3@${newest}`);
});

test.run();
