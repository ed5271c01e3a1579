import { asRowlessError } from "../../common/errors.ts";
import type { Compilation } from "../../compiler/index.ts";
import type { Failure } from "./report.ts";

/** Runs a script's plans before and after. Another engine's plan cannot run, and loads no executor. */
export async function failedExecutions(compilation: Compilation): Promise<Failure[]> {
  if (!compilation.script) return [];
  const { describeVerification, verify } = await import("../../session/verify/index.ts");
  const failures: Failure[] = [];
  try {
    for await (const verification of verify(compilation, { lenient: true }))
      if (verification.kind === "different")
        failures.push({ message: `line ${verification.line}: ${describeVerification(verification)}` });
  } catch (error) {
    failures.push({ message: "the plans could not be run", error: asRowlessError(error) });
  }
  return failures;
}
