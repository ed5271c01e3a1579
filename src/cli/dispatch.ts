/** Runs one command line. Its outcome is on the standard streams and in `process.exitCode`. */

import { CommanderError } from "commander";
import { asRowlessError } from "../common/errors.ts";
import { withFlagNames } from "../common/option-names.ts";
import { EXIT } from "./exit.ts";
import { usageError } from "./options/flags.ts";
import { program } from "./program.ts";
import { fail } from "./terminal.ts";

export async function dispatch(args: readonly string[]): Promise<void> {
  try {
    await withFlagNames(() => program.parseAsync(args, { from: "user" }));
  } catch (error) {
    if (!(error instanceof CommanderError)) fail(asRowlessError(error));
    else if (error.exitCode === 0) return;
    else if (error.code === "commander.help") process.exitCode = EXIT.error;
    else fail(usageError(error, "--help shows the usage and an example"));
  }
}
