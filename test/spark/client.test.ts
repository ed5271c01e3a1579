import { setTimeout } from "node:timers/promises";
import { inspect } from "node:util";
import { status } from "@grpc/grpc-js";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { parseAddress } from "../../src/backends/spark/connect/address.ts";
import { errorOfStatus } from "../../src/backends/spark/connect/errors.ts";
import { Rowless, RowMask } from "../../src/index.ts";
import { inProcess } from "../support/command.ts";
import { created, listing } from "../support/delta.ts";
import { failure } from "../support/failure.ts";
import { batchOf, fakeSpark, stopAll } from "../support/fake-spark.ts";

const answering = (...batches: object[]) =>
  fakeSpark({
    onQuery(call) {
      for (const arrowBatch of batches) call.write({ arrowBatch });
      call.end();
    },
  });

test("a connection string gives a target, and a token goes in the clear only on loopback", async () => {
  const { target, isSecure, token, user, headers } = parseAddress(
    "sc://spark.example/;token=a%3Bb;user_id=ann;x-cluster=7",
  );
  assert.equal(
    [target, isSecure, token, user, [...headers]],
    ["spark.example:15002", true, "a;b", "ann", [["x-cluster", "7"]]],
  );
  const secure = ["sc://[::1]:1/;token=t", "sc://localhost/;use_ssl=TRUE", "sc://h:2", "sc://h/;token=t;use_ssl=false"];
  assert.equal(
    secure.map((text) => parseAddress(text).isSecure),
    [false, true, false, true],
  );
  for (const text of [
    "spark://h:7077",
    "sc://h:99999",
    "sc://h/path",
    "sc://h/;secret",
    "sc://h/;use_ssl=1",
    "sc://h/;token=secret%0A",
  ])
    assert.not.match((await failure(() => parseAddress(text), "usage")).message, "secret");
});

test("chunks are joined, and a batch that is short of one, or of rows, is refused", async () => {
  const { data, rowCount } = batchOf(1, 2, 3);
  const chunks = [data.subarray(0, 50), data.subarray(50)].map((data, chunkIndex) => ({
    data,
    rowCount,
    chunkIndex,
    numChunksInBatch: 2,
  }));
  for (const batches of [[...chunks, batchOf(4)], [chunks[0]], [chunks[1]], [{ data, rowCount: 4 }]]) {
    const { engine, stop } = await answering(...batches);
    const query = () => new Rowless({ engine }).query("SELECT 1");
    if (batches.length === 3) assert.equal([...(await query()).getChildAt(0)], [1, 2, 3, 4]);
    else await failure(query, "engine", /incomplete or malformed/);
    stop();
  }
});

test("a mask travels as data, its views are dropped, and closing releases the session", async () => {
  const { engine, seen, stop } = await answering(batchOf());
  const db = new Rowless({ engine });
  await db.query("CREATE TABLE t (a INT); INSERT INTO t VALUES (1), (2)");
  await db.query("SELECT a FROM t", { masks: { t: RowMask.allow(new Uint32Array(64_000).map((_, i) => i)) } });
  await db.close();
  stop();
  const views = seen.flatMap(({ plan }) => plan?.command?.createDataframeView ?? []);
  const dropped = seen.flatMap(({ plan }) => plan?.root?.catalog?.dropTempView.viewName ?? []);
  assert.equal(dropped.sort(), views.map(({ name }) => name).sort());
  assert.equal(
    views.map(({ input }) => Math.round(input.localRelation.data.length / 4000)),
    [0, 4],
  );
  const { query } = seen.find(({ plan }) => plan?.root?.sql).plan.root.sql;
  assert.ok(query.includes("BROADCAST") && !query.includes(" IN ("), query);
  assert.is(seen.findLast(({ method }) => method !== "ReleaseExecute").method, "ReleaseSession");
});

