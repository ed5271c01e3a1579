import { join, sep } from "node:path";
import picocolors from "picocolors";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { RULES } from "../rules/index.ts";
import { findInputs } from "../src/cli/golden/find.ts";
import { parseHeader } from "../src/cli/golden/header.ts";
import { failureText } from "../src/cli/golden/report.ts";
import { runGolden } from "../src/cli/golden/run.ts";
import { readText } from "../src/common/files.ts";
import { withFlagNames } from "../src/common/option-names.ts";

const inputs = await findInputs(["golden", join("examples", "rule")]);
const cases = await Promise.all(inputs.map(async (file) => ({ file, ...parseHeader({ text: await readText(file) }) })));

for (const input of inputs)
  test(input, async () => {
    const { failures, compilation } = await withFlagNames(() => runGolden(input));
    assert.is(failures.length, 0, failureText(input, failures, picocolors.createColors(false)));
    for (const { rule, code } of compilation?.plans.flatMap(({ trace }) => trace.declined) ?? []) {
      const builtIn = RULES.find(({ name }) => name === rule);
      if (builtIn) assert.ok(builtIn.declines?.[code], `${rule} declined with ${code}, which it does not list`);
    }
  });

for (const { name, phase, declines = {} } of RULES) {
  const folder = join("golden", phase, name) + sep;
  test(`${name} fires in a test of ${folder}`, () => {
    assert.ok(cases.some(({ file, fires }) => file.startsWith(folder) && fires.some(({ rule }) => rule === name)));
  });
  for (const code of Object.keys(declines))
    test(`${name} declines with ${code} in a test`, () => {
      assert.ok(cases.flatMap((each) => each.declines).some((each) => each.rule === name && each.code === code));
    });
}

test.run();
