/** Rules that are wrong, each in a way of its own. */
import {
  call,
  compare,
  defineRule,
  filter,
  literal,
  mapExprs,
  type Rule,
  sameExpr,
  transformExpr,
} from "../../src/rules.ts";

const rule = (name, on, apply): Rule =>
  defineRule({ name, summary: "Is unsound.", phase: "simplify", on: [on], apply });

/** The fuzzer reads the source of `apply`, which here is that of `rewrite`. */
function onExprs(name, rewrite): Rule {
  const apply = (node) => mapExprs(node, (expr) => transformExpr(expr, (part) => rewrite(part) ?? part));
  return {
    ...rule(name, "Filter", Object.assign(apply, { toString: () => String(rewrite) })),
    on: ["Filter", "Project"],
  };
}

const is = (expr, name) => expr.kind === "Call" && expr.name === name;
const when = (test, make) => (test ? make() : undefined);

export const UNSOUND: readonly Rule[] = [
  onExprs("self-equality", (e) =>
    when(e.kind === "Compare" && e.op === "=" && sameExpr(e.left, e.right), () => literal(true, e.type)),
  ),
  onExprs("times-zero", (e) => when(is(e, "*") && e.args[1].value === 0, () => e.args[1])),
  onExprs("minus-self", (e) =>
    when(is(e, "-") && e.type.kind === "double" && sameExpr(e.args[0], e.args[1]), () =>
      call("*", call("sign", e.args[0]), literal(0, e.type)),
    ),
  ),
  onExprs("cast-round-trip", (e) =>
    when(
      e.kind === "Cast" &&
        e.type.kind === "double" &&
        e.operand.kind === "Cast" &&
        e.operand.operand.type.kind === "double",
      () => e.operand.operand,
    ),
  ),
  onExprs("move-addend", (e) =>
    when(e.kind === "Compare" && is(e.left, "+") && e.left.type.kind === "int", () =>
      compare(e.op, e.left.args[0], call("-", e.right, e.left.args[1])),
    ),
  ),
  onExprs("length-of-upper", (e) =>
    when(is(e, "length") && is(e.args[0], "upper"), () => call("length", e.args[0].args[0])),
  ),
  onExprs("like-as-equality", (e) =>
    when(is(e, "like") && typeof e.args[1].value === "string" && !e.args[1].value.includes("%"), () =>
      compare("=", e.args[0], e.args[1]),
    ),
  ),
  onExprs("sum-months", (e) =>
    when(
      is(e, "add_months") && is(e.args[0], "add_months") && e.args[1].value === 1 && e.args[0].args[1].value === 1,
      () => call("add_months", e.args[0].args[0], literal(2, e.args[1].type)),
    ),
  ),
  onExprs("pmod-as-remainder", (e) => when(is(e, "pmod") && e.type.kind === "bigint", () => call("%", ...e.args))),
  onExprs("one-constant", (e) =>
    when(e.kind === "Compare" && e.op === ">" && e.right.value === 4711, () => ({ ...e, op: ">=" })),
  ),
  onExprs("forget-null-in-list", (e) => when(e.kind === "InList" && e.hasNull, () => ({ ...e, hasNull: false }))),
  rule("left-join-as-inner", "Filter", (f) =>
    when(f.input.kind === "Join" && f.input.type === "left", () => ({ ...f, input: { ...f.input, type: "inner" } })),
  ),
  rule("forget-inner-offset", "Limit", (l) =>
    when(l.input.kind === "Limit" && l.input.offset > 0, () => ({ ...l, input: { ...l.input, offset: 0 } })),
  ),
  rule("sum-all", "Aggregate", (a) =>
    when(
      a.aggregations.some((each) => each.distinct),
      () => ({ ...a, aggregations: a.aggregations.map((each) => ({ ...each, distinct: false })) }),
    ),
  ),
  rule("limit-before-window", "Limit", (l) =>
    when(l.input.kind === "Window", () => ({ ...l.input, input: { ...l, input: l.input.input } })),
  ),
  rule("drop-third-branch", "Union", (u) => when(u.inputs.length > 2, () => ({ ...u, inputs: u.inputs.slice(0, 2) }))),
  rule("filter-before-search", "Filter", (f) =>
    when(f.input.kind === "FlatKnn", () => ({ ...f.input, input: filter(f.input.input, f.predicate) })),
  ),
  rule("filter-before-check", "Filter", (f) =>
    when(f.input.kind === "RowInvariantCheck", () => ({ ...f.input, input: filter(f.input.input, f.predicate) })),
  ),
  rule("forget-scan-mask", "Scan", (s) => when(s.mask, () => ({ ...s, mask: null }))),
  rule("nulls-last", "TopK", (t) =>
    when(
      t.keys.some((key) => key.nullsFirst),
      () => ({ ...t, keys: t.keys.map((key) => ({ ...key, nullsFirst: false })) }),
    ),
  ),
];
