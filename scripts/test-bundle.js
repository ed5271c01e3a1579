// Compiles test files in one build, so that a test's process loads a few chunks and not hundreds of TypeScript modules.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { SourceMap } from "node:module";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const { dependencies, devDependencies, optionalDependencies, peerDependencies } = manifest;

// Each of these is dozens or hundreds of modules, and none finds files by its own location.
const BUNDLED = new Set(["chevrotain", "diff", "fast-check", "hyparquet"]);
const packages = Object.keys({ ...dependencies, ...devDependencies, ...optionalDependencies, ...peerDependencies });

/** Keeps `import.meta.url` the address of the source file, beside which a module looks for its assets. */
const sourceUrls = {
  name: "source-urls",
  setup: (builder) =>
    builder.onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replaceAll("import.meta.url", JSON.stringify(pathToFileURL(path))),
      loader: "ts",
    })),
};

/** Gives the path of each file's compiled form, which lasts until this process exits. */
export async function bundle(files) {
  // The folder is inside the checkout so that the compiled tests find its packages.
  mkdirSync(".test-build", { recursive: true });
  const folder = mkdtempSync(resolve(".test-build", "run-"));
  process.on("exit", () => rmSync(folder, { recursive: true }));
  await build({
    entryPoints: files.map((file, index) => ({ in: resolve(file), out: `${index}` })),
    outdir: folder,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    external: [manifest.name, ...packages.filter((name) => !BUNDLED.has(name))],
    sourcemap: "external",
    sourcesContent: false,
    plugins: [sourceUrls],
    logLevel: "error",
  });
  return files.map((_, index) => join(folder, `${index}.mjs`));
}

/** Points stack frames at the source. Node's `--enable-source-maps` would parse every map in every process. */
export const withSourcePositions = (output) =>
  output.replace(/(file:\S+\.mjs):(\d+):(\d+)/g, (frame, url, line, column) => {
    const path = `${fileURLToPath(url)}.map`;
    if (!existsSync(path)) return frame;
    const entry = new SourceMap(JSON.parse(readFileSync(path, "utf8"))).findEntry(line - 1, column - 1);
    if (!entry.originalSource) return frame;
    return `${resolve(dirname(path), entry.originalSource)}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
  });
