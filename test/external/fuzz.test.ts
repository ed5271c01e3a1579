import { test } from "uvu";
import * as assert from "uvu/assert";
import { scriptOf } from "../../src/fuzz/case.ts";
import { Search } from "../../src/fuzz/search.ts";
import { UNSOUND } from "../support/unsound-rules.ts";

for (const rule of UNSOUND)
  test(`fuzzing finds a short case against ${rule.name}`, async () => {
    const finding = await new Search({
      settings: { rules: [rule] },
      seed: 1,
      seconds: Infinity,
      statements: 10_000,
    }).run();
    assert.equal([finding?.fault.rule, finding?.fault.kind], [rule.name, "answer"]);
    assert.ok(scriptOf(finding.case).length < 600, scriptOf(finding.case));
  });

test.run();
