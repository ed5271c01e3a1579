/** The text output of `rowless diff`. */
import { counted } from "../../common/source.ts";
import type { Unread } from "../compiled.ts";
import { codeSpan, markdownTable } from "../markdown.ts";
import { type Screen, shown, wrapLine } from "../screen.ts";
import { isCutShort, type Move, type PlanChange, type PlanSummary, type Verdict } from "./diff.ts";

const WORST_FIRST: readonly Verdict[] = ["worse", "better", "added", "removed", "same"];

const notable = (changes: readonly PlanChange[]): PlanChange[] =>
  WORST_FIRST.slice(0, -1).flatMap((verdict) => changes.filter((change) => change.verdict === verdict));

function formatDiffSummary(changes: readonly PlanChange[], unread: readonly Unread[]): string {
  const counts = WORST_FIRST.map(
    (verdict) => [changes.filter((change) => change.verdict === verdict).length, verdict] as const,
  );
  const told = counts.filter(([count, verdict]) => count > 0 || verdict === "worse").map((pair) => pair.join(" "));
  const cutShort = changes.filter(isCutShort).length;
  return [
    `${counted(changes.length, "plan")}: ${told.join(", ")}`,
    ...(cutShort > 0 ? [`${cutShort} not finished`] : []),
    ...(unread.length > 0 ? [`${counted(unread.length, "file")} not read`] : []),
  ].join("; ");
}

const course = ({ before, after }: PlanChange, figure: (summary: PlanSummary) => string): string =>
  [before, after].flatMap((summary) => (summary ? figure(summary) : [])).join(" → ");

const nativeCourse = (change: PlanChange): string =>
  course(change, ({ coverage }) => `${coverage.native}/${coverage.eligible}`);
const transitionCourse = (change: PlanChange): string => course(change, ({ transitions }) => `${transitions}`);

const moveText = ({ operator, count, reasons }: Move): string =>
  `${operator}${count > 1 ? ` ×${count}` : ""}${reasons.length > 0 ? `: ${reasons.join("; ")}` : ""}`;

export function diffText(
  changes: readonly PlanChange[],
  unread: readonly Unread[],
  { columns, colors }: Screen,
): string {
  const lines = notable(changes).flatMap((change) => {
    const { name, verdict, fellBack, recovered } = change;
    const paint = verdict === "worse" ? colors.red : verdict === "better" ? colors.green : colors.dim;
    const figures = `native ${nativeCourse(change)}, transitions ${transitionCourse(change)}`;
    return [
      `${paint(verdict)} ${colors.bold(shown(name))}: ${figures}`,
      ...fellBack.flatMap((move) => wrapLine("  ", `now falls back: ${shown(moveText(move))}`, columns)),
      ...recovered.flatMap((move) => wrapLine("  ", `no longer falls back: ${shown(moveText(move))}`, columns)),
    ];
  });
  return `${[...lines, colors.bold(formatDiffSummary(changes, unread))].join("\n")}\n`;
}

export function diffMarkdown(changes: readonly PlanChange[], unread: readonly Unread[]): string {
  const moves = (all: readonly Move[]): string => all.map((move) => codeSpan(moveText(move))).join("<br>");
  const rows = notable(changes).map((change) => [
    codeSpan(change.name),
    change.verdict,
    nativeCourse(change),
    transitionCourse(change),
    moves(change.fellBack),
    moves(change.recovered),
  ]);
  const headings = ["Plan", "Verdict", "Native", "Transitions", "Now falls back", "No longer falls back"];
  return `**${formatDiffSummary(changes, unread)}**\n${rows.length > 0 ? `\n${markdownTable(headings, rows)}` : ""}`;
}
