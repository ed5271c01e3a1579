/** The comparison that the TPC tests and the benchmarks rely on allows for ties, and for nothing else. */
import { throws } from "node:assert/strict";
import { test } from "uvu";
import { answerOfArrow, checkAnswer, expectedByDuckDb } from "../bench/answers.js";
import { duckDbOver } from "../bench/tpc.js";
import { Rowless } from "../src/index.ts";

const duck = await duckDbOver({});
await duck.run(`CREATE TABLE t AS
  FROM (VALUES ('a', 1), ('b', 2), ('c', 2), ('d', 3), ('e', 4), ('f', 4), (NULL, 4), ('g', 5)) v(name, rank)`);

/** Each answer is a letter for each row, with `_` for null. */
async function judge(query: string, right: string[], wrong: string[]): Promise<void> {
  const expected = await expectedByDuckDb(duck, query);
  const check = (names: string) =>
    checkAnswer(names, { rows: Array.from(names, (name) => [name === "_" ? null : name]) }, expected);
  for (const names of right) check(names);
  for (const names of wrong) throws(() => check(names), { name: "AssertionError" }, `${names} passed`);
}

const BY_RANK = "SELECT name FROM t ORDER BY rank";

test("two rows may be swapped only if they tie", () =>
  judge(BY_RANK, ["abcdef_g", "acbd_feg"], ["bacdef_g", "abdcef_g", "abcdefg_", "g_fedcba"]));

test("no row may be dropped, added or repeated", () => judge(BY_RANK, [], ["", "abcdef_", "abcdef_gg", "abbdef_g"]));

test("a limit may take any of the rows that tie across it, and no other", async () => {
  await judge(`${BY_RANK} LIMIT 6; -- six`, ["abcdef", "acbd_e"], ["abcdeg", "abcdee", "abcef_", "abcde", "abcdef_"]);
  await judge(`${BY_RANK} LIMIT 4`, ["abcd"], ["abce"]);
});

test("only the outermost ORDER BY promises an order", async () => {
  await judge(`SELECT name FROM (${BY_RANK} LIMIT 3) WHERE name <> 'order by'`, ["abc", "cba"], ["abd", "aab"]);
  await judge("SELECT name FROM t WHERE rank < 3 LIMIT 2", ["ab", "ca"], ["ad", "aa", "abc"]);
});

test("only a value that the peer computed in floating point may be a little off", async () => {
  const db = new Rowless();
  const check = async (ours: string, theirs: string) => {
    const [table, expected] = [await db.query(`SELECT ${ours}`), await expectedByDuckDb(duck, `SELECT ${theirs}`)];
    return () => checkAnswer(ours, answerOfArrow(table), expected);
  };
  (await check("0.3333, -1.50, 7L, DATE '1969-12-31'", "1 / 3, -1.5, 7, DATE '1969-12-31'"))();
  for (const [ours, theirs] of [
    ["0.3335", "1 / 3"],
    ["5000001", "5000000"],
    ["9007199254740993", "9007199254740992"],
    ["56586554400.74", "56586554400.73"],
    ["CAST(NULL AS DOUBLE)", "0e0"],
    ["0", "NULL::DOUBLE"],
    ["1", "1 / 0"],
    ["'1'", "1"],
    ["1", "1, 2"],
    ["1, 2", "1"],
  ])
    throws(await check(ours, theirs), { name: "AssertionError" }, `${ours} passed for ${theirs}`);
});

test.run();
