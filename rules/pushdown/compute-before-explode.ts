import {
  and,
  type Call,
  type Column,
  cast,
  coalesce,
  compare,
  literal,
  newColumn,
  not,
  onlyIf,
} from "../../src/expr/expr.ts";
import { findExpr, idsOf, mapOperands, operandsOf, sameExpr, usesAny } from "../../src/expr/tree.ts";
import { BIGINT, isMap } from "../../src/expr/types.ts";
import { hasVariableSize } from "../../src/functions/heap.ts";
import { call } from "../../src/optimizer/builders.ts";
import { definitionsOf } from "../../src/plan/analysis/moving.ts";
import { safeFormOf, seesNull } from "../../src/plan/analysis/safe-forms.ts";
import { passOn } from "../../src/plan/operators.ts";
import { inputsOf, mapInputs, outputIdsOf } from "../../src/plan/tree.ts";
import {
  type Assignment,
  canFail,
  columnsIn,
  defineRule,
  type Explode,
  type Expr,
  mapExprs,
  outputOf,
  type Plan,
  project,
  substitute,
  userCallIn,
  usesOnly,
} from "../../src/rules.ts";

const PASSING_ON: readonly Plan["kind"][] = ["Explode", "Filter", "Sort", "TopK", "Limit"];

/** The explodes whose columns reach the top of a plan through operators that pass on every column, lowest first. */
function explodesIn(node: Plan): Explode[] {
  if (!PASSING_ON.includes(node.kind)) return [];
  const below = explodesIn(inputsOf(node)[0]);
  return node.kind === "Explode" ? [...below, node] : below;
}

const itemsOf = (input: Plan): readonly Assignment[] =>
  input.kind === "Project" ? input.items : outputOf(input).map(passOn);

/** The columns of an explode's input that hold its array, or that are made from the same strings or arrays. */
function sourcesOf({ array, input }: Explode): Set<number> {
  const items = itemsOf(input);
  const origins = columnsIn(substitute(array, definitionsOf(items))).filter(({ type }) => hasVariableSize(type));
  const ids = idsOf(origins);
  return idsOf(items.flatMap(({ column, expr }) => (hasVariableSize(column.type) && usesAny(expr, ids) ? column : [])));
}

const withItems = (input: Plan, items: readonly Assignment[]): Plan =>
  items.length === 0 ? input : project(input, [...outputOf(input).map(passOn), ...items]);

const withComputed = (
  node: Plan,
  explode: Explode,
  below: readonly Assignment[],
  above: readonly Assignment[],
): Plan =>
  node === explode
    ? withItems({ ...explode, input: withItems(explode.input, below) }, above)
    : mapInputs(node, (input) => withComputed(input, explode, below, above));

const kindsAbove = (explode: Explode, node: Plan): Plan["kind"][] =>
  node === explode ? [] : [node.kind, ...kindsAbove(explode, inputsOf(node)[0])];

/** Whether a sort keeps every exploded row. A limit would be pushed through a projection that is put below it. */
const sortsAll = (kinds: readonly Plan["kind"][]): boolean =>
  kinds.includes("Sort") && !kinds.includes("Limit") && !kinds.includes("TopK");

/** The first or the last item of the exploded array, in a form that does not fail for an empty one. */
function endOf(expr: Expr, { array, input }: Explode): Expr | undefined {
  if (expr.kind !== "Call" || (expr.name !== "[]" && expr.name !== "element_at") || isMap(array.type)) return undefined;
  const [list, index] = expr.args;
  const [indexed, exploded] = [list, array].map((each) => substitute(each, definitionsOf(itemsOf(input))));
  if (index.kind !== "Literal" || !sameExpr(indexed, exploded) || userCallIn(exploded)) return undefined;
  const isEnd = expr.name === "[]" ? index.value === 0 : index.value === 1 || index.value === -1;
  return isEnd ? { ...expr, name: "try_element_at", args: [list, literal(index.value || 1, index.type)] } : undefined;
}

/** For a call that takes an item of an array: whether there is one, and the call with a place that cannot fail. */
function lookupIn(expr: Expr): { isWithin: Expr; item: Call } | undefined {
  if (expr.kind !== "Call" || (expr.name !== "[]" && expr.name !== "element_at") || userCallIn(expr)) return undefined;
  const [list, given] = expr.args;
  const index = canFail(given) && findExpr(given, seesNull) ? null : safeFormOf(given);
  if (list.kind !== "Column" || isMap(list.type) || !index) return undefined;
  const [place, size] = [index, call("size", list)].map((each) => cast(each, BIGINT));
  const zero = literal(0n, BIGINT);
  const bounds =
    expr.name === "[]"
      ? [compare(">=", place, zero), compare("<", place, size)]
      : [compare("<>", place, zero), compare("<=", call("abs", place), size)];
  return { isWithin: and(bounds), item: { ...expr, args: [list, index] } };
}

/**
 * Project size(l) over Explode l  →  Project n over Explode l over Project size(l) AS n
 *
 * Above the explode, the array would be copied once for each of its items. An expression that can fail stays there,
 * since a row with an empty array never reached it. One that reads the item too goes below a sort, which would copy
 * the array. For `l[e]`, which can fail, the sort carries the array only in the rows that will.
 */
export const computeBeforeExplode = defineRule({
  name: "compute-before-explode",
  summary: "Compute what follows from an exploded array once for the array, and not for each item.",
  phase: "pushdown",
  on: ["Project", "Aggregate", "Filter"],
  apply(node) {
    for (const explode of explodesIn(node.input)) {
      const [sources, available] = [sourcesOf(explode), outputIdsOf(explode.input)];
      const exploded = sortsAll(kindsAbove(explode, node)) ? outputIdsOf(explode) : available;
      const [below, above]: Assignment[][] = [[], []];
      const computed = (expr: Expr): Column => {
        const column = newColumn("computed", expr.type);
        (usesOnly(expr, available) && !canFail(expr) ? below : above).push({ column, expr });
        return column;
      };
      const lift = (given: Expr): Expr => {
        if (!usesAny(given, sources)) return given;
        const expr = endOf(given, explode) ?? given;
        const lookup = exploded !== available && expr === given && usesOnly(expr, exploded) && lookupIn(expr);
        if (lookup) {
          const { isWithin, item } = lookup;
          const args = [computed(onlyIf(not(isWithin), item.args[0])), lift(operandsOf(expr)[1])];
          return coalesce([computed(onlyIf(isWithin, item)), { ...item, args }]);
        }
        const isSmall = expr !== given || !hasVariableSize(expr.type);
        if (!isSmall || !usesOnly(expr, exploded) || canFail(expr) || userCallIn(expr)) return mapOperands(given, lift);
        return computed(expr);
      };
      const lifted = mapExprs(node, lift);
      if (below.length + above.length === 0) continue;
      const result = withComputed(lifted, explode, below, above);
      return node.kind === "Filter" ? project(result, outputOf(node).map(passOn)) : result;
    }
    return undefined;
  },
});
