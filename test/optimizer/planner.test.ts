import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { type Expr, TRUE } from "../../src/expr/expr.ts";
import { BOOLEAN } from "../../src/expr/types.ts";
import { causesOf } from "../../src/optimizer/layout/causes.ts";
import { findingsOf } from "../../src/optimizer/layout/findings.ts";
import { NATIVE } from "../../src/optimizer/layout/native.ts";
import { planLayouts } from "../../src/optimizer/layout/planner.ts";
import { type Conversion, type Profile, transitionGraph } from "../../src/optimizer/layout/profile.ts";
import { addTransitions, countTransitions, isTransition, layoutsOf } from "../../src/optimizer/layout/transitions.ts";
import { operatorName } from "../../src/plan/foreign.ts";
import { filter, join, limit, type Plan, rowInvariantCheck, sort, union, values } from "../../src/plan/operators.ts";
import { inputsOf, mapInputs, operatorsOf } from "../../src/plan/tree.ts";

const SEEDED = { seed: 2, numRuns: 400 };
const CALL: Expr = { kind: "UserCall", type: BOOLEAN, name: "f", args: [] };

const UNARY = {
  toRow: (input: Plan): Plan => ({ kind: "ColumnarToRow", input }),
  toColumnar: (input: Plan): Plan => ({ kind: "RowToColumnar", input }),
  filter: (input: Plan): Plan => filter(input, TRUE),
  call: (input: Plan): Plan => filter(input, CALL),
  limit: (input: Plan): Plan => limit(input, 1),
  sort: (input: Plan): Plan => sort(input, []),
  check: (input: Plan): Plan => rowInvariantCheck(input, []),
};

/** From the top down, over a leaf. */
const stack = (names: readonly (keyof typeof UNARY)[], leaf: Plan = values([], [])): Plan =>
  names.reduceRight((input, name) => UNARY[name](input), leaf);

const withoutTransitions = (plan: Plan): Plan =>
  isTransition(plan, NATIVE) ? withoutTransitions(inputsOf(plan)[0]) : mapInputs(plan, withoutTransitions);

const stacks = fc.array(fc.constantFrom(...(Object.keys(UNARY) as (keyof typeof UNARY)[])), { maxLength: 5 });
const FORKS: readonly ((left: Plan, right: Plan) => Plan)[] = [
  (left) => left,
  (left, right) => join("inner", left, right, TRUE),
  (input, plan) => ({ kind: "Subquery", input, queries: [{ name: "s", plan }] }),
];
const plans = fc
  .tuple(stacks, fc.constantFrom(...FORKS), stacks, stacks)
  .map(([top, fork, left, right]) => addTransitions(stack(top, fork(stack(left), stack(right))), NATIVE));

/** Tries every way to put operators on rows. Gives the least (transitions, operators on rows). */
function bruteForce(plan: Plan): [number, number] {
  const operators = operatorsOf(withoutTransitions(plan));
  const needsRows = (node: Plan): boolean =>
    node.kind === "RowInvariantCheck" || (node.kind === "Filter" && node.predicate === CALL);
  const free = operators.filter((node) => !needsRows(node) && ["Filter", "Limit", "Subquery"].includes(node.kind));
  let best: [number, number] = [Infinity, Infinity];
  for (let bits = 0; bits < 2 ** free.length; bits++) {
    const onRows = new Set([...operators.filter(needsRows), ...free.filter((_, i) => (bits >> i) & 1)]);
    const changes = operators.flatMap((node) =>
      inputsOf(node).filter((input, i) => onRows.has(input) !== (i === 0 && onRows.has(node))),
    );
    const count = changes.length + Number(onRows.has(operators[0]));
    if ((count - best[0] || onRows.size - best[1]) < 0) best = [count, onRows.size];
  }
  return best;
}

