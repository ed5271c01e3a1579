import { asRowlessError } from "../../common/errors.ts";
import type { Compilation } from "../../compiler/index.ts";
import type { VerifyOptions } from "../../session/verify/index.ts";
import type { Failure } from "./report.ts";

/** How many sets of generated rows a plan is run on. */
const ROUNDS = 6;

export interface Executions {
  readonly failures: readonly Failure[];
  /** What could not be run or compared, and why. */
  readonly unproven: readonly string[];
}

/** Runs a script's plans before and after. Another engine's plan cannot run, and loads no executor. */
export async function executePlans(compilation: Compilation): Promise<Executions> {
  if (!compilation.script) return { failures: [], unproven: ["not run: it is another engine's plan"] };
  const { describeVerification, verify } = await import("../../session/verify/index.ts");
  const { DataGenerator } = await import("../../fuzz/generator/data.ts");
  const { Random } = await import("../../fuzz/generator/random.ts");
  const failures: Failure[] = [];
  const unproven: string[] = [];
  const options: VerifyOptions = {
    lenient: true,
    onSkipped: (line, reason) => unproven.push(`line ${line}: ${reason}`),
    standIns(plan) {
      const [data, random] = [new DataGenerator(plan), new Random(1)];
      return Array.from({ length: ROUNDS }, () => data.draw(random, 4));
    },
  };
  try {
    for await (const verification of verify(compilation, options)) {
      const message = `line ${verification.line}: ${describeVerification(verification)}`;
      if (verification.kind === "different") failures.push({ message });
      if (verification.kind === "inconclusive") unproven.push(message);
    }
  } catch (error) {
    failures.push({ message: "the plans could not be run", error: asRowlessError(error) });
  }
  return { failures, unproven };
}
