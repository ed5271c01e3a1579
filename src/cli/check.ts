import { RowlessError } from "../common/errors.ts";
import { clip, counted, printable } from "../common/source.ts";
import { operatorsOf } from "../plan/tree.ts";
import type { Compiled } from "../report/compiled.ts";
import { explanationOfAll } from "../report/json.ts";
import { verdictOf } from "../report/verdict.ts";
import { EXIT } from "./exit.ts";
import { compileEach, type InputFlags } from "./input.ts";
import { colorsFor, warn, writeJson } from "./terminal.ts";

interface CheckFlags extends InputFlags {
  readonly format: "text" | "json";
  readonly maxTransitions?: string;
}

const UNFINISHED =
  "this adaptive plan has not finished, so it may lack the transitions that it will run with; " +
  "run the query, then explain the same DataFrame";

function limitOf(typed: string | undefined): number {
  if (typed === undefined) return Infinity;
  if (/^\d+$/.test(typed)) return Number(typed);
  throw new RowlessError("usage", `--max-transitions takes a whole number, 0 or more, not '${clip(typed)}'`);
}

export async function check(files: readonly string[], flags: CheckFlags): Promise<void> {
  const limit = limitOf(flags.maxTransitions);
  const { bold, green, red } = colorsFor(process.stdout);
  const kept: Compiled[] = [];
  let passed = 0;
  let failed = 0;
  const unread = await compileEach(files, flags, (compilation) => {
    const name = compilation.source.file ?? "<input>";
    if (compilation.plans.length === 0) warn(`${name}: there is no query, insert or plan to check`);
    if (flags.format === "json") kept.push(compilation);
    for (const plan of compilation.plans) {
      const isUnfinished = operatorsOf(plan.trace.before).some((node) => node.kind === "Foreign" && node.unfinished);
      if (isUnfinished) warn(`${name}:${plan.line}: ${UNFINISHED}`);
      const findings = verdictOf(plan, limit);
      if (findings.length > 0) failed++;
      else passed++;
      if (flags.format === "json") continue;
      for (const { line, code, message } of findings)
        process.stdout.write(`${bold(printable(`${name}:${line}`))}: ${red(code)}: ${printable(message)}\n`);
    }
  });
  if (unread === 0 && failed > 0) process.exitCode = EXIT.failed;
  if (unread >= Math.max(files.length, 1)) return;
  const summary = `${counted(passed, "plan")} passed, ${failed} failed${unread > 0 ? `, ${counted(unread, "file")} not read` : ""}`;
  if (flags.format === "json") writeJson(explanationOfAll(kept, limit));
  else process.stdout.write(`${(failed + unread > 0 ? red : green)(summary)}\n`);
}
