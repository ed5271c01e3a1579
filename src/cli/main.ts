#!/usr/bin/env node
import { CommanderError } from "commander";
import { asRowlessError, RowlessError } from "../errors.ts";
import { errorText } from "../explain/error.ts";
import { usageError } from "../options/flags.ts";
import { EXIT } from "./exit.ts";
import { program } from "./program.ts";
import { colorsFor } from "./terminal.ts";

function fail(error: RowlessError): void {
  process.exitCode = error.code === "constraint" ? EXIT.failed : EXIT.error;
  process.stderr.write(errorText(error, colorsFor(process.stderr)));
}

function report(error: unknown): void {
  if (!(error instanceof CommanderError)) fail(asRowlessError(error));
  else if (error.exitCode === 0) return;
  else if (error.code === "commander.help") process.exitCode = EXIT.error;
  else fail(usageError(error, "--help shows the usage and an example"));
}

// A reader that has seen enough, as `head` has, is no failure. The command goes on, so its exit code stays true.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") fail(new RowlessError("io", `cannot write the output: ${error.message}`));
});
process.stderr.on("error", () => {});

await program.parseAsync().catch(report);
