/** The proofs can fail: each rule here falls into a known trap. */
import { test } from "uvu";
import * as assert from "uvu/assert";
import { defineRule, filter, type Rule } from "../../src/rules.ts";
import { folderWith, inProcess } from "../support/command.ts";
import { judgeQuery } from "../support/proof/judge.ts";
import { worldOf } from "../support/proof/world.ts";

const about = { summary: "Is unsound.", phase: "simplify" } as const;

const UNSOUND: readonly Rule[] = [
  defineRule({
    ...about,
    name: "filter-before-limit",
    on: ["Filter"],
    apply: ({ input, predicate }) =>
      input.kind === "Limit" || input.kind === "TopK" ? { ...input, input: filter(input.input, predicate) } : undefined,
  }),
  defineRule({
    ...about,
    name: "forget-minor-keys",
    on: ["Sort"],
    apply: (sort) => (sort.keys.length > 1 ? { ...sort, keys: sort.keys.slice(0, 1) } : undefined),
  }),
  defineRule({
    ...about,
    name: "forget-mask",
    on: ["MaskFilter"],
    apply: ({ input }) => input,
  }),
];

/** Where the search begins for a rule that few queries catch. Any seed is right, and a near one is quick. */
const FIRST_SEEDS = { "filter-before-limit": 140 };

for (const rule of UNSOUND) {
  test(`generated queries catch ${rule.name}`, async () => {
    const world = await worldOf(0, [rule]);
    const first = FIRST_SEEDS[rule.name] ?? 0;
    for (let seed = first; seed < first + 200; seed++) {
      const { text, options, fault } = await judgeQuery(world, seed, [rule.name]);
      if (!fault) continue;
      // The driver itself catches a rule that drops a mask from outside.
      if (fault.includes(`rule ${rule.name} broke the plan`)) return;
      const { plans } = await world.db.explain(text, options);
      assert.ok(
        plans[0]?.fired.some((firing) => firing.rule === rule.name),
        `${fault}\n${text}`,
      );
      assert.not.match(fault, "with no rules");
      return;
    }
    assert.unreachable("no case told it from a sound rule");
  });
}

test("--verify names the unsound rule among the sound ones that fired", async () => {
  const cwd = folderWith({
    "rules.mjs": `export default [{
      name: "filter-before-limit", summary: "Is unsound.", phase: "pushdown", on: ["Filter"],
      apply: (filter) => filter.input.kind === "Limit"
        ? { ...filter.input, input: { ...filter, input: filter.input.input } }
        : undefined,
    }];`,
    "job.sql": `
      SELECT x FROM (SELECT x FROM (VALUES (1), (2)) AS v(x) LIMIT 1) WHERE x = 1 + 1`,
  });
  const sound = await inProcess(["run", "job.sql", "--verify"], { cwd });
  assert.is(sound.status, 0, sound.stderr);
  const unsound = await inProcess(["run", "job.sql", "--verify", "--rules", "rules.mjs"], { cwd });
  assert.is(unsound.status, 1, unsound.stderr);
  assert.match(unsound.stderr, "filter-before-limit");
  assert.not.match(unsound.stderr, "fold-constants");
});

test.run();
