// Bundles the command and the two library entries into dist/, and writes their type declarations.
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, rmSync } from "node:fs";
import { build } from "esbuild";
import "./kernels.js";

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

// Most of these are hundreds of small modules, which load many times faster as one.
const BUNDLED = new Set([
  "chevrotain",
  "commander",
  "diff",
  "fastest-levenshtein",
  "lossless-json",
  "picocolors",
  "shlex",
  "string-width",
  "ts-pattern",
  "wrap-ansi",
]);

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: { index: "src/index.ts", rules: "src/rules.ts", cli: "src/cli/main.ts" },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  external: Object.keys(dependencies).filter((name) => !BUNDLED.has(name)),
  // Bundled CommonJS packages call `require`, which a module lacks.
  banner: {
    js: 'import { createRequire as __require_from } from "node:module"; const require = __require_from(import.meta.url);',
  },
  logLevel: "warning",
});
// `explain --format html` reads these from beside its own module.
for (const name of ["page.css", "page.js"]) copyFileSync(`src/explain/pictures/${name}`, `dist/${name}`);
if (!process.argv.includes("--no-types"))
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });
