// Compiles kernels/ to WebAssembly and writes it as a module, so that it loads with no file to find.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";

const TARGET = "src/columnar/wasm/generated.ts";
const FLAGS = ["-O3", "--enable", "simd", "--runtime", "stub", "--importMemory", "--noExportMemory", "--noAssert"];

const SHARED = ["--enable", "threads", "--sharedMemory", "--maximumMemory", "65536"];

const sources = readdirSync("kernels").map((name) => `kernels/${name}`);
const digest = createHash("sha256")
  .update(
    FLAGS.concat(
      SHARED,
      sources.map((path) => readFileSync(path, "utf8")),
    ).join("\n"),
  )
  .digest("hex");

if (!existsSync(TARGET) || !readFileSync(TARGET, "utf8").includes(digest)) {
  const { default: asc } = await import("assemblyscript/asc");
  let text = `// Made by scripts/kernels.js from ${digest}.\n`;
  for (const [name, flags] of Object.entries({ WASM: FLAGS, SHARED_WASM: [...FLAGS, ...SHARED] })) {
    const writeFile = (_, bytes) =>
      (text += `export const ${name}: string = "${Buffer.from(bytes).toString("base64")}";\n`);
    const { error } = await asc.main([...sources, ...flags, "-o", "kernels.wasm"], {
      stderr: process.stderr,
      writeFile,
    });
    if (error) throw error;
  }
  writeFileSync(TARGET, text);
}
