/** A driver's log that has an engine's reasons and no plan. */
import { ROWS } from "../../../optimizer/layout/profile.ts";
import type { Foreign } from "../../../plan/foreign.ts";
import type { EnginePlan } from "../../dialect.ts";
import { buildLayoutProfile } from "../../engine-profile.ts";
import { countLineBreaks, search } from "../../text.ts";
import { CONNECTOR } from "../lines.ts";
import { SPARK } from "../operators.ts";
import { diagnose } from "./diagnose.ts";
import { statedReasonsIn } from "./stated.ts";

/** The operators that the log names, side by side under one root. Undefined if the text has a plan, or no reason. */
export function reasonsAloneIn(text: string): EnginePlan | undefined {
  if (text.includes(" Plan ==") || search(CONNECTOR, text, 0)) return undefined;
  const { topDown, bottomUp, manual } = statedReasonsIn(text, "", "");
  let counted = { at: 0, line: 1 };
  const operators = [...topDown, ...bottomUp]
    .map((stated) => ({ ...stated, at: stated.at ?? 0 }))
    .sort((a, b) => a.at - b.at)
    .map(({ name = "an expression", reason, at }): Foreign => {
      counted = { at, line: counted.line + countLineBreaks(text, counted.at, at) };
      const { line } = counted;
      const printed = name.trim().replace(/Exec$/, "");
      return {
        kind: "Foreign",
        name: printed,
        args: "",
        inputs: [],
        line,
        gives: ROWS,
        takes: [],
        reason,
        standing: "fallback",
      };
    });
  if (operators.length === 0) return undefined;
  const [first] = operators;
  const takes = operators.map(() => ROWS);
  return {
    plan: { ...first, name: "Reasons", inputs: operators, takes, reason: undefined, standing: "uncounted" },
    profile: {
      ...buildLayoutProfile(SPARK, ROWS),
      diagnose: (operator) => diagnose(operator, { ...SPARK, manual }),
    },
    line: first.line,
    exemption: "is only a list of reasons",
  };
}
