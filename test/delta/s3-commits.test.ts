/** Commits on a store that has no folders, and where each look at a file is a request. */
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { on } from "../support/delta.ts";
import { failure } from "../support/failure.ts";
import { FakeS3 } from "../support/fake-s3.ts";

const s3 = await new FakeS3().start();
test.before.each(() => {
  s3.fault = undefined;
  s3.calls.length = 0;
  s3.objects.clear();
});
test.after(() => s3.stop());

test("an insert that loses several races looks at each of its files once", async () => {
  await new Rowless().query("CREATE TABLE t (a INT, p INT) USING delta PARTITIONED BY (p) LOCATION 's3://b/busy'");
  let losses = 0;
  s3.fault = ({ method, bucket, key }) => {
    if (method !== "PUT" || !key.endsWith(".json") || losses === 3) return;
    losses++;
    s3.objects.set(`${bucket}/${key}`, Buffer.from('{"commitInfo":{}}\n'));
  };
  await on("s3://b/busy", "INSERT INTO t VALUES (1, 1), (2, 2)");
  const looks = s3.calls.filter(({ method, key }) => method === "HEAD" && key.endsWith(".parquet"));
  assert.equal([losses, looks.length], [3, 2]);
  assert.equal(await on("s3://b/busy", "SELECT a FROM t ORDER BY a"), [[1], [2]]);
});

test("CREATE TABLE AS wins over a rival whose data file is already there, and the rival leaves nothing", async () => {
  const create = (a: number) =>
    new Rowless().query(`CREATE TABLE t USING delta LOCATION 's3://b/new' AS SELECT ${a} AS a`);
  s3.fault = async ({ method, key }) => {
    if (method !== "PUT" || !key.endsWith("0.json")) return;
    s3.fault = undefined;
    await create(2);
  };
  await failure(() => create(1), "duplicate-name");
  assert.equal(await on("s3://b/new", "SELECT a FROM t"), [[2]]);
  assert.equal([...s3.objects.keys()].map((key) => key.split(".").at(-1)).sort(), ["json", "parquet"]);
});

test.run();
