import { test } from "uvu";
import * as assert from "uvu/assert";
import { htmlOf, mermaidOf } from "../../src/report/pictures/index.ts";
import { AWKWARD, awkwardScript, compiled, roundTrips } from "../support/pictures.ts";

const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;

test("a flowchart has both plans, coloured by layout", async () => {
  const chart = mermaidOf([await compiled(roundTrips(2))]);
  assert.match(chart, '"before, 4 transitions"');
  assert.match(chart, '"after, 0 transitions"');
  assert.equal([count(chart, /:::transition/g), count(chart, /:::rows/g), count(chart, /-->/g)], [4, 6, 8]);
});

test("literals are text in a flowchart", async () => {
  const chart = mermaidOf([await compiled(awkwardScript)]);
  assert.not.match(chart, /<img|<\/script|%%|`|\$|direction TB/);
  const decoded = chart.replace(/#(\d+);/g, (_, code) => String.fromCodePoint(Number(code)));
  for (const text of AWKWARD) assert.ok(decoded.includes(`'${text}'`), text);
});

test("a large plan folds to Mermaid's limits, and every operator is drawn or counted", async () => {
  const chart = mermaidOf([await compiled(roundTrips(700))]);
  assert.ok(chart.length < 50_000 && count(chart, /-->/g) < 500);
  const folded = Array.from(chart.matchAll(/"(\d+) more operator/g), ([, size]) => Number(size));
  assert.is(
    folded.reduce((a, b) => a + b, count(chart, /<b>/g)),
    2101 + 701,
  );
});

test("a flowchart says how many plans it leaves out", async () => {
  assert.match(mermaidOf(Array(13).fill(await compiled(roundTrips(1)))), "3 more plans, not drawn");
});

test("a page grows in proportion to the plan and its firings", async () => {
  const sizeOf = async (n: number): Promise<number> => {
    const branches = Array.from({ length: n }, (_, i) => `SELECT a FROM t WHERE a > ${i} + 1`);
    const compilation = await compiled(`CREATE TABLE t (a INT); ${branches.join(" UNION ALL ")}`);
    assert.ok(compilation.plans[0].trace.fired.length >= n);
    return htmlOf([compilation]).length - htmlOf([]).length;
  };
  assert.ok((await sizeOf(240)) < 5 * (await sizeOf(60)));
});

test.run();
