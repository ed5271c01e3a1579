/** Imports run one way. */
import { readdirSync, readFileSync } from "node:fs";
import { posix, sep } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";

/** What each part may import, apart from itself and `base`. A part may name only those above it. */
const PARTS: Record<string, readonly string[]> = {
  base: [],
  text: [],
  plan: [],
  grammar: ["plan"],
  mask: ["plan"],
  layout: ["plan"],
  rewrite: ["plan", "layout"],
  rules: ["plan", "mask", "layout", "rewrite"],
  "rules-entry": ["plan", "rewrite"],
  bind: ["plan", "grammar", "layout"],
  dialects: ["plan", "layout"],
  explain: ["plan", "layout", "rewrite"],
  batch: ["plan"],
  storage: ["text", "plan", "mask", "batch"],
  wasm: [],
  vector: ["plan", "batch", "wasm"],
  indexes: ["text", "plan", "mask", "batch", "storage", "vector"],
  exec: ["indexes", "plan", "mask", "batch", "storage", "vector", "wasm"],
  spark: ["plan", "mask", "batch", "storage", "exec"],
  compile: ["plan", "grammar", "mask", "layout", "rewrite", "rules", "bind", "dialects", "storage"],
  session: ["spark", "indexes", "plan", "mask", "layout", "rewrite", "bind", "batch", "storage", "exec", "compile"],
  library: ["plan", "spark", "mask", "rewrite", "explain", "storage", "compile", "session"],
  options: ["text", "rules-entry", "compile"],
  golden: ["text", "plan", "rewrite", "explain", "compile", "options", "session"],
  cli: [
    "spark",
    "text",
    "mask",
    "rewrite",
    "explain",
    "compile",
    "options",
    "golden",
    "plan",
    "batch",
    "storage",
    "session",
  ],
};

const LOOSE_FILES: Record<string, string> = {
  "src/common/arguments.ts": "base",
  "src/common/errors.ts": "base",
  "src/common/limits.ts": "base",
  "src/common/source.ts": "base",
  "src/common/files.ts": "text",
  "src/rules.ts": "rules-entry",
  "src/index.ts": "library",
};

const ONLY_USER = {
  chevrotain: "grammar",
  roaring: "mask",
  "@grpc": "spark",
  "apache-arrow": "storage",
  "parquet-wasm": "storage",
};
const HEAVY = ["apache-arrow", "parquet-wasm", "roaring", "jiti", "@grpc", "protobufjs"];

interface Import {
  readonly from: string;
  /** A path from the root, or a package's name. */
  readonly to: string;
  /** Whether loading `from` loads it. */
  readonly eager: boolean;
}

const partOf = (file: string): string => LOOSE_FILES[file] ?? file.replace(/^src\//, "").split("/")[0];

function importsOf(from: string): Import[] {
  const pattern = /^(?:import|export) (type )?(?:[^;"=]* from )?"([^"]+)"|\b(import)\("([^"]+)"\)/gm;
  return Array.from(readFileSync(from, "utf8").matchAll(pattern), ([, typeOnly, written, dynamic, name = written]) => ({
    from,
    to: name.startsWith(".") ? posix.join(posix.dirname(from), name) : name.split("/")[0],
    eager: !typeOnly && !dynamic,
  }));
}

const files = ["grammar", "rules", "src"]
  .flatMap((root) => readdirSync(root, { recursive: true }).map((name) => `${root}/${name}`.replaceAll(sep, "/")))
  .filter((file) => file.endsWith(".ts"));
const imports = files.flatMap(importsOf);

const none = (found: readonly Import[]): void =>
  assert.equal(
    found.map(({ from, to }) => `${from} → ${to}`),
    [],
  );

test("every file is in a part, and the parts have no cycle", () => {
  const order = Object.keys(PARTS);
  assert.equal(
    files.filter((file) => !order.includes(partOf(file))),
    [],
  );
  for (const [i, part] of order.entries())
    assert.ok(
      PARTS[part].every((used) => order.slice(0, i).includes(used)),
      part,
    );
});

test("each part imports only what it may", () => {
  const allowed = ({ from, to }: Import): boolean =>
    ["base", partOf(from), ...PARTS[partOf(from)]].includes(partOf(to));
  none(imports.filter((found) => found.to.endsWith(".ts") && !allowed(found)));
});

test("each of the big packages has one user", () => {
  for (const [name, part] of Object.entries(ONLY_USER)) {
    const users = imports.filter(({ to }) => to === name).map(({ from }) => partOf(from));
    assert.equal([...new Set(users)], [part], name);
  }
});

test("rules do no I/O, and none imports another", () => {
  const ofRules = imports.filter(({ from }) => partOf(from) === "rules" && from !== "rules/index.ts");
  const isRule = (file: string): boolean =>
    file.startsWith("rules/") && readFileSync(file, "utf8").includes("defineRule(");
  none(ofRules.filter(({ to }) => to.startsWith("node:") || isRule(to)));
});

test("no entry loads Arrow, Parquet or roaring until it needs them", () => {
  const loaded = new Set(["src/index.ts", "src/rules.ts", "src/cli/main.ts", "src/cli/optimize.ts"]);
  for (const file of loaded) for (const { from, to, eager } of imports) if (eager && from === file) loaded.add(to);
  assert.ok(loaded.has("chevrotain"));
  assert.equal(
    HEAVY.filter((name) => loaded.has(name)),
    [],
  );
});

test.run();
