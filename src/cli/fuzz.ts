/** `rowless fuzz`. */
import { dirname, relative, resolve } from "node:path";
import { quote } from "shlex";
import { RowlessError, stopIfAborted } from "../common/errors.ts";
import { readText } from "../common/files.ts";
import { clip, counted, grouped, printable } from "../common/source.ts";
import { scriptOf } from "../fuzz/case.ts";
import { draftsIn, type GivenDraft } from "../fuzz/given-drafts.ts";
import { type Finding, Search } from "../fuzz/search.ts";
import { EXIT } from "./exit.ts";
import { compileEach, type InputFlags } from "./input.ts";
import { settingsFromFlags } from "./options/settings.ts";
import { checkNotAnInput, writeText } from "./output-path.ts";
import { withProgress } from "./progress.ts";
import { colorsFor, warn, writeVerbatim } from "./terminal.ts";

interface FuzzFlags extends InputFlags {
  readonly seconds: string;
  readonly seed: string;
  readonly output?: string;
}

function parseNumbers({ seconds, seed }: FuzzFlags): { seconds: number; seed: number } {
  if (!/^\d+(\.\d+)?$/.test(seconds) || Number(seconds) === 0)
    throw new RowlessError("usage", `--seconds takes a number above 0, not '${clip(seconds)}'`);
  if (!/^\d+$/.test(seed) || Number(seed) >= 2 ** 32)
    throw new RowlessError("usage", `--seed takes a whole number from 0 to ${2 ** 32 - 1}, not '${clip(seed)}'`);
  return { seconds: Number(seconds), seed: Number(seed) };
}

/** Undefined if statements are to be generated. The rules are off, since one that breaks a plan is for the search to report. */
async function givenDrafts(files: readonly string[], flags: FuzzFlags): Promise<GivenDraft[] | undefined> {
  if (files.length === 0 && flags.c === undefined) {
    const unused = (["table", "allow", "block", "restrict", "sandbox"] as const).find((name) => flags[name]);
    if (unused)
      throw new RowlessError(
        "usage",
        `--${unused} needs a file of statements, since generated ones have their own tables`,
      );
    return undefined;
  }
  const drafts: GivenDraft[] = [];
  await compileEach(files, { ...flags, only: [] }, (compilation, name) => {
    if (flags.output !== undefined) checkNotAnInput(flags.output, compilation);
    if (!compilation.script) warn(`${name}: another engine's plan cannot be run`);
    for (const draft of draftsIn(compilation)) drafts.push(draft);
  });
  if (drafts.length === 0)
    throw new RowlessError("usage", "the input holds no query, insert or plan to generate data for");
  return drafts;
}

/** The options that the counter-example fails under, with paths as seen from `folder`. */
function optionsFor({ case: { only } }: Finding, flags: FuzzFlags, folder: string): string {
  const paths = (name: "rules" | "functions"): string[] =>
    (flags[name] ?? []).flatMap((path) => [`--${name}`, relative(folder, path)]);
  const each = (name: string, values: readonly string[] = []): string[] =>
    values.flatMap((value) => [`--${name}`, value]);
  const params = flags.param?.map((pair) =>
    pair.replace(/^([^=]+=@)(.+)/s, (_, head, path) => head + relative(folder, path)),
  );
  return [
    paths("rules"),
    paths("functions"),
    each("only", only ?? flags.only),
    each("disable", flags.disable),
    each("param", params),
  ]
    .flat()
    .map(quote)
    .join(" ");
}

async function showFinding(finding: Finding, flags: FuzzFlags): Promise<void> {
  const { bold, red } = colorsFor(process.stdout);
  const { rule = "the rewrite", kind, detail } = finding.fault;
  const { output } = flags;
  const options = optionsFor(finding, flags, dirname(output ?? "."));
  const script = (options && `-- options: ${printable(options)}\n`) + scriptOf(finding.case);
  process.exitCode = EXIT.failed;
  process.stdout.write(
    `${bold(red("FAIL"))} ${printable(`${rule} ${kind === "answer" ? "changed the answer: " : ""}${detail}`)}\n\n`,
  );
  writeVerbatim(`${script}\n`);
  if (output === undefined) return;
  await writeText(output, script);
  const command = `rowless run ${quote(output)} --verify ${optionsFor(finding, flags, ".")}`;
  process.stdout.write(`${printable(`wrote ${output}; to see it fail: ${command.trim()}`)}\n\n`);
}

function firingsText({ firings, cases }: Search, seed: number): string {
  const width = grouped(cases).length;
  const lines = Array.from(firings, ([rule, count]) => `  ${grouped(count).padStart(width)}  ${printable(rule)}\n`);
  return `${counted(cases, "case")} from seed ${seed}. Each rule fired in this many:\n${lines.join("")}`;
}

export async function fuzz(files: readonly string[], flags: FuzzFlags): Promise<void> {
  const { seconds, seed } = parseNumbers(flags);
  const modules = flags.rules ?? [];
  if (
    [...modules, ...(flags.functions ?? [])].some(
      (path) => flags.output !== undefined && resolve(path) === resolve(flags.output),
    )
  )
    throw new RowlessError("usage", `--output ${flags.output} would write over a module`, {
      hint: "choose another path",
    });
  const { rules, functions, params, only, disable, exact } = await settingsFromFlags(flags);
  if (modules.length > 0 && rules?.length === 0)
    throw new RowlessError("bad-rule", `${modules.join(", ")} exports no rule`);
  const settings = { rules, functions, params, only, disable, exact };
  const source = modules.length > 0 ? (await Promise.all(modules.map((path) => readText(path)))).join("\n") : undefined;
  const drafts = await givenDrafts(files, flags);
  const { search, finding, signal } = await withProgress(async ({ signal, report }) => {
    const search = new Search({ settings, seed, seconds, source, drafts, signal, report });
    return { search, finding: await search.run(), signal };
  });

  for (const draft of drafts ?? [])
    if (search.obstacles.has(draft)) warn(`${draft.place} could not be run: ${search.obstacles.get(draft)}`);
  if (finding) await showFinding(finding, flags);
  process.stdout.write(firingsText(search, seed));
  if (finding) return;
  stopIfAborted(signal);
  const idle = [...search.firings].filter(([, count]) => count === 0).map(([rule]) => rule);
  if (modules.length > 0 && idle.length > 0)
    throw new RowlessError(
      "usage",
      `${idle.join(", ")} never fired, and so ${idle.length > 1 ? "were" : "was"} not tested`,
      {
        hint: "give a file with a statement on which it fires, or more --seconds",
      },
    );
  if (search.cases === 0) throw new RowlessError("usage", "no case was run, so nothing was tested");
  process.stdout.write(`${colorsFor(process.stdout).green("no counter-example found")}\n`);
}
