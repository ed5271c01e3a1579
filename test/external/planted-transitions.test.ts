/** Round trips planted in real plans are all removed, and needed transitions cut from them are all reported. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { compile } from "../../src/compiler/index.ts";
import { edgesOf } from "../../src/optimizer/layout/edges.ts";
import { findingsOf } from "../../src/optimizer/layout/findings.ts";
import { planLayouts } from "../../src/optimizer/layout/planner.ts";
import { ROWS, UNKNOWN_LAYOUT } from "../../src/optimizer/layout/profile.ts";
import { operatorName } from "../../src/plan/foreign.ts";
import type { Plan } from "../../src/plan/operators.ts";
import { inputsOf, mapInputs, operatorsOf } from "../../src/plan/tree.ts";

const folder = join(process.env.ROWLESS_CORPUS ?? "", "plans");
const files = readFileSync(join(folder, "TRANSITIONS.tsv"), "utf8")
  .split("\n")
  .map((row) => row.split("\t"))
  .filter(([file, count]) => Number(count) > 0 && !/^lance|assembled_|forge/.test(file))
  .map(([file]) => file);

const shape = (plan: Plan): string => `${operatorName(plan)}(${inputsOf(plan).map(shape).join()})`;

let seed = 3;
function oneIn(n: number): boolean {
  seed = (seed * 48271) % 2147483647;
  return seed % n === 0;
}

test("real plans have no findings, lose every planted round trip, and show every cut", async () => {
  const faults: string[] = [];
  let [planted, cut] = [0, 0];
  for (const file of files) {
    const text = readFileSync(join(folder, file), "utf8");
    const compiled = await compile({ name: file, text }, { dialect: "spark" }).catch((error) => {
      faults.push(`${file}: ${error.message}`);
    });
    for (const { trace, profile } of compiled?.plans ?? []) {
      const { before, after: plan } = trace;
      const kept = operatorsOf(before)
        .map(operatorName)
        .filter((name) => !file.startsWith("comet-0.2") || name !== "RowToColumnar");
      if (operatorsOf(plan).map(operatorName).join() !== kept.join()) faults.push(`${file}: changed`);
      for (const { message } of findingsOf(plan, profile).slice(0, 1)) faults.push(`${file}: ${message}`);

      const edges = edgesOf(plan, profile).filter(
        ({ given, wanted }) => given !== UNKNOWN_LAYOUT && wanted !== UNKNOWN_LAYOUT,
      );
      const sites = new Map(
        edges.filter(({ chain }) => chain.length === 0 && oneIn(3)).map((edge) => [edge.producer, edge.given]),
      );
      const plant = (node: Plan): Plan => {
        const rebuilt = mapInputs(node, plant);
        const from = sites.get(node);
        if (!from) return rebuilt;
        const via = from === ROWS ? "columnar" : ROWS;
        const [out, back] = [profile.graph.route(from, via), profile.graph.route(via, from)];
        if (!out || !back) return rebuilt;
        planted++;
        return out.steps.concat(back.steps).reduce((input, step) => profile.newTransition(step, input), rebuilt);
      };
      if (shape(planLayouts(plant(plan), profile).plan) !== shape(plan)) faults.push(`${file}: a round trip stays`);

      const cuts = new Set(edges.flatMap(({ chain }) => (chain.length === 1 && oneIn(2) ? [chain[0].node] : [])));
      const without = (node: Plan): Plan => (cuts.has(node) ? without(inputsOf(node)[0]) : mapInputs(node, without));
      const missing = findingsOf(without(plan), profile).filter(({ code }) => code === "missing");
      if (missing.length !== cuts.size) faults.push(`${file}: ${missing.length} of ${cuts.size} cuts reported`);
      cut += cuts.size;
    }
  }
  assert.is(faults.join("\n"), "");
  assert.ok(planted > 1000 && cut > 100, `${planted} planted, ${cut} cut`);
});

test.run();
