// Compiles each file of kernels/ to a WebAssembly module, and writes it as TypeScript with the types of its exports.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

const TARGET = "src/columnar/wasm/generated";
const CACHE = "node_modules/.cache/rowless-kernels";
const FLAGS = ["-O3", "--enable", "simd", "--runtime", "stub", "--importMemory", "--noExportMemory", "--noAssert"];
const SHARED = [...FLAGS, "--enable", "threads", "--sharedMemory", "--maximumMemory", "65536"];

/** A file's text, with that of all that it imports. */
function withImports(path) {
  const text = readFileSync(path, "utf8");
  const imported = Array.from(text.matchAll(/from "(\.[^"]+)"/g), ([, name]) => join(dirname(path), `${name}.ts`));
  return text + imported.map(withImports).join("");
}

async function compiled(path, flags) {
  const digest = createHash("sha256").update(flags + withImports(path));
  const cached = join(CACHE, digest.digest("hex"));
  if (!existsSync(cached)) {
    const { default: asc } = await import("assemblyscript/asc");
    const output = {};
    const writeFile = (name, contents) => (output[name] = contents);
    const { error } = await asc.main([path, ...flags, "-o", "wasm", "-t", "text"], {
      stderr: process.stderr,
      writeFile,
    });
    if (error) throw error;
    // Every module would put its data at the same address of the one memory.
    if (/^ \(data /m.test(output.text)) throw new Error(`${path} has static data. Pass it a table by address.`);
    writeFileSync(cached, output.wasm);
  }
  return readFileSync(cached).toString("base64");
}

const typeOf = (type) => (/^[iu]64$/.test(type) ? "bigint" : type === "void" ? "void" : "number");

function signaturesIn(path) {
  const exported = readFileSync(path, "utf8").matchAll(/^export function (\w+)\(([^)]*)\): (\w+)/gm);
  return Array.from(exported, ([, name, parameters, result]) => {
    const typed = Array.from(parameters.matchAll(/(\w+): (\w+)/g), ([, each, type]) => `${each}: ${typeOf(type)}`);
    return `  ${name}(${typed.join(", ")}): ${typeOf(result)};\n`;
  });
}

/** The kernels of kernels/vectors/ also run on memories that are not shared, which the collector frees promptly. */
async function moduleText(path) {
  const name = basename(path, ".ts").replace(/-(.)/g, (_, letter) => letter.toUpperCase());
  const type = `${name[0].toUpperCase()}${name.slice(1)}Kernels`;
  const variants = basename(dirname(path)) === "vectors" ? [SHARED, FLAGS] : [SHARED];
  const codes = [];
  for (const flags of variants) codes.push(`"${await compiled(path, flags)}"`);
  return `// Made by scripts/kernels.js from ${path}.
import { type KernelModule, kernelModule } from "../kernels.ts";

export interface ${type} {
${signaturesIn(path).join("")}}

export const ${name}Kernels: KernelModule<${type}> = kernelModule(${codes.join(", ")});
`;
}

const sources = readdirSync("kernels", { recursive: true }).filter((it) => it.endsWith(".ts") && dirname(it) !== "lib");
for (const folder of [TARGET, CACHE]) mkdirSync(folder, { recursive: true });
for (const name of readdirSync(TARGET)) if (!sources.some((it) => basename(it) === name)) rmSync(join(TARGET, name));
for (const source of sources) {
  const [target, text] = [join(TARGET, basename(source)), await moduleText(join("kernels", source))];
  if (!existsSync(target) || readFileSync(target, "utf8") !== text) writeFileSync(target, text);
}
