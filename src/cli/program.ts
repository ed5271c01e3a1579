/** The commands and their help. Each loads its code only when it runs, so that none pays for another's libraries. */
import { Command, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { rulesFlag, throwing, withSharedFlags } from "../options/flags.ts";

export const program = throwing(new Command("rowless"))
  .description("Rewrites query plans so that fewer rows are read and the data stays columnar.")
  .version(manifest.version)
  .addHelpText("after", examples(["rowless explain job.sql --allow docs=eligible.mask", "rowless help explain"]));

function examples(lines: readonly string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

const command = (name: string, description: string, ...lines: string[]): Command =>
  program.command(name).description(description).addHelpText("after", examples(lines));

const withInput = (reader: Command, files = "[file]"): Command =>
  reader
    .argument(files, "SQL, plan text or an engine's plan; - or none for standard input")
    .option("-c <text>", "take the input from the command line");

withSharedFlags(
  withInput(
    command(
      "optimize",
      "print the optimized plan",
      "rowless optimize job.sql --allow docs=eligible.mask",
      "rowless optimize --table t=data/ -c 'SELECT id FROM t ORDER BY id LIMIT 5'",
      "rowless optimize < spark-explain.txt",
    ),
  ),
).action(async (file, flags) => (await import("./optimize.ts")).optimize(file, flags));

withSharedFlags(
  withInput(
    command(
      "explain",
      "show the plan before and after, and what the rules did",
      "rowless explain job.sql --allow docs=eligible.mask --param q=@query.json",
      "rowless explain job.sql --steps",
      "rowless explain spark-explain.txt --format json",
      "rowless explain plans/*.txt --format html > plans.html",
    ),
    "[file...]",
  )
    .option("--steps", "show what each firing changed")
    .addOption(
      new Option("--format <format>", "how to print it").choices(["text", "json", "mermaid", "html"]).default("text"),
    ),
).action(async (files, flags) => (await import("./explain.ts")).explain(files, flags));

withSharedFlags(
  withInput(
    command(
      "check",
      "fail on missing, needless or too many transitions",
      "rowless check plans/*.txt --max-transitions 2",
      "rowless check job.sql --format json",
    ),
    "[file...]",
  )
    .option("--max-transitions <n>", "fail a plan that has more transitions than this")
    .addOption(new Option("--format <format>", "how to print it").choices(["text", "json"]).default("text")),
).action(async (files, flags) => (await import("./check.ts")).check(files, flags));

withSharedFlags(
  command(
    "test",
    "compare each input's optimized plan with its golden file",
    "rowless test golden/",
    "rowless test golden/ --rules my-rules.ts --update",
  )
    .argument("<dir...>", "folders to search for *.sql, *.plan and *.txt, or such files")
    .option("--update", "write the golden files"),
).action(async (paths, flags) => (await import("./test.ts")).test(paths, flags));

command("rules", "list the rules by phase", "rowless rules", "rowless rules --rules my-rules.ts")
  .addOption(rulesFlag())
  .action(async (flags) => (await import("./rules.ts")).rules(flags));
