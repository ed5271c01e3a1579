/**
 * Whether a read is hidden as well after a firing as it was before. Restrictions and policies are ordinary operators,
 * which built-in rules move and reword, so every step that could be one of theirs is taken to be.
 */

import { clip } from "../../common/source.ts";
import { conjunctsOf, type Expr } from "../../expr/expr.ts";
import { columnsIn, findExpr } from "../../expr/tree.ts";
import { nameKey } from "../../expr/types.ts";
import type { TableDefinition } from "../../plan/tables.ts";
import { exprText, type Origin, type ReadPath, type Step } from "./paths.ts";

/** What hides a part of one table. Fields are given by their `nameKey`. */
export interface Hiding {
  readonly by: "restriction" | "policy";
  /** The fields that are tested. */
  readonly fields: ReadonlySet<string>;
  /** The tables that the tests consult. */
  readonly reads: ReadonlySet<TableDefinition>;
  /** The fields whose values a policy replaces. */
  readonly blanked: ReadonlySet<string>;
  /** The kinds of step, other than tests, that a policy has added. */
  readonly adds: ReadonlySet<Step["kind"]>;
}

const isOperator = ({ kind }: Step): boolean => kind === "rank" || kind === "join" || kind === "operator";

const isAmong = (fields: ReadonlySet<string>, { read }: ReadPath, { table, field }: Origin): boolean =>
  table === read.table && field !== undefined && fields.has(field);

const usesBlanked = (step: Step, path: ReadPath, { blanked }: Hiding): boolean =>
  step.kind !== "value" && step.origins.some((origin) => isAmong(blanked, path, origin));

/** Whether a step could be a part of what hides the rows. */
function isRelated(step: Step, path: ReadPath, hiding: Hiding): boolean {
  const { fields, reads, adds } = hiding;
  if (adds.has(step.kind)) return true;
  if (step.partners) return step.partners.length === 0 || step.partners.some((table) => reads.has(table));
  if (step.kind !== "test") return false;
  const counts = (origin: Origin): boolean => !origin.table || reads.has(origin.table) || isAmong(fields, path, origin);
  return step.origins.length === 0 || step.origins.some(counts);
}

/** A number for each step that identifies both the step and the operators that it comes after. */
function stepPositions({ steps }: ReadPath, { adds }: Hiding, places: Map<string, number>): number[] {
  let lastOperator = -1;
  return steps.map((step) => {
    // Any change beneath a policy's limit or aggregate changes what that lets through.
    const text = `${lastOperator} ${step.kind} ${adds.has(step.kind) ? step.subtree : step.key}`;
    const place = places.get(text) ?? places.size;
    places.set(text, place);
    if (isOperator(step)) lastOperator = place;
    return place;
  });
}

/**
 * Whether `after` has each related step of `before`, behind the same operators and behind nothing new that can fail, and
 * makes no new use of a blanked field.
 */
export function covers(after: ReadPath, before: ReadPath, hiding: Hiding): boolean {
  if (after.read.table !== before.read.table || after.read.kind !== before.read.kind) return false;
  const places = new Map<string, number>();
  const [now, then] = [stepPositions(after, hiding, places), stepPositions(before, hiding, places)];
  if (after.read.kind === "Take" && now[0] !== then[0]) return false;
  const isKept = (step: Step, position: number): boolean => {
    if (!isRelated(step, before, hiding)) return true;
    const found = now.indexOf(then[position]);
    const earlier = then.slice(0, position);
    return found >= 0 && after.steps.slice(0, found).every(({ canFail }, i) => !canFail || earlier.includes(now[i]));
  };
  const isOld = ({ kind, key }: Step): boolean => before.steps.some((step) => step.kind === kind && step.key === key);
  return before.steps.every(isKept) && after.steps.every((step) => !usesBlanked(step, after, hiding) || isOld(step));
}

const relatedSteps = (path: ReadPath, hiding: Hiding): Step[] =>
  path.steps.filter((step) => isRelated(step, path, hiding));

const termsOf = (steps: readonly Step[]): Map<string, Expr> =>
  new Map(steps.flatMap(({ expr, terms }) => [expr ?? [], terms ?? []].flat()).map((term) => [exprText(term), term]));

const namesIn = (term: Expr): string[] => columnsIn(term).map(({ name }) => nameKey(name));

/** A test that is gone with nothing in its place, unless it may be the query's own and implied by one that stays. */
function lostTest(after: ReadPath, before: ReadPath, hiding: Hiding): string | undefined {
  const [now, then] = [termsOf(relatedSteps(after, hiding)), termsOf(relatedSteps(before, hiding))];
  const isLost = (term: Expr): boolean => then.has(exprText(term)) && !now.has(exprText(term));
  const isWeaker = (term: Expr): boolean =>
    term.kind === "Or" && term.terms.some((branch) => conjunctsOf(branch).some(isLost));
  if ([...now].some(([text, term]) => !then.has(text) && !isWeaker(term))) return undefined;
  const stillTested = new Set([...now].flatMap(([text, term]) => (then.has(text) ? namesIn(term) : [])));
  const matters = (term: Expr, position: number): boolean =>
    namesIn(term).length > 0
      ? position === 0 || namesIn(term).some((name) => !stillTested.has(name))
      : now.size === 0 || findExpr(term, ({ kind }) => kind === "Parameter") !== undefined;
  return [...then].find(([text, term], position) => !now.has(text) && matters(term, position))?.[0];
}

/** The steps that would count or report a hidden row, because the first related step has not yet dropped it. */
function stepsSeeingHiddenRows(path: ReadPath, hiding: Hiding): Step[] {
  const first = path.steps.findIndex((step) => isRelated(step, path, hiding));
  return path.steps.slice(0, Math.max(first, 0)).filter((step) => step.canFail || (isOperator(step) && !step.partners));
}

/** Describes how a path plainly exposes rows that the old path hid. Undefined if it may be sound. */
export function describeExposure(after: ReadPath, before: ReadPath, hiding: Hiding): string | undefined {
  const lost = lostTest(after, before, hiding);
  if (lost) return `the test ${clip(lost)} is lost`;
  const [now, then] = [relatedSteps(after, hiding), relatedSteps(before, hiding)];
  const hasLostAll = (kind: Step["kind"]): boolean => !now.some((step) => step.kind === kind);
  const operator = now.length < then.length && then.find((step) => isOperator(step) && hasLostAll(step.kind));
  if (operator) return `its ${operator.text} is lost`;

  const [hazards, old] = [stepsSeeingHiddenRows(after, hiding), stepsSeeingHiddenRows(before, hiding)];
  if (hazards.length > old.length) return `${clip(hazards[hazards.length - 1].text)} comes before it`;

  const exposed = (path: ReadPath): Origin[] =>
    path.steps
      .flatMap(({ kind, uses }) => (kind === "value" ? [] : uses))
      .filter((origin) => isAmong(hiding.blanked, path, origin));
  const shown = exposed(after).find(({ field }) => !exposed(before).some((origin) => origin.field === field));
  return shown && `${shown.field} is read as it is stored`;
}
