/** The package as a user gets it, in a folder of its own. `ROWLESS_NEWER_NODE` is the prefix of a current Node. */
import { execFileSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";

const newer = process.env.ROWLESS_NEWER_NODE;
if (!newer) throw new Error("set ROWLESS_NEWER_NODE to the prefix of a current Node");

// node-gyp cannot build under a path with a space in it.
const root = mkdtempSync(join(tmpdir(), "rowless-install-"));
process.on("exit", () => rmSync(root, { recursive: true, force: true }));

const CONSUMER = `
  import { optimize, Rowless, RowlessError, RowMask, type Explanation } from "rowless";
  import { decline, defineRule } from "rowless/rules";

  const never = defineRule({
    name: "never", summary: "Declines.", phase: "simplify", on: ["Limit"],
    apply: (limit) => decline("no", \`the count is \${limit.count}\`),
  });
  const db = new Rowless({ tables: { docs: "examples/docs", picks: "examples/picks" }, rules: [never] });
  const options = { params: { q: Float32Array.of(1, 0, 0, 0) }, masks: { docs: RowMask.allow([0n, 1n, 2n]) } };
  const search = "SELECT id FROM docs ORDER BY l2_distance(embedding, :q) LIMIT 2";
  const explanation: Explanation = await db.explain(search, options);
  const found: number = (await db.query(search, options)).numRows;
  const picked: number = (await db.query("SELECT id FROM picks")).numRows;
  interface Doc { id: number }
  interface Limits { most: number; note?: string }
  const params: Limits = { most: 1 };
  const first = "SELECT id FROM docs ORDER BY id LIMIT :most";
  const docs: Doc[] = await db.rows<Doc>(first, { params });
  const again: Doc[] = await (await db.prepare(first, { params })).rows<Doc>({ params });
  // @ts-expect-error A parameter cannot be a function.
  await db.query(first, { params: { most: () => 1 } }).catch(() => {});
  // @ts-expect-error The types are real ones.
  const code = await optimize(5).catch((error: unknown) => error instanceof RowlessError && error.code);
  console.log(JSON.stringify([found, picked, code, explanation.plans.length, docs.length, again.length]));
  await db.close();`;

/** Sums the even numbers below 360,000 until a thread has done a part of the work. A thread's first message only says that it started. */
const THREADED_APP = `
  import { Rowless, RowMask } from "rowless";

  let hasThreadWorked = false;
  process.on("worker", (worker) => worker.once("message", () => worker.once("message", () => { hasThreadWorked = true; })));
  const db = new Rowless({ tables: { docs: "examples/docs", t: Array.from({ length: 600 }, (_, i) => ({ i })) } });
  await db.query("CREATE TABLE big USING delta PARTITIONED BY (p) LOCATION 'big' AS SELECT a.i * 600 + b.i AS n, a.i % 4 AS p FROM t a, t b");
  let total;
  // The main thread does the work until a thread has started.
  for (let runs = 0; runs < 2 || (runs < 200 && !hasThreadWorked); runs++) {
    [{ total }] = await new Rowless({ tables: { big: "big" } }).rows("SELECT sum(n - n % 2 * n) AS total FROM big");
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  const masked = await db.rows("SELECT id FROM docs WHERE lang RLIKE '.*'", { masks: { docs: RowMask.allow([0, 1]) } });
  console.log(JSON.stringify([total, masked.length, hasThreadWorked]));
  await db.close();`;

const TSCONFIG = {
  compilerOptions: { strict: true, module: "nodenext", target: "es2023", types: ["node"] },
  files: ["consumer.ts"],
};

function installsAndRuns(source: string, prefix?: string): void {
  const cwd = mkdtempSync(join(root, "user-"));
  const bin = prefix ? join(prefix, "bin") : dirname(process.execPath);
  const env = {
    ...process.env,
    PATH: bin + delimiter + process.env.PATH,
    ...(prefix && { npm_config_nodedir: prefix }),
  };
  const shell = (line: string): string =>
    execFileSync("bash", ["-o", "pipefail", "-c", line], { cwd, env, encoding: "utf8", stdio: "pipe" });
  writeFileSync(join(cwd, "package.json"), JSON.stringify({ type: "module", allowScripts: { roaring: true } }));
  writeFileSync(join(cwd, "tsconfig.json"), JSON.stringify(TSCONFIG));
  writeFileSync(join(cwd, "consumer.ts"), CONSUMER);
  shell(`npm install --no-audit '${source}' @types/node@20`);
  const installed = join(cwd, "node_modules", "rowless");
  cpSync(join(installed, "examples"), join(cwd, "examples"), { recursive: true });
  for (const [, link] of readFileSync(join(installed, "README.md"), "utf8").matchAll(
    /\]\(((?:docs|examples)\/[^)#]*)/g,
  ))
    assert.ok(existsSync(join(installed, link)), link);
  // The AWS SDK is not installed, so this reaches no server.
  assert.match(
    shell("npx rowless run --table t=s3://bucket/t -c 'SELECT * FROM t' 2>&1 || true"),
    "npm install @aws-sdk/client-s3",
  );
  assert.is(
    Number.parseInt(shell("node -p process.versions.node"), 10) > 20,
    prefix !== undefined || !process.version.startsWith("v20"),
  );

  const job = "examples/job.sql --allow docs=examples/eligible.mask --param q=@examples/query.json";
  assert.match(shell(`npx rowless explain ${job}`), "transitions 2 → 0");
  assert.is(shell(`npx rowless run ${job} --format jsonl`), '{"inserted":10}\n');
  assert.match(shell("npx rowless test examples/rule --rules examples/rule/flip-negated-sort.ts 2>&1"), "3 passed");
  assert.is(
    shell(
      "node_modules/.bin/rowless run --table d=examples/docs --format jsonl -c 'SELECT 1 AS n FROM d a, d b, d c, d e' 2>&1 | head -1",
    ),
    '{"n":1}\n',
  );
  assert.is(shell(`'${resolve("node_modules/.bin/tsc")}' && node consumer.js`), '[2,10,"usage",1,1,1]\n');

  writeFileSync(join(cwd, "app.js"), THREADED_APP);
  const [documented] = /(?<=npx )esbuild .*/.exec(readFileSync(join(installed, "docs", "bundling.md"), "utf8"));
  for (const line of [documented, documented.replace(/(--external:\S+ )+/, "--external:rowless ")]) {
    shell(`rm -rf big && '${resolve("node_modules/.bin")}'/${line}`);
    assert.is(shell("ROWLESS_THREADS=2 node out/app.mjs"), `[${180_000 * 179_999},2,true]\n`, line);
  }
}

/** The files that git tracks, as they are now, in a repository of their own. Packing builds, which would disturb other tests here. */
function checkout(): string {
  const copy = join(root, "rowless");
  for (const file of execFileSync("git", ["ls-files", "-z"], { encoding: "utf8" }).split("\0").filter(Boolean))
    cpSync(file, join(copy, file));
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@localhost", ...args], {
      cwd: copy,
      stdio: "pipe",
    });
  git("init");
  git("add", "--all");
  git("commit", "--message", "Snapshot");
  return copy;
}

const repository = checkout();
symlinkSync(resolve("node_modules"), join(repository, "node_modules"));
execFileSync("npm", ["pack", "--pack-destination", root], { cwd: repository, stdio: "pipe" });
const tarball = join(
  root,
  readdirSync(root).find((name) => name.endsWith(".tgz")),
);

test("from the tarball", () => installsAndRuns(tarball));
test("from the tarball, on a current Node", () => installsAndRuns(tarball, newer));
test("from a git URL", () => installsAndRuns(`git+${pathToFileURL(repository)}`));

test.run();
