/** Which rules run: the built-in ones and the user's, less those switched off. */

import { RULES } from "../../rules/index.ts";
import { didYouMean, RowlessError } from "../common/errors.ts";
import { clip, printable } from "../common/source.ts";
import { PHASES, type Rule } from "../optimizer/rule.ts";
import { OPERATOR_KINDS } from "../plan/operator-table.ts";
import type { Settings } from "./settings.ts";

const shown = (value: unknown): string => printable(clip(String(value)));

function checkedRule(given: unknown, index: number): Rule {
  const { name, summary, phase, on, apply, changesRows }: Partial<Record<keyof Rule, unknown>> = Object(given);
  if (typeof given !== "object" || typeof name !== "string") {
    const hint = "make each rule with defineRule from rowless/rules";
    throw new RowlessError("bad-rule", `item ${index + 1} of the list of rules is not a rule with a name`, { hint });
  }
  const refuse = (fault: string, hint?: string): never => {
    throw new RowlessError("bad-rule", `rule ${shown(name)} ${fault}`, { hint });
  };
  if (!/^[^\s,\p{C}]+$/u.test(name)) refuse("needs a name with no spaces or commas, such as push-limit-into-scan");
  if (typeof summary !== "string") refuse("needs a summary");
  if (typeof apply !== "function") refuse("needs an apply function");
  if (changesRows !== undefined && typeof changesRows !== "boolean") refuse("needs changesRows to be true or false");
  if (!PHASES.some((known) => known === phase))
    refuse(
      phase === undefined ? "needs a phase" : `names the unknown phase ${shown(phase)}`,
      didYouMean(String(phase), PHASES) ?? `the phases are ${PHASES.join(", ")}`,
    );
  if (Array.isArray(on) && on.length > 0) {
    for (const kind of on)
      if (!OPERATOR_KINDS.includes(kind))
        refuse(`is on the unknown operator ${shown(kind)}`, didYouMean(String(kind), OPERATOR_KINDS));
  } else if (on !== "root") refuse('needs on: a list of operators, such as ["Filter"], or "root"');
  return given as Rule;
}

/** The built-in rules and the user's, in phase order. Within a phase the user's come last. */
export function allRules(userRules: readonly unknown[] = []): readonly Rule[] {
  if (userRules.length === 0) return RULES;
  const rules = RULES.concat(Array.from(userRules, checkedRule));
  const names = new Set<string>();
  for (const { name } of rules) {
    if (names.has(name)) throw new RowlessError("bad-rule", `two rules are named ${shown(name)}`);
    names.add(name);
  }
  return PHASES.flatMap((phase) => rules.filter((rule) => rule.phase === phase));
}

export const policiesOf = ({ rules }: Settings): readonly Rule[] =>
  rules?.length ? allRules(rules).filter(({ changesRows }) => changesRows) : [];

/** The name of the rule that the user means, in whatever case it was typed. */
export function ruleNamed(given: string, rules: readonly Rule[]): string {
  const names = rules.map((rule) => rule.name);
  const name = names.includes(given) ? given : names.find((name) => name.toLowerCase() === given.toLowerCase());
  if (name !== undefined) return name;
  const hint = didYouMean(given, names) ?? "rowless rules lists them";
  throw new RowlessError("unknown-rule", `unknown rule ${shown(given)}`, { hint });
}

/** The rules that the settings leave on. A policy is never switched off. */
export function chosenRules({ rules: userRules, disable: given = [], only, engine }: Settings): readonly Rule[] {
  const rules = allRules(userRules);
  const disable = engine ? [...given, ...engine.backend.unsuitedRules] : given;
  if (disable.length === 0 && !only) return rules;
  const names = rules.map((rule) => rule.name);
  const known = (given: string): string => ruleNamed(given, rules);
  const off = new Set(disable.map(known));
  const on = new Set(only ? only.map(known) : names);
  return rules.filter(({ name, changesRows }) => changesRows || (on.has(name) && !off.has(name)));
}
