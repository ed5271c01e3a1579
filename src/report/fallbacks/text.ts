/** The text and Markdown output of `rowless report`. */
import { counted, grouped, printable } from "../../common/source.ts";
import { codeSpan, markdownTable, wholeCodeSpan } from "../markdown.ts";
import { type Screen, shown, wrapLine } from "../screen.ts";
import { shareText } from "./causes.ts";
import { durationText } from "./cost.ts";
import type { Job } from "./jobs.ts";
import { placeText } from "./places.ts";
import { type Cause, costText, type Report } from "./report.ts";

/** The report fits on two screens, however many plans it covers. */
const MAX_LINES = 76;
const MAX_TABLE_ROWS = 50;
const MAX_PLACES = 3;
const MAX_JOBS = 10;
const MAX_NOTES = 4;

/** What follows a figure that is a prediction, and nothing for one that is not. */
export const predictedText = (release: string | undefined): string => (release ? `, predicted for ${release}` : "");

const formatReportSummary = ({ plans, coverage, causes, prediction }: Report): string =>
  `${plans === 0 ? "Reasons with no plan" : `${counted(plans, "plan")}: ${shareText(coverage)}`}, ${counted(causes.length, "cause")} of fallbacks${predictedText(prediction)}`;

/** Empty if no plan was set aside. */
export function setAsideText({ setAside: { noData, noNativeOperator, unfinished } }: Report): string {
  const kinds = [
    [noData, "that reads no data", "that read no data"],
    [noNativeOperator, "with no native operator", "with no native operator"],
    [unfinished, "that has not finished", "that have not finished"],
  ] as const;
  const parts = kinds.flatMap(([count, one, many]) =>
    count === 0 ? [] : `${counted(count, "plan")} ${count === 1 ? one : many}`,
  );
  return parts.length === 0 ? "" : `Not counted as causes: ${parts.join(", ")}`;
}

const leftOut = (count: number, noun: string): string =>
  `… and ${counted(count, `more ${noun}`)}; --format json and html list them all`;

/** A cause in one line. */
export const causeText = ({ subject, reason }: Pick<Cause, "subject" | "reason">): string =>
  shown(reason === null ? subject : `${subject}: ${reason}`);

/** A prediction has converted no rows, so its jobs show their native share of task time in that column. */
const jobHeadings = ({ prediction }: Report): string[] => [
  "Task time",
  "With fallbacks",
  prediction ? "Native time" : "Rows converted",
  "Native",
];

export const jobOrder = ({ prediction }: Report): string => (prediction ? "most native first" : "worst first");

/** A job's cells under `jobHeadings`. */
const jobFigures = ({ taskMilliseconds, fallbackMilliseconds, nativeShare, rows, coverage }: Job): string[] => [
  taskMilliseconds === null ? "" : durationText(taskMilliseconds),
  fallbackMilliseconds === null ? "" : durationText(fallbackMilliseconds),
  typeof nativeShare === "number" ? `${Math.floor(100 * nativeShare)}%` : rows === null ? "" : grouped(rows),
  `${grouped(coverage.native)}/${grouped(coverage.eligible)}`,
];

function jobLines(report: Report, { columns, colors }: Screen): string[] {
  const { jobs } = report;
  if (jobs.length === 0) return [];
  const listed = jobs.slice(0, MAX_JOBS);
  const cells = listed.map(jobFigures);
  const widths = jobHeadings(report).map((heading, i) =>
    cells.some((row) => row[i] !== "") ? Math.max(heading.length, ...cells.map((row) => row[i].length)) : 0,
  );
  const figures = (row: readonly string[]): string =>
    row.map((cell, i) => (widths[i] === 0 ? "" : `${cell.padStart(widths[i])}  `)).join("");
  return [
    "",
    colors.bold(`Jobs, ${jobOrder(report)}`),
    colors.dim(`${figures(jobHeadings(report))}Job`),
    ...listed.flatMap((job, i) => wrapLine(figures(cells[i]), shown(placeText(job)), columns, 0)),
    ...(jobs.length > listed.length ? [leftOut(jobs.length - listed.length, "job")] : []),
  ];
}

