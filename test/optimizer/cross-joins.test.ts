import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";

async function testsAllPairs(condition: string) {
  const tables = "CREATE TABLE a (s STRING); CREATE TABLE b (s STRING);";
  const { plans } = await new Rowless().explain(`${tables} SELECT * FROM a JOIN b ON ${condition}`);
  return plans[0].declined.some(({ code }) => code === "no-index");
}

test("explain says that a join on texts tests all pairs just where no index of infixes answers it", async () => {
  for (const condition of ["contains(a.s, b.s)", "0 < instr(a.s, b.s)", "a.s LIKE '%' || b.s || '%'"])
    assert.not(await testsAllPairs(condition), condition);
  for (const condition of ["instr(a.s, b.s) = 3", "contains(a.s || b.s, 'x')", "a.s LIKE b.s ESCAPE '!'"])
    assert.ok(await testsAllPairs(condition), condition);
});

test.run();
