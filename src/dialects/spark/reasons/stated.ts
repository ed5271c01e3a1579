/** The reasons for fallbacks that engines print apart from the plan, each in its own form. */
import type { Manual } from "../../engine-profile.ts";
import { parseOperatorHead } from "../names.ts";
import { COMET_MANUAL, GLUTEN_MANUAL, PHOTON_MANUAL, RAPIDS_MANUAL } from "./manuals.ts";

export interface StatedReason {
  readonly reason: string;
  /** The operator's name, where the engine gives one. */
  readonly name?: string;
  /** Its id in a formatted plan. */
  readonly id?: string;
  /** Its arguments, or one of its expressions, which tells it from others of its name. */
  readonly excerpt?: string;
  /** Its offset in the driver's log. */
  readonly at?: number;
}

export interface StatedReasons {
  /** Comet's annotated tree: every operator in the order printed, with or without a reason. */
  readonly annotated: readonly { readonly name: string; readonly reason?: string | undefined }[];
  /** Consumers come before their inputs. */
  readonly topDown: readonly StatedReason[];
  readonly bottomUp: readonly StatedReason[];
  /** The manual of the engine that gave them. A plan that fell back entirely does not show its engine. */
  readonly manual?: Manual | undefined;
  /** Whether Comet's warning introduces the plan. Comet logs that tree before transitions are inserted. */
  readonly precedesTransitions?: boolean;
}

const oneLine = (text: string): string => text.trim().replace(/\s*\n\s*/g, " ");