test("the planner agrees with brute force, and its plan is whole and final", () => {
  const agrees = (before: Plan): void => {
    const { plan } = planLayouts(before, NATIVE);
    const onRows = [...layoutsOf(plan, NATIVE)].filter(
      ([node, gives]) => gives === "rows" && !isTransition(node, NATIVE),
    );
    assert.equal([countTransitions(plan, NATIVE), onRows.length], bruteForce(before));
    assert.equal(withoutTransitions(plan), withoutTransitions(before));
    assert.is(addTransitions(plan, NATIVE), plan);
    assert.is(planLayouts(plan, NATIVE).plan, plan);
    assert.equal(findingsOf(plan, NATIVE), []);
  };
  fc.assert(fc.property(plans, agrees), SEEDED);
});

test("as many transitions are called needless as brute force saves", () => {
  const agrees = (plan: Plan): void => {
    const saved = countTransitions(plan, NATIVE) - bruteForce(plan)[0];
    const codes = findingsOf(plan, NATIVE).map(({ code }) => code);
    assert.equal(codes, Array(saved).fill("needless"));
    assert.is(causesOf(plan, NATIVE).length, countTransitions(plan, NATIVE));
  };
  fc.assert(fc.property(plans, agrees), SEEDED);
});

test("missing transitions are reported and added, and written ones are kept", () => {
  const bare = stack(["sort", "limit", "call"]);
  assert.equal(
    findingsOf(bare, NATIVE).map(({ message }) => message),
    ["Sort needs arrow batches, but Limit gives rows", "Filter needs rows, but Values gives arrow batches"],
  );
  assert.equal(addTransitions(bare, NATIVE), stack(["sort", "toColumnar", "limit", "call", "toRow"]));
  assert.equal(addTransitions(stack(["toRow"]), NATIVE), stack(["toColumnar", "toRow"]));
});

test("a transition is blamed on the operator that needs rows, not on one that passes them on", () => {
  const plan = stack(["toColumnar", "limit", "call", "limit", "toRow", "toColumnar", "toRow"]);
  const blamed = causesOf(plan, NATIVE).map(({ reason }) => reason);
  const call = "Filter calls f, which runs only on rows";
  assert.equal(blamed, [call, call, "no operator needs it", "no operator needs it"]);
});

test("a route may cross free edges, and a pair between two kinds of batch is kept", () => {
  const conversions: Conversion[] = [
    { name: "SparkToRow", from: "spark", to: "rows", cost: 10 },
    { name: "RowToSpark", from: "rows", to: "spark", cost: 10 },
    { name: "NativeToRow", from: "native", to: "rows", cost: 10 },
    { name: "RowToNative", from: "rows", to: "native", cost: 10 },
    { name: null, from: "native", to: "offheap", cost: 0 },
    { name: "Load", from: "offheap", to: "spark", cost: 5 },
  ];
  const node = (name: string, inputs: Plan[]): Plan => ({
    kind: "Foreign",
    name,
    args: "",
    inputs,
    line: 1,
    gives: "",
    takes: [],
  });
  const replanned = (root: string, leaf: string, names: string[]): string[] => {
    const profile: Profile = {
      name: "test",
      graph: transitionGraph(conversions),
      root,
      printed: true,
      modesOf: () => [{ gives: leaf, takes: [], cost: 0 }],
      newTransition: ({ name }, input) => node(name, [input]),
    };
    const plan = names.reduceRight((input, name) => node(name, [input]), node("Leaf", []));
    return operatorsOf(planLayouts(plan, profile).plan).map(operatorName);
  };
  assert.equal(replanned("spark", "native", ["RowToSpark", "NativeToRow"]), ["Load", "Leaf"]);
  assert.equal(replanned("native", "spark", ["RowToNative", "SparkToRow"]), ["RowToNative", "SparkToRow", "Leaf"]);
});

test("a plan at the limits of depth and size is planned", () => {
  const deep = stack(Array.from({ length: 998 }, (_, i) => (i % 2 ? "call" : "sort")));
  const wide = Array.from({ length: 33_000 }, () => stack(["toColumnar", "toRow"]));
  const before = addTransitions(union([], [deep, ...wide]), NATIVE);
  assert.ok(addTransitions(before, NATIVE) === before);
  assert.is(countTransitions(planLayouts(before, NATIVE).plan, NATIVE), 998);
  assert.is(findingsOf(before, NATIVE).length, 66_000);
  assert.is(causesOf(before, NATIVE).length, 66_998);
});

test.run();
