/** The reasons for fallbacks that engines print apart from the plan, each in its own form. */
import { parseOperatorHead } from "../names.ts";

export interface StatedReason {
  readonly reason: string;
  /** The operator's name, where the engine gives one. */
  readonly name?: string;
  /** Its id in a formatted plan. */
  readonly id?: string;
  /** Its arguments, or one of its expressions, which tells it from others of its name. */
  readonly excerpt?: string;
}

export interface StatedReasons {
  /** Comet's annotated tree: every operator in the order printed, with or without a reason. */
  readonly annotated: readonly { readonly name: string; readonly reason?: string | undefined }[];
  /** Consumers come before their inputs. */
  readonly topDown: readonly StatedReason[];
  readonly bottomUp: readonly StatedReason[];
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
const COMET_WARNING = "Comet cannot execute some parts of this plan natively";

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
  Array.from(text.matchAll(GLUTEN_LINE), ([, name, reason]) => ({ name, reason: oneLine(reason).replace(/\.$/, "") }));

const RAPIDS_LINE =
  /^(.*?)([!*@#])(?:[A-Z][\w :]{0,30})? <([\w$]+)> ?(.*?) ?(cannot|will|could) run on GPU(?: because (.*))?/;

/** An operator's own reason is often only that an expression failed, and the lines under it say which and why. */
function rapidsLog(text: string): StatedReason[] {
  if (!text.includes(" cannot run on GPU")) return [];
  const found: { name: string; excerpt?: string; reasons: Set<string> }[] = [];
  let current: (typeof found)[number] | undefined;
  for (const line of text.split("\n")) {
    const [, , mark, name, subject, , reason] =
      (line.includes(" run on GPU") && RAPIDS_LINE.exec(line.trimEnd())) || [];
    if (name === undefined) continue;
    if (name.endsWith("Exec")) {
      current = mark === "!" ? { name, reasons: new Set([reason]) } : undefined;
      if (current) found.push(current);
    } else if (mark === "!" && current) {
      current.excerpt ??= subject || undefined;
      current.reasons.add(`${name}: ${reason}`);
    }
  }
  return found.map(({ name, excerpt, reasons }) => ({ name, excerpt, reason: [...reasons].join("; ") }));
}

function photonExplanation(text: string): StatedReason[] {
  const section = textUnderHeader(text, "== Photon Explanation ==") ?? "";
  const [body, reference = ""] = section.split(/^\s*reference node:/im);
  const reason = oneLine(body.replace("Photon does not fully support the query because:", ""));
  if (reason === "" || reason.startsWith("The query is fully supported by Photon")) return [];
  const head = parseOperatorHead(reference.trim().split("\n", 1)[0]);
  return [{ reason, name: head?.name, excerpt: head?.rest.trim() }];
}

/** `logged` is the text of the driver's log around a plan, `appended` what follows the plan, and `ahead` what precedes it. */
export function statedReasonsIn(logged: string, appended: string, ahead: string): StatedReasons {
  const comet = cometReasons(appended, ahead);
  return {
    annotated: comet.annotated,
    topDown: [...comet.topDown, ...rapidsLog(logged), ...photonExplanation(appended)],
    bottomUp: [...glutenSummary(ahead), ...glutenLog(logged)],
  };
}
