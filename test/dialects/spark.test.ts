import { test } from "uvu";
import * as assert from "uvu/assert";
import { RowlessError } from "../../src/common/errors.ts";
import { detectDialect, readEnginePlans } from "../../src/dialects/index.ts";
import { findingsOf } from "../../src/optimizer/layout/findings.ts";
import { replanned } from "../support/spark.ts";

const HEADER = "== Physical Plan ==";
const SCAN = "FileScan parquet t[a#1] Batched: true, Format: Parquet";
const FILTER = "*(1) Filter (a#1 > 3)";

/** Each operator is the only child of the one before. */
const chain = (operators: readonly string[]): string =>
  operators.map((text, i) => (i === 0 ? text : `${"   ".repeat(i - 1)}+- ${text}`)).join("\n");

const BEFORE = chain([FILTER, "*(1) ColumnarToRow", "RowToColumnar", "*(2) ColumnarToRow", SCAN]);
const AFTER = chain([FILTER, "*(1) ColumnarToRow", SCAN]);

function refusal(text: string): string {
  try {
    readEnginePlans({ text }, "spark");
  } catch (error) {
    if (!(error instanceof RowlessError)) throw error;
    return `${error.code} ${error.location?.line}: ${error.message}`;
  }
  return "read";
}

const findings = (text: string): string[] =>
  readEnginePlans({ text }, "spark").plans.flatMap(({ plan, profile }) =>
    findingsOf(plan, profile).map(({ message }) => message),
  );

const SAVED: Record<string, (tree: string) => string> = {
  "with no header": (tree) => tree,
  "with CRLF": (tree) => `${HEADER}\n${tree}\n\n`.replaceAll("\n", "\r\n"),
  "with a BOM": (tree) => `\uFEFF${HEADER}\n${tree}`,
  "with a BOM and no header": (tree) => `\uFEFF${tree}\n`,
  indented: (tree) => `${HEADER}\n${tree}`.replace(/^/gm, "\t "),
  "in a fence": (tree) => `\`\`\`\n${tree}\n\`\`\`\n`,
  "among log lines": (tree) => `INFO starting (1 of 2\n${HEADER}\n${tree}\nINFO done :)\n`,
  "among log lines, with no header": (tree) => `INFO starting\n${tree}\nINFO done\n`,
  "after a logger's prefix": (tree) => `12:00 INFO Job: ${HEADER}\n${tree}\n`,
  "after its query": (tree) => `SELECT 'a' FROM t;\n${HEADER}\n${tree}\n`,
  "in extended mode": (tree) => `== Parsed Logical Plan ==\n'Project\n+- 'Relation\n\n${HEADER}\n${tree}\n`.repeat(2),
  "in a box": (tree) =>
    `+---+\n|plan|\n+---+\n|${`${HEADER}\n${tree}\n\n`.replaceAll("\n", "\\n").padEnd(300)}|\n+---+\n`,
  twice: (tree) => `${HEADER}\n${tree}\n\n${HEADER}\n${tree}\n`,
};

for (const [how, save] of Object.entries(SAVED)) {
  test(`a plan ${how} is rewritten in place`, () => {
    assert.is(detectDialect(save(BEFORE)), "spark");
    assert.is(replanned(save(BEFORE)), save(AFTER));
    assert.is(replanned(save(AFTER)), save(AFTER));
  });
}

test("rowless's own text is never taken for an engine's", () => {
  const scripts = [
    "",
    `SELECT '\n${HEADER}\n${BEFORE}'`,
    `/*\n${HEADER}\n${BEFORE}\n*/ SELECT 1`,
    `-- ${HEADER}\n-- +- ColumnarToRow\nselect 1`,
    "\uFEFFPLAN\nFilter a > 0\n  ColumnarToRow\n    Scan t",
    "Filter a#2 > 0\n  ColumnarToRow\n    Scan t [a]",
    "SELEC a\n+- b",
  ];
  for (const script of scripts) assert.is(detectDialect(script), "sql", script);
  assert.is(detectDialect("ProjectionExec: expr=[a@0 as a]\n  LanceRead: uri=t.lance"), "lance");
});

test("a plan that is cut off before its last operator's name ends is refused", () => {
  const text = `${HEADER}\n${BEFORE}`;
  for (let end = HEADER.length; end < text.indexOf(" parquet"); end++) {
    assert.match(refusal(text.slice(0, end)), /^bad-plan \d/, text.slice(0, end));
  }
  assert.match(refusal(`Union\n:- ${SCAN}\n`), "bad-plan 1: the plan is cut off");
  assert.match(refusal(chain([FILTER, "Range (0, ... 1,024 more characters"])), "bad-plan 2: the plan is cut off");
});

test("a literal that forges lines is refused, whether or not they fit the tree", () => {
  const forged = (lines: string): string => `Filter (s#2 = x\n${lines})\n+- Range (0, 9)`;
  assert.match(refusal(forged("+- ColumnarToRow\n   +- Range (0, 1)")), "bad-plan 3: the plan is ambiguous");
  assert.match(refusal(forged(":  +- Subquery s\n:     +- Range (0, 1)")), "bad-plan 3: the plan is ambiguous");
  assert.match(refusal("Filter s#2 LIKE x\n+- Range\n+- Range (0, 9)"), "bad-plan 3: the plan is ambiguous");
});

