// An S3 server on loopback, from the conda-forge environment that ROWLESS_MINIO_ENV names, behind a proxy that can misbehave.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { freePort } from "./spark-server.js";

/** It has the bucket `tables`. `env` points the AWS SDK at the proxy, with dummy keys. */
export async function startMinio(prefix) {
  const scratch = mkdtempSync(join(tmpdir(), "rowless-minio-"));
  const port = await freePort();
  mkdirSync(join(scratch, "data", "tables"), { recursive: true });
  const settings = {
    MINIO_ROOT_USER: "testkey",
    MINIO_ROOT_PASSWORD: "testsecret123",
    MINIO_UPDATE: "off",
    MINIO_BROWSER: "off",
    MINIO_CALLHOME_ENABLE: "off",
  };
  const args = [
    "server",
    join(scratch, "data"),
    "--address",
    `127.0.0.1:${port}`,
    "--quiet",
    "--certs-dir",
    join(scratch, "certs"),
  ];
  const server = spawn(join(prefix, "bin", "minio"), args, { env: { ...process.env, ...settings }, stdio: "ignore" });
  const isReady = () =>
    fetch(`http://127.0.0.1:${port}/minio/health/cluster`).then(
      ({ ok }) => ok,
      () => false,
    );
  for (let tries = 0; tries < 600 && !(await isReady()); tries++) await setTimeout(100);

  const minio = {
    /** Gives a status to answer with, or "lose" to pass the request on and drop its answer. */
    fault: (_request) => undefined,
    requests: 0,
    bytes: 0,
    stop() {
      proxy.closeAllConnections();
      proxy.close();
      server.kill("SIGKILL");
      rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  const proxy = createServer((incoming, outgoing) => {
    const fault = minio.fault(incoming);
    minio.requests++;
    if (typeof fault === "number") return incoming.resume().on("end", () => outgoing.writeHead(fault).end());
    const { method, url: path, headers } = incoming;
    const passed = request({ host: "127.0.0.1", port, method, path, headers }, (answer) => {
      if (fault === "lose") return outgoing.destroy();
      answer.on("data", ({ length }) => {
        minio.bytes += length;
      });
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    });
    incoming.pipe(passed.on("error", () => outgoing.destroy()));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  process.on("exit", minio.stop);
  minio.env = {
    AWS_ENDPOINT_URL: `http://127.0.0.1:${proxy.address().port}`,
    AWS_ACCESS_KEY_ID: "testkey",
    AWS_SECRET_ACCESS_KEY: "testsecret123",
    AWS_REGION: "us-east-1",
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_CONFIG_FILE: "/dev/null",
    AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
    AWS_ALLOW_HTTP: "true",
  };
  return minio;
}
