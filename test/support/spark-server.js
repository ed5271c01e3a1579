// A Spark Connect server on loopback, from the conda-forge environment that ROWLESS_SPARK_ENV names.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

export function sparkHome(prefix) {
  const python = readdirSync(join(prefix, "lib")).findLast((name) => /^python3\.\d\d$/.test(name));
  return join(prefix, "lib", python, "site-packages", "pyspark");
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Resolves once the server listens. `kill` ends it and its executors at once, and so does the end of this process. */
export async function startSpark(prefix) {
  const [scratch, port, home] = [mkdtempSync(join(tmpdir(), "rowless-spark-")), await freePort(), sparkHome(prefix)];
  const settings = {
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.connect.grpc.binding.port": port,
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": false,
    "spark.master.rest.enabled": false,
    "spark.sql.shuffle.partitions": 4,
    "spark.sql.warehouse.dir": join(scratch, "warehouse"),
    // Not what rowless needs, so that the tests show that it sets its own.
    "spark.sql.ansi.enabled": false,
    "spark.sql.session.timeZone": "Asia/Kolkata",
  };
  const env = {
    ...process.env,
    JAVA_HOME: join(prefix, "lib", "jvm"),
    JAVA_TOOL_OPTIONS: `-Djava.io.tmpdir=${scratch} -Djava.net.preferIPv4Stack=true`,
    LC_ALL: "C.UTF-8",
    SPARK_HOME: home,
    SPARK_LOCAL_DIRS: scratch,
    SPARK_LOCAL_HOSTNAME: "127.0.0.1",
    SPARK_LOCAL_IP: "127.0.0.1",
    SPARK_SCALA_VERSION: "2.13",
  };
  const args = [
    ...["--master", "local-cluster[2,1,1024]", "--class", "org.apache.spark.sql.connect.service.SparkConnectServer"],
    ...Object.entries(settings).flatMap(([name, value]) => ["--conf", `${name}=${value}`]),
    "spark-internal",
  ];
  const server = spawn(join(home, "bin", "spark-submit"), args, {
    env,
    cwd: scratch,
    detached: true,
    stdio: ["ignore", "ignore", "pipe"],
  });
  let isRunning = true;
  const kill = () => {
    if (isRunning && server.exitCode === null) process.kill(-server.pid, "SIGKILL");
    isRunning = false;
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  };
  process.on("exit", kill);
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));
  let log = "";
  await new Promise((resolve, reject) => {
    server.on("exit", () => reject(new Error(`Spark did not start:\n${log.slice(-4000)}`)));
    server.stderr.setEncoding("utf8").on("data", (text) => {
      log += text;
      if (text.includes("Spark Connect server started")) resolve();
    });
  });
  return { engine: `sc://127.0.0.1:${port}`, kill, log: () => log };
}
