import picocolors from "picocolors";
import { printable } from "../common/source.ts";
import { type GoldenCase, goldenJunitXml } from "../report/ci-formats.ts";
import { EXIT } from "./exit.ts";
import { findInputs, findOrphans } from "./golden/find.ts";
import { failureText } from "./golden/report.ts";
import { runGolden } from "./golden/run.ts";
import type { Flags } from "./options/flags.ts";
import { settingsFromFlags } from "./options/settings.ts";
import { colorsFor, warn } from "./terminal.ts";

export async function test(
  paths: readonly string[],
  flags: Flags & { readonly update?: boolean; readonly format?: "text" | "junit" },
): Promise<void> {
  const isText = flags.format !== "junit";
  const colors = isText ? colorsFor(process.stdout) : picocolors.createColors(false);
  const cases: GoldenCase[] = [];
  const settings = await settingsFromFlags(flags);
  const inputs = await findInputs(paths, settings);
  let failed = 0;
  let updated = 0;
  for (const input of inputs) {
    const { failures, written, unproven = [] } = await runGolden(input, { settings, update: flags.update });
    const text = failureText(input, failures, colors);
    cases.push({ file: input, failure: text.trimEnd().split("\n").slice(1), notes: unproven });
    for (const note of unproven) process.stderr.write(`${printable(`${input}: ${note}`)}\n`);
    if (written) {
      updated++;
      if (isText) process.stdout.write(`${colors.yellow("wrote")} ${printable(written)}\n`);
    }
    if (failures.length > 0) {
      failed++;
      if (isText) process.stdout.write(`${text}\n`);
    }
  }
  for (const golden of await findOrphans(paths)) warn(`${golden} has no input`);
  const summary = `${inputs.length - failed} passed, ${failed} failed${flags.update ? `, ${updated} updated` : ""}`;
  process.stdout.write(isText ? `${(failed > 0 ? colors.red : colors.green)(summary)}\n` : goldenJunitXml(cases));
  if (failed > 0) process.exitCode = EXIT.failed;
}
