/** `rowless run`. */

import { once } from "node:events";
import { RowlessError, stopIfAborted } from "../common/errors.ts";
import { clip, printable } from "../common/source.ts";
import type { Compilation } from "../compiler/index.ts";
import { type Result, Session } from "../session/index.ts";
import { describeVerification, verify } from "../session/verify/index.ts";
import type { Txn } from "../storage/table.ts";
import { type EngineFlags, withEngine } from "./engine.ts";
import { EXIT } from "./exit.ts";
import { compileInput, type InputFlags } from "./input.ts";
import { checkNotAnInput } from "./output-path.ts";
import { clearProgress, type Progress, withProgress } from "./progress.ts";
import { csvLines, jsonLines, tableLines } from "./results.ts";
import { colorsFor } from "./terminal.ts";

interface RunFlags extends InputFlags, EngineFlags {
  readonly format?: "table" | "jsonl" | "csv";
  readonly output?: string;
  readonly optimize: boolean;
  readonly verify?: boolean;
  readonly txn?: string;
}

function parseTxn({ txn }: RunFlags): Txn | undefined {
  if (txn === undefined) return undefined;
  const [, app, version] = /^(.+)=(\d{1,15})$/s.exec(txn) ?? [];
  if (app !== undefined) return { app, version: Number(version) };
  throw new RowlessError("usage", `--txn takes APP=N, not '${clip(txn)}'`, {
    hint: "for example --txn nightly-load=42",
  });
}

function checkFlags({ format, output, optimize, verify, engine }: RunFlags): void {
  const refuse = (message: string): never => {
    throw new RowlessError("usage", message);
  };
  if (verify && !optimize)
    refuse("--verify compares the plans before and after optimizing, so it cannot go with --no-optimize");
  if (verify && engine !== undefined) refuse("--verify runs plans locally, so it cannot go with --engine");
  if (output === undefined) return;
  if (verify) refuse("--verify writes nothing, so it cannot go with --output");
  if (format) refuse("--format is for standard output; the name of the --output file says its format");
  if (!/\.(parquet|arrow|csv|jsonl)$/i.test(output))
    refuse(`--output takes a .parquet, .arrow, .csv or .jsonl file, not '${clip(output)}'`);
}

/** Keeps pace with the reader, and stops the query if the reader has gone. */
async function print(result: Result, { format }: RunFlags, signal: AbortSignal): Promise<void> {
  const { stdout } = process;
  const writers = {
    table: () => tableLines(result, colorsFor(stdout), stdout.isTTY),
    jsonl: () => jsonLines(result),
    csv: () => csvLines(result, stdout.isTTY),
  };
  for await (const text of writers[format ?? "table"]()) {
    if (stdout.isTTY) clearProgress();
    const isOpen =
      stdout.write(text) ||
      (await once(stdout, "drain", { signal }).then(
        () => true,
        () => false,
      ));
    // A query stops itself at Ctrl-C, and an insert that has committed must not look as if it failed.
    if (isOpen) continue;
    stopIfAborted(signal);
    return;
  }
}

async function save(path: string, compilation: Compilation, attendant: Progress): Promise<void> {
  const last = compilation.script?.statements.at(-1);
  if (
    compilation.script &&
    (last?.kind !== "Plan" || last.at !== compilation.script.lastAt || last.plan.kind === "Write")
  )
    throw new RowlessError("usage", "--output needs a script that ends with a query");
  checkNotAnInput(path, compilation);
  const { writeOutput } = await import("../storage/output.ts");
  const asText = /\.csv$/i.test(path) ? csvLines : /\.jsonl$/i.test(path) ? jsonLines : undefined;
  await writeOutput(path, () => new Session().run(compilation, attendant), asText);
}

async function verifyAll(compilation: Compilation, flags: RunFlags, attendant: Progress): Promise<void> {
  const { bold, green, red, yellow } = colorsFor(process.stderr);
  const labels = {
    same: green("verified"),
    noted: yellow("note"),
    inconclusive: yellow("inconclusive"),
    different: red("failed"),
  };
  for await (const verification of verify(compilation, attendant)) {
    const { kind, line, error, result } = verification;
    const place = printable(`${compilation.source.file ?? "<input>"}:${line}`);
    clearProgress();
    process.stderr.write(`${bold(place)}: ${labels[kind]}: ${printable(describeVerification(verification))}\n`);
    if (kind === "different") {
      process.exitCode = EXIT.failed;
      return;
    }
    if (error) throw error;
    if (result) await print(result, flags, attendant.signal);
  }
}

export async function run(file: string | undefined, flags: RunFlags): Promise<void> {
  checkFlags(flags);
  const txn = parseTxn(flags);
  await withEngine(flags, async (engine) => {
    const calledAt = performance.now();
    const compilation = await compileInput(file, flags.optimize ? flags : { ...flags, only: [] }, engine);
    await withProgress(async (watcher) => {
      const attendant = { ...watcher, engine, txn, calledAt };
      if (flags.verify) await verifyAll(compilation, flags, attendant);
      else if (flags.output !== undefined) await save(flags.output, compilation, attendant);
      else await print(await new Session().run(compilation, attendant), flags, attendant.signal);
    });
  });
}
