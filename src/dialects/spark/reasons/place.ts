/** Attaches each fallback reason that an engine prints outside the plan to its operator. */
import { diffArrays } from "diff";
import type { Foreign } from "../../../plan/foreign.ts";
import { formattedOperatorId } from "../formatted.ts";
import type { TextNode } from "../tree.ts";
import type { StatedReason, StatedReasons } from "./stated.ts";

/** Class names and printed names that mean one operator. */
const ALIASES: ReadonlyMap<string, string> = new Map([
  ...["FileScan", "FileSourceScan", "RDDScan", "RowDataSourceScan", "ExternalRDDScan", "HiveTableScan"].map(
    (name) => [name, "Scan"] as const,
  ),
  ["ShuffleExchange", "Exchange"],
  ["DataWritingCommand", "Execute"],
  ["ExecutedCommand", "Execute"],
]);

function canonicalOperatorName(name: string): string {
  const word = name.trim().split(" ", 1)[0].replace(/Exec$/, "");
  return ALIASES.get(word) ?? word;
}

const foreignInputs = (node: Foreign): readonly Foreign[] => node.inputs as readonly Foreign[];

function operatorsIn(node: Foreign, order: "top-down" | "bottom-up", found: Foreign[] = []): Foreign[] {
  if (order === "top-down") found.push(node);
  for (const input of foreignInputs(node)) operatorsIn(input, order, found);
  if (order === "bottom-up") found.push(node);
  return found;
}

const MAX_DIFF_LENGTH = 5000;

class Placement {
  readonly reasons = new Map<Foreign, string>();
  readonly unplaced = new Set<string>();
  readonly #origins: ReadonlyMap<Foreign, TextNode>;

  constructor(origins: ReadonlyMap<Foreign, TextNode>) {
    this.#origins = origins;
  }

  /** The annotated tree prints a reused exchange in full, so the two trees are matched as a diff matches lines. */
  alignTree(operators: readonly Foreign[], annotated: StatedReasons["annotated"]): void {
    const kinds = (named: readonly { name: string }[]): string[] =>
      named.map(({ name }) => canonicalOperatorName(name));
    const changes = diffArrays(kinds(operators), kinds(annotated), { maxEditLength: MAX_DIFF_LENGTH }) ?? [];
    let ours = 0;
    let theirs = 0;
    for (const { added, removed, count } of changes) {
      for (let i = 0; !added && !removed && i < count; i++) {
        const { reason } = annotated[theirs + i];
        if (reason) this.reasons.set(operators[ours + i], reason);
      }
      if (!added) ours += count;
      if (!removed) theirs += count;
    }
    const placed = new Set(this.reasons.values());
    for (const { reason } of annotated) if (reason && !placed.has(reason)) this.unplaced.add(reason);
  }

  #isPinpointed(node: Foreign, { id, excerpt }: StatedReason): boolean {
    const origin = this.#origins.get(node);
    if (id !== undefined) return origin !== undefined && formattedOperatorId(origin.source) === id;
    return Boolean(excerpt) && node.args.includes(excerpt ?? "");
  }

  /** `fallbacks` are in the order in which the engine states its reasons. */
  placeByName(fallbacks: readonly Foreign[], stated: readonly StatedReason[]): void {
    for (const kind of new Set(stated.flatMap(({ name }) => (name === undefined ? [] : canonicalOperatorName(name))))) {
      const candidates = fallbacks.filter((node) => canonicalOperatorName(node.name) === kind);
      const left: string[] = [];
      for (const each of stated.filter(({ name }) => name !== undefined && canonicalOperatorName(name) === kind)) {
        const matches = candidates.filter((node) => this.#isPinpointed(node, each));
        const match = matches.find((node) => !this.reasons.has(node));
        if (match) this.reasons.set(match, each.reason);
        else if (!matches.some((node) => this.reasons.get(node) === each.reason)) left.push(each.reason);
      }
      this.#share(
        candidates.filter((node) => !this.reasons.has(node)),
        left,
      );
    }
  }

  /** An engine states a reason again each time that it plans a stage, so reasons can outnumber operators. */
  #share(nodes: readonly Foreign[], stated: readonly string[]): void {
    const distinct = [...new Set(stated)];
    if (nodes.length === 0) for (const reason of distinct) this.unplaced.add(reason);
    const ordered = [stated, distinct].find(({ length }) => length === nodes.length);
    const shared = distinct.length > 1 ? `one of: ${distinct.join(" | ")}` : distinct[0];
    if (stated.length > 0) for (const [i, node] of nodes.entries()) this.reasons.set(node, ordered?.[i] ?? shared);
  }

  /** A reason that names no operator belongs to the lowest fallback, if there is only one such. */
  placeNameless(fallbacks: readonly Foreign[], stated: readonly StatedReason[]): void {
    const nameless = stated.filter(({ name }) => name === undefined).map(({ reason }) => reason);
    if (nameless.length === 0) return;
    const fellBack = (node: Foreign): boolean =>
      node.standing === "fallback" || (node.standing === "uncounted" && foreignInputs(node).some(fellBack));
    const lowest = fallbacks.filter((node) => !this.reasons.has(node) && !foreignInputs(node).some(fellBack));
    if (lowest.length === 1) this.reasons.set(lowest[0], nameless.join("; "));
    else for (const reason of nameless) this.unplaced.add(reason);
  }
}

export function placeReasons(
  plan: Foreign,
  origins: ReadonlyMap<Foreign, TextNode>,
  { annotated, topDown, bottomUp }: StatedReasons,
): { plan: Foreign; unplaced: string[] } {
  if (annotated.length + topDown.length + bottomUp.length === 0) return { plan, unplaced: [] };
  const placement = new Placement(origins);
  const fallbacks = (order: "top-down" | "bottom-up"): Foreign[] =>
    operatorsIn(plan, order).filter(({ standing, reason }) => standing === "fallback" && reason === undefined);
  if (annotated.length > 0) placement.alignTree(operatorsIn(plan, "top-down"), annotated);
  placement.placeByName(fallbacks("top-down"), topDown);
  placement.placeByName(fallbacks("bottom-up"), bottomUp);
  placement.placeNameless(fallbacks("top-down"), topDown);
  const rebuilt = (node: Foreign): Foreign => ({
    ...node,
    inputs: foreignInputs(node).map(rebuilt),
    reason: node.reason ?? placement.reasons.get(node),
  });
  const placed = new Set(placement.reasons.values());
  return { plan: rebuilt(plan), unplaced: [...placement.unplaced].filter((reason) => !placed.has(reason)) };
}