test("results are fetched as they are read, and leaving early interrupts the query", async () => {
  let sent = 0;
  const arrowBatch = batchOf(...new Int32Array(50_000));
  const { engine, seen, stop } = await fakeSpark({
    onQuery(call) {
      const fill = () => {
        do sent++;
        while (call.write({ arrowBatch }));
      };
      call.on("drain", fill);
      fill();
    },
  });
  for await (const _ of new Rowless({ engine }).stream("SELECT 1")) {
    await setTimeout(500);
    break;
  }
  stop();
  assert.ok(sent < 60, `${sent} batches were sent to a reader that took one`);
  assert.is(seen.find(({ method }) => method === "Interrupt").operationId, seen.find(({ plan }) => plan).operationId);
});

function failing(call, code: status, details: string): void {
  delete call.end;
  call.emit("error", { code, details });
}
const methodsIn = (seen): string[] => seen.map(({ method }) => method).filter((name) => name !== "ReleaseExecute");

test("a broken stream is taken up after the last response, and what was read is released", async () => {
  let tries = 0;
  const { engine, seen, stop } = await fakeSpark({
    onQuery: (call) => call.write({ arrowBatch: batchOf(1) }, () => failing(call, status.UNAVAILABLE, "gone")),
    onReattach(call) {
      if (++tries === 1) return failing(call, status.INTERNAL, "[INVALID_CURSOR.DISCONNECTED] x");
      call.write({ arrowBatch: batchOf(2), responseId: "again" });
      call.end();
    },
  });
  assert.equal([...(await new Rowless({ engine }).query("SELECT 1")).getChildAt(0)], [1, 2]);
  while (!seen.some(({ releaseAll }) => releaseAll)) await setTimeout(10);
  stop();
  assert.equal(methodsIn(seen), ["Config", "ExecutePlan", "ReattachExecute", "ReattachExecute"]);
  assert.equal(
    seen.flatMap(({ lastResponseId }) => lastResponseId ?? []),
    ["1", "1"],
  );
  assert.is(seen.find(({ releaseUntil }) => releaseUntil).releaseUntil.responseId, "1");
});

test("a plan is sent again only if the server has never heard of it", async () => {
  for (const hasAnswered of [false, true]) {
    let sent = 0;
    const { engine, seen, stop } = await fakeSpark({
      onQuery(call) {
        if (++sent > 1) return call.end();
        const cut = () => failing(call, status.UNAVAILABLE, "gone");
        return hasAnswered ? call.write({ arrowBatch: batchOf(1) }, cut) : cut();
      },
      onReattach: (call) => failing(call, status.INTERNAL, "[INVALID_HANDLE.OPERATION_NOT_FOUND] x"),
    });
    const query = () => new Rowless({ engine }).query("SELECT 1");
    await (hasAnswered ? failure(query, "engine", /OPERATION_NOT_FOUND/) : query());
    stop();
    assert.equal(methodsIn(seen).slice(1), [
      "ExecutePlan",
      "ReattachExecute",
      hasAnswered ? "Interrupt" : "ExecutePlan",
    ]);
  }
});

test("a response from another session fails the statement", async () => {
  const { engine, stop } = await fakeSpark({
    onQuery: (call) => call.write({ arrowBatch: batchOf(1), serverSideSessionId: "restarted" }),
  });
  await failure(() => new Rowless({ engine }).query("SELECT 1"), "engine", /lost the session/);
  stop();
});

test("calls that overlap renew an expired session once", async () => {
  let expired: string | undefined;
  const { engine, seen, stop } = await fakeSpark({
    onCall: (call, reply) =>
      call.request.sessionId === expired &&
      !reply({ code: status.INTERNAL, details: "[INVALID_HANDLE.SESSION_CLOSED]" }),
  });
  const db = new Rowless({ engine });
  await db.query("SELECT 1");
  expired = seen[0].sessionId;
  await Promise.all([1, 2, 3].map((n) => db.query(`SELECT ${n}`)));
  stop();
  assert.is(new Set(seen.map(({ sessionId }) => sessionId)).size, 2);
});

