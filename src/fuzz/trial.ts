/** Runs one case as `run --verify` would, and says what went wrong. */
import { asRowlessError } from "../common/errors.ts";
import { type Compilation, compile, type Settings } from "../compiler/index.ts";
import { verify } from "../session/verify/index.ts";
import { type Case, scriptOf } from "./case.ts";

export interface Fault {
  /** Undefined if no one rule can be blamed. */
  readonly rule: string | undefined;
  /** `answer`: the plans before and after disagree. `broken`: the rule threw, or left a plan that cannot run. */
  readonly kind: "answer" | "broken";
  readonly detail: string;
}

export interface Trial {
  /** Absent if the case could not be compiled or run. */
  readonly compilation?: Compilation;
  readonly fault?: Fault;
  /** Why the case proves nothing. */
  readonly obstacle?: string;
}

/** The rules that changed the case's statement. */
export const rulesFiredIn = ({ plans }: Compilation): Set<string> =>
  new Set(plans.at(-1)?.trace.fired.map(({ rule }) => rule));

/** With `runs` false, the case is only compiled. */
export async function tryCase(given: Case, settings: Settings, runs = true): Promise<Trial> {
  let compilation: Compilation | undefined;
  try {
    const only = given.only ?? settings.only;
    compilation = await compile({ text: scriptOf(given) }, { ...settings, only, dialect: "sql", validate: true });
    if (!runs) return { compilation };
    for await (const { kind, detail, firing, precedesRules } of verify(compilation))
      if (kind === "different" && !precedesRules)
        return { compilation, fault: { rule: firing?.rule, kind: "answer", detail } };
    return { compilation };
  } catch (cause) {
    const { code, message } = asRowlessError(cause);
    if (code === "bad-rule") {
      const [, rule, detail = message] = /^rule (\S+) (.*)/s.exec(message) ?? [];
      return { fault: { rule, kind: "broken", detail } };
    }
    if (code !== "internal" || !compilation || given.only?.length === 0) return { obstacle: message };
    // The runtime crashed. That is the doing of a rule only if the case runs without it.
    for (const rule of [...rulesFiredIn(compilation)].reverse()) {
      const rest = await compile(compilation.source, {
        ...compilation.settings,
        disable: [...(settings.disable ?? []), rule],
      });
      if (await runsToEnd(rest))
        return { fault: { rule, kind: "broken", detail: `left a plan that cannot run: ${message}` } };
    }
    return { obstacle: message };
  }
}

async function runsToEnd(compilation: Compilation): Promise<boolean> {
  try {
    for await (const _ of verify(compilation));
    return true;
  } catch {
    return false;
  }
}
