/** Runs one golden test, for `rowless test` and for rowless's own suite. */

import { existsSync } from "node:fs";
import { basename, dirname, resolve, sep } from "node:path";
import picocolors from "picocolors";
import { asRowlessError, RowlessError } from "../../common/errors.ts";
import { readText } from "../../common/files.ts";
import type { Source } from "../../common/source.ts";
import { allRules, type Compilation, compile, type Settings } from "../../compiler/index.ts";
import type { Dialect } from "../../dialects/index.ts";
import { withoutVolatile } from "../../dialects/index.ts";
import { errorText } from "../../report/error.ts";
import { settingsFromFlags } from "../options/settings.ts";
import { writeText } from "../output-path.ts";
import { checkRuleNames, differences, failedAssertions, failedRoundTrips } from "./checks.ts";
import { executePlans } from "./execute.ts";
import { type Header, parseHeader } from "./header.ts";
import type { Failure } from "./report.ts";

export interface GoldenOptions {
  /** What every test starts from. Its own options are added. */
  readonly settings?: Settings;
  readonly update?: boolean;
}

export interface GoldenResult {
  /** Empty if the test passed. */
  readonly failures: readonly Failure[];
  /** The golden file, if `update` changed it. */
  readonly written?: string;
  /** What could not be run or compared, and why. */
  readonly unproven?: readonly string[] | undefined;
  readonly compilation?: Compilation;
}

/** `text` is absent when the outcome must not be written to a golden file. */
interface Outcome extends GoldenResult {
  readonly text?: string;
}

const nameOf = (rule: unknown): unknown => Object(rule).name;

/** A test's own table, parameter or rule replaces a shared one of the same name. */
function mergeSettings(shared: Settings, own: Settings): Settings {
  const ownRules = own.rules ?? [];
  return {
    dialect: own.dialect ?? shared.dialect,
    tables: new Map([...(shared.tables ?? []), ...(own.tables ?? [])]),
    params: new Map([...(shared.params ?? []), ...(own.params ?? [])]),
    masks: [...(shared.masks ?? []), ...(own.masks ?? [])],
    rules: [...(shared.rules ?? []).filter((rule) => !ownRules.map(nameOf).includes(nameOf(rule))), ...ownRules],
    functions: { ...shared.functions, ...own.functions },
    disable: [...(shared.disable ?? []), ...(own.disable ?? [])],
    only: own.only ?? shared.only,
    exact: own.exact ?? shared.exact,
    probes: own.probes ?? shared.probes,
    recall: own.recall ?? shared.recall,
    offload: own.offload ?? shared.offload,
  };
}

/** An engine's plan has no comments, so the header is blanked. Its lines stay, to keep errors' line numbers true. */
async function optimizeInput(source: Source, header: Header, shared: Settings, folder: string): Promise<Outcome> {
  const settings = { ...mergeSettings(shared, await settingsFromFlags(header.flags, folder)), folder, validate: true };
  checkRuleNames(source, header, allRules(settings.rules));
  const blanks = source.text.slice(0, header.end).replace(/[^\n]+/g, "");
  const compilation = await compile({ ...source, text: blanks + source.text.slice(header.end) }, settings);
  const printed = compilation.print({ relativeTo: folder });
  const text = printed.startsWith(blanks) ? printed.slice(blanks.length) : printed;
  const { failures: wrong, unproven } = await executePlans(compilation);
  const failures = failedAssertions(header, compilation).concat(
    await failedRoundTrips(text, compilation, settings),
    wrong,
  );
  return {
    text: wrong.length > 0 ? undefined : withoutVolatile(text, compilation.dialect),
    failures,
    unproven,
    compilation,
  };
}

/** The error as a user in the input's folder would see it. */
function portableText(error: RowlessError, input: string, folder: string): string {
  if (error.location?.file === input) error.location = { ...error.location, file: basename(input) };
  return errorText(error, picocolors.createColors(false)).replaceAll(folder + sep, "");
}

async function goldenOutcome(input: string, shared: Settings): Promise<Outcome> {
  const source = { text: await readText(input), file: input };
  const folder = dirname(resolve(input));
  const header = parseHeader(source);
  if (!header.fails) return optimizeInput(source, header, shared, folder);
  const expected = `expected error[${header.fails.code}]`;
  try {
    await optimizeInput(source, header, shared, folder);
    return { failures: [{ message: `${expected}, but the input was accepted` }] };
  } catch (error) {
    if (!(error instanceof RowlessError)) throw error;
    if (error.code !== header.fails.code) return { failures: [{ message: `${expected}, but got`, error }] };
    return { text: portableText(error, input, folder), failures: [] };
  }
}

async function mismatches(golden: string, text: string, dialect: Dialect | undefined): Promise<Failure[]> {
  if (!existsSync(golden)) return [{ message: `${golden} is missing; --update writes it` }];
  const expected = withoutVolatile(await readText(golden), dialect);
  return differences(`the output (+) differs from ${golden} (-); --update accepts it`, expected, text);
}

export async function runGolden(input: string, { settings = {}, update }: GoldenOptions = {}): Promise<GoldenResult> {
  const golden = `${input}.golden`;
  try {
    const { text, failures, unproven, compilation } = await goldenOutcome(input, settings);
    const stale = text === undefined ? [] : await mismatches(golden, text, compilation?.dialect);
    if (text === undefined || stale.length === 0 || !update)
      return { failures: failures.concat(stale), unproven, compilation };
    await writeText(golden, text.replaceAll("\r\n", "\n"));
    return { failures, written: golden, unproven, compilation };
  } catch (cause) {
    return { failures: [{ message: "the test stopped at an error", error: asRowlessError(cause) }] };
  }
}
