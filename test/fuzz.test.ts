import { test } from "uvu";
import * as assert from "uvu/assert";
import { fuzz, TARGETS } from "./support/fuzz.ts";

const CASES = Number(process.env.ROWLESS_CASES ?? 60);

for (const target of Object.keys(TARGETS))
  test(`mutated input gives a result or a clear error: ${target}`, async () => {
    const outcomes = [];
    for (let seed = 0; seed < CASES; seed++) outcomes.push(await fuzz(target, seed));
    assert.equal(
      outcomes.flatMap(({ fault }) => fault ?? []),
      [],
    );
    assert.ok(outcomes.filter(({ isRefused }) => !isRefused).length > CASES / 30, "some cases get all the way through");
  });

test.run();
