/** The outcome of `check`, in the forms that CI systems show. */
import { printable } from "../common/source.ts";
import type { Unread } from "./compiled.ts";
import type { Fault } from "./verdict.ts";

export interface CheckedPlan {
  readonly file: string;
  /** The plan's line number or execution id. */
  readonly place: string;
  readonly faults: readonly Fault[];
  /** Why `--min-native` skipped the plan. */
  readonly skipped: string | undefined;
}

const percentEncode = (text: string, special: RegExp): string =>
  printable(text).replace(special, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);

function annotation(properties: Record<string, string>, message: string): string {
  const listed = Object.entries(properties).map(([name, value]) => `${name}=${percentEncode(value, /[%:,]/g)}`);
  return `::error ${listed.join(",")}::${percentEncode(message, /%/g)}\n`;
}

/** Workflow commands of GitHub Actions, which put each finding on its line. */
export const githubAnnotations = (plans: readonly CheckedPlan[], unread: readonly Unread[]): string =>
  [
    ...plans.flatMap(({ file, faults }) =>
      faults.map(({ line, code, message }) => annotation({ file, line: `${line}`, title: code }, message)),
    ),
    ...unread.map(({ file, message }) => annotation({ file, title: "not read" }, message)),
  ].join("");

/** XML allows neither of the last two characters, even as a reference. */
const xml = (text: string): string =>
  printable(text)
    .replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`)
    .replace(/[\ufffe\uffff]/g, "\ufffd");

const testCase = (file: string, name: string, body: string): string =>
  `    <testcase classname="${xml(file)}" name="${xml(name)}">${body}</testcase>\n`;

function junitOutcome({ file, faults, skipped }: CheckedPlan): string {
  if (faults.length === 0) return skipped ? `<skipped message="${xml(skipped)}"/>` : "";
  const lines = faults.map(({ line, code, message }) => xml(`${file}:${line}: ${code}: ${message}`));
  return `<failure type="${faults[0].code}" message="${xml(faults[0].message)}">${lines.join("\n")}</failure>`;
}

export function junitXml(plans: readonly CheckedPlan[], unread: readonly Unread[]): string {
  const failures = plans.filter(({ faults }) => faults.length > 0).length;
  const skipped = plans.filter((plan) => plan.faults.length === 0 && plan.skipped).length;
  const counts = `tests="${plans.length + unread.length}" failures="${failures}" errors="${unread.length}" skipped="${skipped}"`;
  const cases = [
    ...plans.map((plan) => testCase(plan.file, `${plan.file}, ${plan.place}`, junitOutcome(plan))),
    ...unread.map(({ file, message }) => testCase(file, file, `<error message="${xml(message)}"/>`)),
  ];
  return junitSuite("rowless check", counts, cases);
}

export interface GoldenCase {
  readonly file: string;
  /** The lines of its failure, or none if it passed. */
  readonly failure: readonly string[];
  readonly notes: readonly string[];
}

export function goldenJunitXml(tests: readonly GoldenCase[]): string {
  const failures = tests.filter(({ failure }) => failure.length > 0).length;
  const cases = tests.map(({ file, failure, notes }) => {
    const failed =
      failure.length > 0 ? `<failure message="${xml(failure[0].trim())}">${failure.map(xml).join("\n")}</failure>` : "";
    return testCase(
      file,
      file,
      failed + (notes.length > 0 ? `<system-out>${notes.map(xml).join("\n")}</system-out>` : ""),
    );
  });
  return junitSuite("rowless test", `tests="${tests.length}" failures="${failures}" errors="0" skipped="0"`, cases);
}

function junitSuite(name: string, counts: string, cases: readonly string[]): string {
  return `<?xml version="1.0" encoding="UTF-8"?>
<testsuites ${counts}>
  <testsuite name="${name}" ${counts}>
${cases.join("")}  </testsuite>
</testsuites>
`;
}
