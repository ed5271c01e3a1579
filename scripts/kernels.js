// Compiles kernels/ to WebAssembly and writes it as a module, so that it loads with no file to find.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";

const TARGET = "src/columnar/wasm/generated.ts";
const FLAGS = ["-O3", "--enable", "simd", "--runtime", "stub", "--importMemory", "--noExportMemory", "--noAssert"];

const sources = readdirSync("kernels").map((name) => `kernels/${name}`);
const digest = createHash("sha256")
  .update(FLAGS.concat(sources.map((path) => readFileSync(path, "utf8"))).join("\n"))
  .digest("hex");

if (!existsSync(TARGET) || !readFileSync(TARGET, "utf8").includes(digest)) {
  const { default: asc } = await import("assemblyscript/asc");
  let wasm;
  const writeFile = (_, bytes) => (wasm = Buffer.from(bytes));
  const { error } = await asc.main([...sources, ...FLAGS, "-o", "kernels.wasm"], { stderr: process.stderr, writeFile });
  if (error) throw error;
  writeFileSync(
    TARGET,
    `// Made by scripts/kernels.js from ${digest}.\nexport const WASM: string = "${wasm.toString("base64")}";\n`,
  );
}
