/** The text output of `rowless report`. */
import { clip, counted, grouped } from "../../common/source.ts";
import { type Compiled, titledPlans } from "../compiled.ts";
import { codeSpan, markdownTable } from "../markdown.ts";
import { type Screen, shown, wrapLine } from "../screen.ts";
import { buildLocatedReport, type Cause, costText, type Report, shareText } from "./causes.ts";

/** The report fits on two screens, however many plans it covers. */
const MAX_LINES = 76;
const MAX_TABLE_ROWS = 50;
const MAX_EXAMPLES = 3;

const formatReportSummary = ({ plans, coverage, causes }: Report): string =>
  `${counted(plans, "plan")}: ${shareText(coverage)}, ${counted(causes.length, "cause")} of fallbacks`;

const leftOut = (count: number): string =>
  `… and ${counted(count, "more cause")}; --format json and html list them all`;

/** A cause in one line. */
export const causeText = ({ subject, reason }: Cause): string =>
  shown(reason === null ? subject : `${subject}: ${reason}`);

export function reportText(all: readonly Compiled[], { columns, colors }: Screen): string {
  const titled = titledPlans(all);
  const report = buildLocatedReport(titled.map(({ plan }) => plan));
  const lines = [colors.bold(formatReportSummary(report))];
  for (const [i, cause] of report.causes.entries()) {
    const examples = [...cause.places.keys()].slice(0, MAX_EXAMPLES).map((at) => shown(clip(titled[at].title)));
    const more = cause.plans > examples.length ? "; …" : "";
    const paragraph = [
      "",
      ...wrapLine(
        `${String(i + 1).padStart(2)}. `,
        `${colors.bold(shown(cause.subject))}  (${costText(cause)})`,
        columns,
      ),
      ...wrapLine(
        "    ",
        cause.reason === null ? colors.dim("the input gives no reason") : shown(cause.reason),
        columns,
        0,
      ),
      ...(cause.remedy === null
        ? []
        : wrapLine("    ", `${colors.green("remedy")}: ${shown(cause.remedy)}`, columns, 0)),
      ...(titled.length > 1 ? wrapLine("    ", colors.dim(`in ${examples.join("; ")}${more}`), columns, 0) : []),
    ];
    if (i > 0 && lines.length + paragraph.length > MAX_LINES) {
      lines.push("", leftOut(report.causes.length - i));
      break;
    }
    lines.push(...paragraph);
  }
  return `${lines.join("\n")}\n`;
}

export function reportMarkdown(report: Report): string {
  const { causes } = report;
  const summary = `**${formatReportSummary(report)}**\n`;
  if (causes.length === 0) return summary;
  const rows = causes
    .slice(0, MAX_TABLE_ROWS)
    .map(({ subject, reason, rows, plans, operators, remedy }) => [
      codeSpan(subject),
      reason === null ? "none given" : codeSpan(reason),
      rows === null ? "" : grouped(rows),
      grouped(plans),
      grouped(operators),
      remedy === null ? "" : codeSpan(remedy),
    ]);
  const table = markdownTable(["At fault", "Reason", "Rows converted", "Plans", "Operators", "Remedy"], rows);
  return `${summary}\n${table}${causes.length > rows.length ? `\n${leftOut(causes.length - rows.length)}\n` : ""}`;
}
