/**
 * Finds what indexes can answer of a join's condition. It is spelt out as an `OR` of branches, each of which has equal
 * keys and ranges. The pairs that any branch finds are candidates, on which the terms that were not answered are tested.
 */
import { and, type Expr, equalSidesOf, isLiteral, isNull, MIRRORED, not, onlyIf, TRUE } from "../../expr/expr.ts";
import { columnsIn, sameExpr } from "../../expr/tree.ts";
import { type DataType, isNumeric, sameType } from "../../expr/types.ts";
import { canFail } from "../../plan/analysis/properties.ts";
import { call } from "../builders.ts";
import { isCall } from "./bands.ts";
import { guardsOf } from "./guards.ts";
import { asInequalities, equivalentOf, impliedBy } from "./implied-terms.ts";
import { bySide, type JoinKey, type Sides, sideOf } from "./keys.ts";

/** How a build value must compare with a probe value. */
export type Inequality = "<" | "<=" | ">" | ">=";

interface Operands {
  readonly probe: Expr;
  readonly build: Expr;
}

export interface Bound extends Operands {
  readonly op: Inequality;
}

/** The inequalities on one expression of the build side. */
export interface Range {
  readonly build: Expr;
  readonly bounds: readonly Bound[];
}

export interface Branch {
  readonly keys: readonly JoinKey[];
  /** At most two. The second has one bound that is answered, and may have an opposite one that thins the candidates. */
  readonly ranges: readonly Range[];
  /** Two arrays that must share an item. */
  readonly arrays: Operands | undefined;
}

export interface Access {
  readonly branches: readonly Branch[];
  /** Whether no pair is in two branches. */
  readonly isDisjoint: boolean;
  /** Expressions of one side each. The branches find all pairs and errors of the rows on which none of them fails. */
  readonly guards: readonly Expr[];
  /** To be tested, in order, on the candidates. */
  readonly rest: readonly Expr[];
  /** Whether `rest` can fail although no guard does. */
  readonly restCanFail: boolean;
}

/** A part of a branch. A `test` uses one side only, and `other` stands for whatever no index answers. */
type Atom =
  | ({ readonly kind: "key" } & JoinKey)
  | ({ readonly kind: "bound" } & Bound)
  | ({ readonly kind: "arrays" } & Operands)
  | { readonly kind: "test"; readonly side: keyof Operands; readonly expr: Expr }
  | { readonly kind: "other" };

/** An `OR` of `AND`s. */
type Choices = readonly (readonly Atom[])[];

const UNANSWERED: Choices = [[{ kind: "other" }]];

/** Each branch indexes the whole build side. Only a single `OR` that was written with more is let have them. */
const MAX_BRANCHES = 16;

const isSortable = (type: DataType): boolean =>
  isNumeric(type) || ["date", "timestamp", "string", "binary"].includes(type.kind);

const isUnanswered = (atoms: readonly Atom[]): boolean => atoms.every(({ kind }) => kind === "other");

const fits = (a: Choices, b: Choices): boolean => a.length * b.length <= Math.max(MAX_BRANCHES, a.length, b.length);

const product = (a: Choices, b: Choices): Choices =>
  fits(a, b) ? a.flatMap((first) => b.map((second) => [...first, ...second])) : product(a, UNANSWERED);

function atomOf(term: Expr, sides: Sides): Atom | undefined {
  const side = sideOf(term, sides);
  if (side) return { kind: "test", side, expr: term };
  if (isCall(term, "array_contains", "arrays_overlap")) {
    const [array, other] = term.args;
    const arrays = bySide([array, term.name === "array_contains" ? call("array", other) : other], sides);
    return arrays && { kind: "arrays", ...arrays };
  }
  const operands = bySide(term.kind === "Compare" ? [term.left, term.right] : equalSidesOf(term), sides);
  if (!operands) return undefined;
  if (term.kind !== "Compare" || term.op === "=")
    return { kind: "key", ...operands, matchesNull: term.kind === "Call" };
  const { probe, build } = operands;
  if (term.op === "<>" || !isSortable(build.type) || !sameType(build.type, probe.type)) return undefined;
  return { kind: "bound", ...operands, op: (build === term.left ? term.op : MIRRORED[term.op]) as Inequality };
}