test("user_agent and grpc_ parameters are settings, and no headers", async () => {
  const { engine, seen, stop } = await answering(batchOf(...new Int32Array(1000)));
  await new Rowless({ engine: `${engine}/;user_agent=nightly;grpc_keepalive_time_ms=600000;x-a=b` }).query("SELECT 1");
  assert.is(seen[1].clientType, "nightly");
  assert.equal(Object.keys(seen[1].headers).sort(), ["user-agent", "x-a"]);
  const small = new Rowless({ engine: `${engine}/;grpc_max_message_size=1000` });
  await failure(() => small.query("SELECT 1"), "engine", /larger than max/);
  await failure(() => parseAddress("sc://h/;grpc_max_message_size=big"), "usage", /positive number/);
  stop();
});

test("a server that is down, or dies midway, gives a clear error and no partial result", async () => {
  const { engine, stop } = await fakeSpark({
    onQuery: (call) => call.write({ arrowBatch: batchOf(1) }, () => setTimeout(50).then(stop)),
  });
  await failure(() => new Rowless({ engine }).query("SELECT 1"), "engine", /Spark at 127.0.0.1:\d+ /);
  const { status, stderr } = await inProcess(["run", "--engine", engine, "-c", "SELECT 1"]);
  assert.is(status, 2);
  assert.match(stderr, /cannot be reached.*ECONNREFUSED/);
});

test("the token is sent as a bearer, and is never printed", async () => {
  const refuse = (call, reply) =>
    !reply({ code: status.UNAUTHENTICATED, details: `bad ${call.metadata.get("authorization")}` });
  const { engine, seen, stop } = await fakeSpark({ onCall: refuse });
  const withToken = `${engine}/;token=s3cret`;
  const error = await failure(
    () => new Rowless({ engine: withToken }).query("SELECT 1"),
    "engine",
    /refused the credentials/,
  );
  assert.is(seen[0].headers.authorization, "Bearer s3cret");
  assert.not.match(inspect(error, { depth: 9 }), "s3cret");
  for (const args of [["--engine", withToken], [`--engin=${withToken}`], [withToken]])
    assert.not.match(
      (await inProcess(["run", ...args, ...(args[0] === withToken ? [] : ["-c", "SELECT 1"])])).stderr,
      "s3cret",
    );
  stop();
});

test("what cannot be sent is refused by name before anything runs", async () => {
  const { engine, seen, stop } = await answering();
  const db = new Rowless({ engine, functions: { f: () => 1 } });
  for (const [script, text] of [
    ["CREATE FUNCTION f() RETURNS INT; SELECT f()", /JavaScript function f/],
    ["CREATE TABLE l (a INT) USING lance LOCATION 'l.lance'; SELECT a FROM l", /Lance table l/],
    ["CREATE TABLE n (a TIMESTAMP(9)); SELECT a FROM n", /TIMESTAMP\(9\)/],
  ] as const)
    await failure(() => db.query(`SELECT 1; ${script}`), "unsupported", text);
  stop();
  assert.equal(seen, []);
});

test("a write that Spark made elsewhere commits nothing", async () => {
  const [{ engine, stop }, table] = [await answering(), await created("a INT")];
  const before = listing(table);
  await failure(
    () => new Rowless({ engine, tables: { t: table } }).query("INSERT INTO t VALUES (1)"),
    "engine",
    /at one path/,
  );
  stop();
  assert.equal(listing(table), before);
});

test("an error's code comes from its root cause, and never from the data that it quotes", () => {
  const codeOf = (...chain: string[]) => errorOfStatus(chain).code;
  assert.is(codeOf("[TASK_WRITE_FAILED] x", "[DIVIDE_BY_ZERO] y"), "division-by-zero");
  assert.is(
    codeOf("[CAST_INVALID_INPUT] The value '[USER_RAISED_EXCEPTION] rowless/constraint: x SQLSTATE: '"),
    "bad-cast",
  );
  assert.is(codeOf("out of memory"), "engine");
});

test.after(stopAll);
test.run();
