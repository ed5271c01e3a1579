/** What a golden test proves besides its text. */

import { didYouMean, RowlessError } from "../../common/errors.ts";
import { clip, type Source } from "../../common/source.ts";
import { type Compilation, compile, type Settings } from "../../compiler/index.ts";
import type { Rule } from "../../optimizer/rule.ts";
import type { Header } from "./header.ts";
import type { Failure } from "./report.ts";

/** Editors and version control change line ends and the last newline, and none of that is a difference in a plan. */
const normalized = (text: string): string => text.replaceAll("\r\n", "\n").trimEnd();

export function differences(message: string, expectedText: string, actualText: string): Failure[] {
  const expected = normalized(expectedText);
  const actual = normalized(actualText);
  return expected === actual ? [] : [{ message, texts: { expected, actual } }];
}

export function checkRuleNames(source: Source, { fires, declines }: Header, rules: readonly Rule[]): void {
  const names = rules.map(({ name }) => name);
  for (const { rule, at } of [...fires, ...declines]) {
    if (names.includes(rule)) continue;
    const hint = didYouMean(rule, names) ?? "rowless rules lists them";
    throw new RowlessError("unknown-rule", `unknown rule ${clip(rule)}`, { at, hint }).locate(source);
  }
}

const listed = (names: readonly string[]): string => [...new Set(names)].join(", ");

export function failedAssertions({ fires, declines }: Header, { plans }: Compilation): Failure[] {
  const fired = plans.flatMap(({ trace }) => trace.fired.map(({ rule }) => rule));
  const declined = plans.flatMap(({ trace }) => trace.declined);
  const codesOf = (name: string): string[] => declined.filter(({ rule }) => rule === name).map(({ code }) => code);
  const instead = (rule: string): string => {
    if (codesOf(rule).length > 0) return `it declined with ${listed(codesOf(rule))}`;
    if (fired.includes(rule)) return "it fired";
    return fired.length > 0 ? `these fired: ${listed(fired)}` : "no rule fired";
  };
  return [
    ...fires.filter(({ rule }) => !fired.includes(rule)).map(({ rule }) => `${rule} did not fire; ${instead(rule)}`),
    ...declines
      .filter(({ rule, code }) => !codesOf(rule).includes(code))
      .map(({ rule, code }) => `${rule} did not decline with ${code}; ${instead(rule)}`),
  ].map((message) => ({ message }));
}

/**
 * The output parses back to itself, and optimizing it changes nothing. It declares its own tables and masks, and holds
 * what the policies added.
 */
export async function failedRoundTrips(text: string, { dialect }: Compilation, settings: Settings): Promise<Failure[]> {
  const rules = (settings.rules as readonly Rule[] | undefined)?.map((rule) =>
    rule.changesRows ? { ...rule, apply: () => undefined } : rule,
  );
  const again = async (message: string, only: Settings["only"]): Promise<Failure[]> => {
    try {
      const compilation = await compile(
        { text, file: "<output>" },
        { ...settings, dialect, tables: [], masks: [], rules, only },
      );
      return differences(message, text, compilation.print({ relativeTo: settings.folder }));
    } catch (error) {
      if (error instanceof RowlessError) return [{ message, error }];
      throw error;
    }
  };
  const reread = await again("the output does not parse back to itself", []);
  return reread.length > 0 ? reread : again("a second optimization changes the output", settings.only);
}
