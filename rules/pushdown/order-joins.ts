import { defineRule } from "../../src/optimizer/rule.ts";
import { canFail } from "../../src/plan/analysis/properties.ts";
import { and, conjunctsOf, type Expr, TRUE } from "../../src/plan/expr.ts";
import { columnsIn } from "../../src/plan/expr-tree.ts";
import { type Join, join, type Plan } from "../../src/plan/operators.ts";
import { selectColumns } from "../../src/plan/select.ts";
import { outputOf } from "../../src/plan/tree.ts";

/**
 * (a × b) ⋈ c on a.x = c.x AND b.y = c.y  →  (a ⋈ c) ⋈ b
 *
 * The written order is kept as far as it can be, and altogether unless another has fewer cross products. The terms all
 * go to the top join, in the order in which they were tested, and `push-join-condition` takes down those that may go.
 */
export const orderJoins = defineRule({
  name: "order-joins",
  summary: "Reorder inner joins so that each has an equality to join on.",
  phase: "pushdown",
  on: ["Join"],
  apply(top) {
    if (!isInner(top) || !(isInner(top.left) || isInner(top.right))) return undefined;
    const { relations, terms, splits } = flatten(top);
    const links = linksBetween(relations, terms);
    const written = splits.filter((split) => !isLinked(split, links)).length;
    if (written === 0) return undefined;
    const { order, crossProducts } = connectedOrder(links);
    if (crossProducts >= written) return undefined;
    const reordered = order
      .map((index) => relations[index])
      .reduce((left, right, i) => join("inner", left, right, i === order.length - 1 ? and(terms) : TRUE));
    return selectColumns(reordered, outputOf(top));
  },
});

const isInner = (node: Plan): node is Join & { type: "inner" } => node.kind === "Join" && node.type === "inner";

/** One join: of the relations from `start` up to `middle`, with those from there up to `end`. */
interface Split {
  readonly start: number;
  readonly middle: number;
  readonly end: number;
}

/** For each relation, the others that an equality ties it to. */
type Links = readonly (readonly number[])[];

function flatten(top: Plan): { relations: Plan[]; terms: Expr[]; splits: Split[] } {
  const relations: Plan[] = [];
  const terms: Expr[] = [];
  const splits: Split[] = [];
  const visit = (node: Plan): number => {
    if (!isInner(node)) return relations.push(node);
    splits.push({ start: relations.length, middle: visit(node.left), end: visit(node.right) });
    for (const term of conjunctsOf(node.condition)) terms.push(term);
    return relations.length;
  };
  visit(top);
  return { relations, terms, splits };
}

function linksBetween(relations: readonly Plan[], terms: readonly Expr[]): Links {
  const owners = new Map<number, number>();
  for (const [index, relation] of relations.entries()) for (const { id } of outputOf(relation)) owners.set(id, index);
  const soleOwner = (expr: Expr): number | undefined => {
    const [first, ...rest] = columnsIn(expr).map(({ id }) => owners.get(id));
    return rest.every((owner) => owner === first) ? first : undefined;
  };
  const links: number[][] = relations.map(() => []);
  for (const term of terms) {
    if (term.kind !== "Compare" || term.op !== "=" || canFail(term)) continue;
    const a = soleOwner(term.left);
    const b = soleOwner(term.right);
    if (a === undefined || b === undefined) continue;
    links[a].push(b);
    links[b].push(a);
  }
  return links;
}

const isLinked = ({ start, middle, end }: Split, links: Links): boolean =>
  links.slice(middle, end).some((others) => others.some((other) => other >= start && other < middle));

/** Takes, each time, the first relation that is tied to one already taken. */
function connectedOrder(links: Links): { order: number[]; crossProducts: number } {
  const state: ("apart" | "tied" | "taken")[] = links.map((_, index) => (index === 0 ? "tied" : "apart"));
  let crossProducts = 0;
  const order = links.map(() => {
    const tied = state.indexOf("tied");
    if (tied === -1) crossProducts++;
    const next = tied === -1 ? state.indexOf("apart") : tied;
    state[next] = "taken";
    for (const other of links[next]) if (state[other] === "apart") state[other] = "tied";
    return next;
  });
  return { order, crossProducts };
}