test("other text is refused, and so is a tree that a log line breaks", () => {
  assert.match(refusal("SELECT 1"), "bad-plan 1: expected a Spark plan");
  assert.match(refusal(BEFORE.replace("RowToColumnar", "RowToColumnar\nWARN slow")), "bad-plan 3");
});

test("a box that .show() has cut short is refused", () => {
  assert.match(refusal("|== Physical Plan ...|"), "bad-plan 1: the plan is cut off");
});

/** The operators are given top down with their ids, and their blocks come bottom up. */
function formatted(operators: readonly (readonly [string, number])[]): string {
  const blocks = operators.map(
    ([name, id]) => `(${id}) ${name}\n${name === "Scan orc" ? "Output [1]: [a#1]\nBatched: true" : "Input [1]: [a#1]"}`,
  );
  return `${chain(operators.map(([name, id]) => `${name} (${id})`))}\n\n\n${blocks.reverse().join("\n\n")}`;
}

test("in formatted mode blocks go with their operators, in subqueries too, and ids stay", () => {
  const plan = (extra: boolean): string => {
    const tree = (n: number): string =>
      formatted([
        ...(extra
          ? ([
              ["ColumnarToRow", n + 5],
              ["RowToColumnar", n + 4],
            ] as const)
          : []),
        ["Filter", n + 3],
        ["ColumnarToRow", n + 2],
        ["Scan orc", n + 1],
      ]);
    const subquery = "===== Subqueries =====\n\nSubquery:1 Hosting operator id = 3 Hosting Expression = s#2";
    return `\`\`\`\n${HEADER}\n${tree(0)}\n\n${subquery}\n${tree(5)}\n\`\`\`\n`;
  };
  assert.is(replanned(plan(true)), plan(false));
  assert.is(replanned(plan(true).replaceAll("\n", "\r\n")), plan(false).replaceAll("\n", "\r\n"));
});

test("in formatted mode a new operator gets the next id and a block", () => {
  const before = formatted([
    ["Filter", 2],
    ["Scan orc", 1],
  ]);
  const after = formatted([
    ["Filter", 2],
    ["ColumnarToRow", 3],
    ["Scan orc", 1],
  ]);
  const { plans, print } = readEnginePlans({ text: before }, "spark");
  const [{ plan, profile }] = plans;
  const toRow = profile.graph.transitions.get("ColumnarToRow");
  if (plan.kind !== "Foreign" || !toRow) return assert.unreachable();
  const repaired = { ...plan, inputs: [profile.newTransition(toRow, plan.inputs[0])] };
  assert.is(print([repaired]), after.replace("ColumnarToRow\nInput [1]: [a#1]", "ColumnarToRow"));
});

test("in formatted mode a renamed operator keeps its id and its fields", () => {
  const text = formatted([
    ["Filter", 3],
    ["ColumnarToRow", 2],
    ["Scan orc", 1],
  ]);
  const { plans, print } = readEnginePlans({ text }, "spark");
  const [{ plan }] = plans;
  if (plan.kind !== "Foreign") return assert.unreachable();
  assert.is(print([{ ...plan, name: "CometFilter" }]), text.replaceAll("Filter", "CometFilter"));
});

test("the simplified form is rewritten in place", () => {
  const indented = (names: readonly string[]): string => names.map((name, i) => `${"  ".repeat(i)}${name}\n`).join("");
  const needed = ["WholeStageCodegen (1)", "Filter [a]", "ColumnarToRow", "InputAdapter", "Scan parquet t [a]"];
  assert.is(detectDialect(indented(needed)), "spark");
  assert.is(replanned(indented(["ColumnarToRow", "RowToColumnar", ...needed])), indented(needed));
});

test("an adaptive plan that has not run says so", () => {
  const notes = (final: boolean): readonly string[] =>
    readEnginePlans({ text: chain([`AdaptiveSparkPlan isFinalPlan=${final}`, "Range (0, 9)"]) }, "spark").plans[0]
      .notes;
  assert.match(notes(false)[0], /has not run.*collect\(\)/);
  assert.equal(notes(true), []);
});

test("a missing transition is reported only where the text fixes both layouts", () => {
  const message = "Filter needs rows, but FileScan gives columnar batches";
  assert.equal(findings(chain([FILTER, SCAN])), [message]);
  assert.equal(findings(chain(["AdaptiveSparkPlan isFinalPlan=true", FILTER, SCAN])), [message]);
  assert.equal(findings(chain(["AdaptiveSparkPlan isFinalPlan=false", FILTER, SCAN])), []);
  assert.equal(findings(chain([FILTER, "BatchScan t[a#1]"])), []);
  assert.equal(findings(chain([FILTER, "MysteryExec", SCAN])), []);
});

test("plans at the limits are rewritten, and past them refused", () => {
  const filters = (count: number): string[] => Array(count).fill(FILTER);
  const deep = chain([...filters(997), "ColumnarToRow", "RowToColumnar", "Range (0, 9)"]);
  assert.is(replanned(deep), chain([...filters(997), "Range (0, 9)"]));
  assert.match(refusal(chain([...filters(1000), "Range (0, 9)"])), "limit 1001");

  const wide = (branch: string, count: number): string => `Union\n${branch.repeat(count)}+- Range (0, 9)`;
  const roundTrip = ":- ColumnarToRow\n:  +- RowToColumnar\n:     +- Range (0, 9)\n";
  assert.ok(replanned(wide(roundTrip, 33_000)) === wide(":- Range (0, 9)\n", 33_000));
  assert.match(refusal(wide(roundTrip, 34_000)), "limit 100001");
});

test.run();
