import { execFile, execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { ServerCredentials } from "@grpc/grpc-js";
import protobuf from "protobufjs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { MESSAGES } from "../../src/backends/spark/connect/protocol.ts";
import { Rowless } from "../../src/index.ts";
import { CLI, folderWith } from "../support/command.ts";
import { failure } from "../support/failure.ts";
import { batchOf, fakeSpark, stopAll } from "../support/fake-spark.ts";
import { sparkHome } from "../support/spark-server.js";

const prefix = process.env.ROWLESS_SPARK_ENV;
if (!prefix) throw new Error("set ROWLESS_SPARK_ENV to a conda environment with pyspark 4.1");

test("every declared field is one of Spark's own protocol files, with its number and type", () => {
  const [jars, folder] = [join(sparkHome(prefix), "jars"), folderWith({})];
  const jar = readdirSync(jars).find((name) => name.startsWith("spark-connect_"));
  const unpack =
    "import sys, zipfile; z = zipfile.ZipFile(sys.argv[1]); z.extractall(sys.argv[2], [n for n in z.namelist() if n.endswith('.proto')])";
  execFileSync(join(prefix, "bin", "python"), ["-c", unpack, join(jars, jar), folder]);
  const spark = Object.assign(new protobuf.Root(), { resolvePath: (_, path) => join(folder, path) }).loadSync(
    "spark/connect/base.proto",
  );
  const shapeOf = (field) => [field.id, field.type.split(".").at(-1), field.repeated, field.map];
  let fields = 0;
  const compare = (ours): void => {
    const theirs = spark.lookup(`.spark.connect${ours.fullName}`);
    for (const field of ours.fieldsArray ?? [])
      assert.equal(shapeOf(field), shapeOf(theirs.fields[field.name]), `${field.fullName} ${++fields}`);
    for (const [name, value] of Object.entries(ours.values ?? {})) assert.is(value, theirs.values[name], name);
    ours.nestedArray?.forEach(compare);
  };
  MESSAGES.nestedArray.forEach(compare);
  assert.ok(fields > 70);
});

test("TLS is used when it is asked for, and the certificate is checked", async () => {
  const [key, certificate] = ["key.pem", "certificate.pem"].map((name) => join(folderWith({}), name));
  const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"];
  execFileSync(
    join(prefix, "bin", "openssl"),
    ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate, ...subject],
    { stdio: "ignore" },
  );
  const credentials = ServerCredentials.createSsl(null, [
    { private_key: readFileSync(key), cert_chain: readFileSync(certificate) },
  ]);
  const { port, seen, stop } = await fakeSpark({
    credentials,
    onQuery: (call) => call.write({ arrowBatch: batchOf(7) }, () => call.end()),
  });
  const engine = `sc://localhost:${port}/;use_ssl=true;token=t`;
  await failure(() => new Rowless({ engine }).query("SELECT 1"), "engine", /cannot be reached/);
  assert.equal(seen, []);
  const args = [CLI, "run", "--engine", engine, "--format", "jsonl", "-c", "SELECT 1 AS a"];
  const { stdout } = await promisify(execFile)(process.execPath, args, {
    env: { ...process.env, NODE_EXTRA_CA_CERTS: certificate, GRPC_DEFAULT_SSL_ROOTS_FILE_PATH: undefined },
  });
  stop();
  assert.equal([stdout, seen[0].headers.authorization], ['{"a":7}\n', "Bearer t"]);
});

test("a server that stops answering midway is given up on", async () => {
  const { engine, stop } = await fakeSpark({ onQuery: () => {}, onCall: (call) => !call.request.operation });
  await failure(() => new Rowless({ engine }).query("SELECT 1"), "engine", /gave no answer in 20 seconds/);
  stop();
});

test.after(stopAll);
test.run();