function choicesOf(term: Expr, sides: Sides, splitsUnequal: boolean): Choices {
  const of = (part: Expr): Choices => choicesOf(part, sides, splitsUnequal);
  const atom = atomOf(term, sides);
  if (atom) return [[atom]];
  if (term.kind === "And") return term.terms.map(of).reduce(product);
  if (term.kind === "Or") {
    const choices = term.terms.flatMap(of).filter((atoms) => !atoms.some(isNever));
    return choices.length === 0 || choices.some(isUnanswered) ? UNANSWERED : choices;
  }
  const same = (splitsUnequal && asInequalities(term)) || equivalentOf(term, sides);
  if (same) return of(same);
  const implied = impliedBy(term, sides);
  return implied && columnsIn(implied).length > 0 ? product(of(implied), UNANSWERED) : UNANSWERED;
}

const isNever = (atom: Atom): boolean =>
  atom.kind === "test" && (isLiteral(atom.expr, false) || isLiteral(atom.expr, null));

const only = <Kind extends Atom["kind"]>(atoms: readonly Atom[], kind: Kind): (Atom & { kind: Kind })[] =>
  atoms.filter((atom): atom is Atom & { kind: Kind } => atom.kind === kind);

const isTieBreak = ({ probe, build }: Bound): boolean =>
  probe.kind === "Column" && build.kind === "Column" && probe.name === build.name;

function rangesOf(bounds: readonly Bound[]): Range[] {
  const found = bounds
    .filter(({ build }, i) => bounds.findIndex((other) => sameExpr(other.build, build)) === i)
    .map(({ build }) => ({ build, bounds: bounds.filter((other) => sameExpr(other.build, build)) }));
  // The two ends of an interval leave fewer pairs than any bound alone, or than a tie-break such as `l.id < r.id`.
  const likenessOf = (a: Bound, b: Bound): number =>
    a.op[0] === b.op[0] ? 0 : 1 + Number(sameType(a.build.type, b.build.type)) + 2 * Number(sameExpr(a.probe, b.probe));
  const worth = (bound: Bound): number =>
    Math.max(...bounds.map((other) => likenessOf(bound, other))) - Number(isTieBreak(bound));
  const byWorth = (a: Bound, b: Bound): number => worth(b) - worth(a);
  const ranges = found.map((range) => ({ ...range, bounds: range.bounds.sort(byWorth) }));
  const endsOf = ({ bounds: own }: Range): number => new Set(own.map(({ op }) => op[0])).size;
  const [first, second] = ranges.sort(
    (a, b) => endsOf(b) - endsOf(a) || byWorth(a.bounds[0], b.bounds[0]) || b.bounds.length - a.bounds.length,
  );
  if (!second) return ranges;
  const [best] = second.bounds;
  const opposite = second.bounds.filter(({ op }) => op[0] !== best.op[0]).slice(0, 1);
  return [first, { ...second, bounds: [best, ...opposite] }];
}

/** The tests of one side each, as in `l.a IS NULL AND r.b > 0`, make one more key. */
function branchOf(atoms: readonly Atom[]): Branch {
  const tests = only(atoms, "test");
  const holds = (side: keyof Operands): Expr =>
    onlyIf(and(tests.filter((test) => test.side === side).map(({ expr }) => expr)), TRUE);
  const ofTests = tests.length > 0 ? [{ probe: holds("probe"), build: holds("build"), matchesNull: false }] : [];
  return {
    keys: [...only(atoms, "key"), ...ofTests],
    ranges: rangesOf(only(atoms, "bound")),
    arrays: only(atoms, "arrays").at(0),
  };
}