function causeLines(cause: Cause, rank: number, all: readonly Cause[], { columns, colors }: Screen): string[] {
  const indented = (text: string): string[] => wrapLine("    ", text, columns, 0);
  const places = cause.places.slice(0, MAX_PLACES).map((place) => `in ${shown(placeText(place))}`);
  const first = all.findIndex(({ next }) => next === cause.next) + 1;
  const next = first < rank ? `as for cause ${first}` : printable(cause.next ?? "");
  const rest = cause.places.length - places.length;
  if (rest > 0) places[places.length - 1] += `, and ${grouped(rest)} more`;
  return [
    "",
    ...wrapLine(`${String(rank).padStart(2)}. `, `${colors.bold(shown(cause.subject))}  (${costText(cause)})`, columns),
    ...indented(cause.reason === null ? colors.dim("the input gives no reason") : shown(cause.reason)),
    ...(cause.remedy === null ? [] : indented(`${colors.green("remedy")}: ${printable(cause.remedy)}`)),
    ...(cause.next === null ? [] : indented(`${colors.green("next")}: ${next}`)),
    ...places.flatMap((place) => indented(colors.dim(place))),
  ];
}

export function reportText(report: Report, screen: Screen): string {
  const { columns, colors } = screen;
  const aside = setAsideText(report);
  const notes = report.notes.slice(0, MAX_NOTES).flatMap((note) => wrapLine("note: ", shown(note), columns, 0));
  if (report.notes.length > MAX_NOTES) notes.push(leftOut(report.notes.length - MAX_NOTES, "note"));
  const ending = [...jobLines(report, screen), ...(notes.length > 0 ? ["", ...notes] : [])];
  const lines = [colors.bold(formatReportSummary(report)), ...(aside ? wrapLine("", aside, columns) : [])];
  for (const [i, cause] of report.causes.entries()) {
    const paragraph = causeLines(cause, i + 1, report.causes, screen);
    if (i >= 3 && lines.length + paragraph.length + ending.length > MAX_LINES) {
      lines.push("", leftOut(report.causes.length - i, "cause"));
      break;
    }
    lines.push(...paragraph);
  }
  return `${[...lines, ...ending].join("\n")}\n`;
}

/** Nothing if there are no rows. */
function cappedTable(headings: readonly string[], rows: readonly (readonly string[])[], noun: string): string[] {
  if (rows.length === 0) return [];
  const rest = rows.length - MAX_TABLE_ROWS;
  return [markdownTable(headings, rows.slice(0, MAX_TABLE_ROWS)), ...(rest > 0 ? [`${leftOut(rest, noun)}\n`] : [])];
}

const causeCells = ({
  subject,
  reason,
  taskMilliseconds,
  rows,
  plans,
  operators,
  remedy,
  next,
  places,
}: Cause): string[] => [
  codeSpan(subject),
  reason === null ? "none given" : codeSpan(reason),
  taskMilliseconds === null ? "" : durationText(taskMilliseconds),
  rows === null ? "" : grouped(rows),
  grouped(plans),
  grouped(operators),
  [remedy && wholeCodeSpan(remedy), next && `Next: ${wholeCodeSpan(next)}`].filter(Boolean).join(" "),
  places
    .slice(0, MAX_PLACES)
    .map((place) => codeSpan(placeText(place)))
    .join(", ") + (places.length > MAX_PLACES ? `, and ${grouped(places.length - MAX_PLACES)} more` : ""),
];

export function reportMarkdown(report: Report): string {
  const aside = setAsideText(report);
  const causeHeadings = ["At fault", "Reason", "Task time", "Rows converted", "Plans", "Operators", "Remedy", "Places"];
  const jobRows = report.jobs.map((job) => [
    codeSpan(placeText(job)),
    ...jobFigures(job),
    job.cause === null ? "" : codeSpan(job.cause),
  ]);
  return [
    `**${formatReportSummary(report)}**\n`,
    ...(aside ? [`${aside}\n`] : []),
    ...cappedTable(causeHeadings, report.causes.map(causeCells), "cause"),
    ...cappedTable([`Job, ${jobOrder(report)}`, ...jobHeadings(report), "First cause"], jobRows, "job"),
    ...report.notes.slice(0, MAX_TABLE_ROWS).map((note) => `Note: ${codeSpan(note)}\n`),
  ].join("\n");
}