/** The text under a header, up to the next header. */
function textUnderHeader(text: string, header: string): string | undefined {
  const at = text.lastIndexOf(header);
  if (at === -1) return undefined;
  const rest = text.slice(at + header.length);
  return rest.split(/^[ \t]*(?:== \w[^\n]* ==|```)/m, 1)[0];
}

const COMET_HEADER = "== Extended Information (Comet) ==";
export const COMET_WARNING = "Comet cannot execute some parts of this plan natively";

/** Comet prints a tree, or with `spark.comet.explain.format=fallback` a bare list of reasons. */
function cometReasons(appended: string, logged: string): Pick<StatedReasons, "annotated" | "topDown"> {
  const section =
    textUnderHeader(appended, COMET_HEADER) ?? textUnderHeader(logged, COMET_WARNING)?.replace(/^.*/, "") ?? "";
  const lines =
    section.trim() === ""
      ? []
      : section
          .replace(/^\s*\n/, "")
          .split(/\n\s*\n/, 1)[0]
          .split("\n");
  const isTree = lines.some((line) => /^[ :]*[+:]- /.test(line) || line.includes(" [COMET: "));
  if (isTree)
    return {
      annotated: lines.flatMap((line) => parseOperatorHead(line.replace(/^[ \t:]*(?:[+:]- )?/, "")) ?? []),
      topDown: [],
    };
  const listed = lines.filter((line) => appended.includes(COMET_HEADER) || /^\s*- /.test(line));
  const reasons = listed
    .map((line) => line.trim().replace(/^- /, ""))
    .filter((line) => !/^Comet\w* ?(?:$|\w+ )/.test(line));
  return { annotated: [], topDown: reasons.filter(Boolean).map((reason) => ({ reason })) };
}

const COMET_LINE = /Comet cannot accelerate ([\w$]{1,200}) because: (.*)/g;

/** A line names the class of an operator or of an expression. */
const cometLog = (text: string): StatedReason[] =>
  Array.from(text.matchAll(COMET_LINE), ({ 1: name, 2: reason, index }) => ({
    name: name.endsWith("Exec") ? name : undefined,
    reason: reason.trim(),
    at: index,
  }));

function glutenSummary(text: string): StatedReason[] {
  const entries = (textUnderHeader(text, "== Fallback Summary ==") ?? "").split(/^(?=[ \t]*\(\d+\) )/m);
  return entries.flatMap((entry) => {
    const [, id, name, reason] = /^\s*\((\d+)\) ([^\n]*?):\s(.*)/s.exec(entry) ?? [];
    return id === undefined ? [] : [{ id, name, reason: oneLine(reason) }];
  });
}

/** The rest of a reason is on indented lines. */
const GLUTEN_LINE =
  /Validation failed for plan: ([^\n]{1,500}?)(?:\[QueryId=\w+\])?, due to: ?(.*(?:\r?\n[ \t]+[-|].*)*)/g;

const glutenLog = (text: string): StatedReason[] =>
  Array.from(text.matchAll(GLUTEN_LINE), ({ 1: name, 2: reason, index }) => ({
    name,
    reason: oneLine(reason).replace(/\.$/, ""),
    at: index,
  }));

const RAPIDS_LINE =
  /^(.*?)([!*@#])(?:[A-Z][\w :]{0,30})? <([\w$]+)> ?(.*?) ?(cannot|will|could) run on GPU(?: because (.*))?/;

/** An operator's own reason is often only that an expression failed, and the lines under it say which and why. */
function rapidsLog(text: string): StatedReason[] {
  if (!text.includes(" cannot run on GPU")) return [];
  const found: { name: string; at: number; excerpt?: string; reasons: Set<string> }[] = [];
  let current: (typeof found)[number] | undefined;
  for (const { 0: line, index: at } of text.matchAll(/[^\n]+/g)) {
    const [, , mark, name, subject, , reason] =
      (line.includes(" run on GPU") && RAPIDS_LINE.exec(line.trimEnd())) || [];
    if (name === undefined) continue;
    if (name.endsWith("Exec")) {
      current = mark === "!" ? { name, at, reasons: new Set([reason]) } : undefined;
      if (current) found.push(current);
    } else if (mark === "!" && current) {
      current.excerpt ??= subject || undefined;
      current.reasons.add(`${name}: ${reason}`);
    }
  }
  return found.map(({ name, at, excerpt, reasons }) => ({ name, at, excerpt, reason: [...reasons].join("; ") }));
}

/** Each reason is followed by the operator that it is about. */
function photonExplanation(text: string): StatedReason[] {
  const section = textUnderHeader(text, "== Photon Explanation ==") ?? "";
  const parts = section
    .replaceAll("Photon does not fully support the query because:", "")
    .split(/^[ \t]*reference node:\s*(.*)/im);
  // After a reference node comes the next reason, or else the rest of that node's tree.
  const count = Math.max(1, Math.floor(parts.length / 2));
  return Array.from({ length: count }, (_, i) => parts.slice(2 * i, 2 * i + 2)).flatMap(([body, reference = ""]) => {
    const reason = oneLine(body.replace(/^[ \t:]*[+:]- .*/gm, ""));
    if (reason === "" || reason.startsWith("The query is fully supported by Photon")) return [];
    const head = parseOperatorHead(reference.trim());
    return [{ reason, name: head?.name, excerpt: head?.rest.trim() }];
  });
}

/** Whether a text has a line that an engine's driver logs for a fallback. */
export const hasLoggedReason = (text: string): boolean =>
  /> cannot run on GPU|Validation failed for plan: |Comet cannot accelerate \S+ because/.test(text);

/** `logged` is the text of the driver's log around a plan, `appended` what follows the plan, and `ahead` what precedes it. */
export function statedReasonsIn(logged: string, appended: string, ahead: string): StatedReasons {
  const comet = cometReasons(appended, ahead);
  const cometLines = cometLog(logged);
  const rapids = rapidsLog(logged);
  const photon = photonExplanation(appended);
  const gluten = [...glutenSummary(ahead), ...glutenLog(logged)];
  const counts = [
    [COMET_MANUAL, comet.annotated.length + comet.topDown.length + cometLines.length],
    [GLUTEN_MANUAL, gluten.length],
    [RAPIDS_MANUAL, rapids.length],
    [PHOTON_MANUAL, photon.length],
  ] as const;
  return {
    annotated: comet.annotated,
    topDown: [...comet.topDown, ...cometLines.filter(({ name }) => !name), ...rapids, ...photon],
    bottomUp: [...cometLines.filter(({ name }) => name), ...gluten],
    manual: counts.find(([, count]) => count > 0)?.[0],
    precedesTransitions: ahead.trimEnd().split("\n").at(-1)?.includes(COMET_WARNING),
  };
}