/** A strict bound also answers the same bound with equality. */
const isAnswered = (atom: Atom, { ranges, arrays }: Branch): boolean =>
  atom.kind === "bound"
    ? ranges
        .flatMap(({ bounds }, i) => (i === 0 ? bounds : bounds[0]))
        .some((own) => own.op.length <= atom.op.length && isAlike(own, atom))
    : atom.kind === "arrays"
      ? atom === arrays
      : atom.kind !== "other";

/** Whether a branch has no more than one inequality, which may leave a large share of all pairs. */
export const isOpen = ({ keys, ranges, arrays }: Branch): boolean =>
  keys.length === 0 && !arrays && ranges.flatMap(({ bounds }) => bounds).length <= 1;

const haveSameOperands = (a: Operands, b: Operands): boolean =>
  sameExpr(a.probe, b.probe) && sameExpr(a.build, b.build);

const isAlike = (a: Bound, b: Bound): boolean => a.op[0] === b.op[0] && haveSameOperands(a, b);

/** Whether no pair passes both. It is to be tried both ways round. */
function excludes(a: Atom, b: Atom): boolean {
  const missing = b.kind === "test" && b.expr.kind === "IsNull" ? b.expr.operand : undefined;
  if (a.kind === "test") return missing !== undefined && sameExpr(a.expr, not(isNull(missing)));
  if (a.kind !== "bound" && (a.kind !== "key" || a.matchesNull)) return false;
  if (missing) return sameExpr(missing, a.probe) || sameExpr(missing, a.build);
  const opOf = (atom: Atom): string => (atom.kind === "bound" ? atom.op : "=");
  const canAgree = [...opOf(a)].some((outcome) => opOf(b).includes(outcome));
  return (b.kind === "key" || b.kind === "bound") && haveSameOperands(a, b) && !canAgree;
}

/** Whether the atoms say that just one operand of a key is NULL. */
function splitsByNull(atoms: readonly Atom[], { probe, build }: JoinKey): boolean {
  const says = (test: Expr): boolean => only(atoms, "test").some(({ expr }) => sameExpr(expr, test));
  return (says(isNull(probe)) && says(not(isNull(build)))) || (says(isNull(build)) && says(not(isNull(probe))));
}

const rulesOut = (own: readonly Atom[], other: readonly Atom[]): boolean =>
  own.some((a) => other.some((b) => excludes(a, b)) || (a.kind === "key" && splitsByNull(other, a)));

const areDisjoint = (choices: Choices): boolean =>
  choices.every((own, i) => choices.slice(0, i).every((other) => rulesOut(own, other) || rulesOut(other, own)));

/**
 * The branches for some terms, if an index answers any. They take nothing from a term that may fail in spite of the
 * guards, or from those after it. `splitsUnequal` makes two ranges of `<>`, which pays only where no pair is listed.
 */
export function accessOf(terms: readonly Expr[], sides: Sides, splitsUnequal = false): Access | undefined {
  const guardsOfTerms = terms.map((term) => guardsOf(term, sides));
  const usable = guardsOfTerms.includes(undefined) ? terms.slice(0, guardsOfTerms.indexOf(undefined)) : terms;
  let choices: Choices = [[]];
  const taken = usable.map((term) => {
    const own = choicesOf(term, sides, splitsUnequal);
    const used = fits(choices, own) ? own : UNANSWERED;
    choices = product(choices, used);
    return used.flat();
  });
  if (choices.length === 1 && choices[0].every(({ kind }) => kind === "test" || kind === "other")) return undefined;
  const branches = choices.map(branchOf);
  const unanswered = new Set(choices.flatMap((atoms, i) => atoms.filter((atom) => !isAnswered(atom, branches[i]))));
  const guarded = taken.findLastIndex((atoms) => !isUnanswered(atoms)) + 1;
  return {
    branches,
    isDisjoint: areDisjoint(choices),
    guards: (guardsOfTerms.slice(0, guarded) as Expr[][]).flat(),
    rest: terms.filter((_, i) => taken[i]?.some((atom) => unanswered.has(atom)) ?? true),
    restCanFail: terms.slice(guarded).some(canFail),
  };
}
