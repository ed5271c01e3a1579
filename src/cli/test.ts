import { printable } from "../common/source.ts";
import { EXIT } from "./exit.ts";
import { findInputs } from "./golden/find.ts";
import { failureText } from "./golden/report.ts";
import { runGolden } from "./golden/run.ts";
import type { Flags } from "./options/flags.ts";
import { settingsFromFlags } from "./options/settings.ts";
import { colorsFor } from "./terminal.ts";

export async function test(paths: readonly string[], flags: Flags & { readonly update?: boolean }): Promise<void> {
  const colors = colorsFor(process.stdout);
  const settings = await settingsFromFlags(flags);
  const inputs = await findInputs(paths, settings);
  let failed = 0;
  let updated = 0;
  for (const input of inputs) {
    const { failures, written } = await runGolden(input, { settings, update: flags.update });
    if (written) {
      updated++;
      process.stdout.write(`${colors.yellow("wrote")} ${printable(written)}\n`);
    }
    if (failures.length > 0) {
      failed++;
      process.stdout.write(`${failureText(input, failures, colors)}\n`);
    }
  }
  const summary = `${inputs.length - failed} passed, ${failed} failed${flags.update ? `, ${updated} updated` : ""}`;
  process.stdout.write(`${(failed > 0 ? colors.red : colors.green)(summary)}\n`);
  if (failed > 0) process.exitCode = EXIT.failed;
}
