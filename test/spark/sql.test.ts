import { test } from "uvu";
import * as assert from "uvu/assert";
import { uploadBitmap } from "../../src/backends/sql/bitmaps.ts";
import { rowsOf } from "../../src/columnar/values.ts";
import { maskPartsOf, RowMask } from "../../src/mask/row-mask.ts";
import { inProcess } from "../support/command.ts";

const printed = (text: string, ...flags: string[]) =>
  inProcess(["optimize", "--format", "spark-sql", ...flags, "-c", text]);

test("names and literals stay text, and nulls sort as they do locally", async () => {
  const script = `CREATE TABLE "t\`; --" ("a b" STRING, n INT);
    SELECT "a b", n div -2 AS half FROM "t\`; --" WHERE "a b" = '\\'\\\\ \${x}\\n' OR n = :n ORDER BY n DESC, 1`;
  assert.is(
    (await printed(script)).stdout,
    [
      "WITH _table_3 AS (SELECT * FROM (SELECT CAST(`a b` AS STRING) AS _f0, CAST(`n` AS INT) AS _f1 FROM `t``; --`)),",
      "  _scan_4 AS (SELECT _f0 AS a_1, _f1 AS n_2 FROM _table_3),",
      "  _filter_5 AS (SELECT * FROM _scan_4 WHERE ((a_1 = '\\'\\\\ \\u0024{x}\\u000a') OR (CAST(n_2 AS BIGINT) = CAST(:`n` AS BIGINT)))),",
      "  _sort_8 AS (SELECT *, n_2 AS _order_6, a_1 AS _order_7 FROM _filter_5),",
      "  _project_10 AS (SELECT a_1, (CAST(n_2 AS BIGINT) div (-2L)) AS half_9, _order_6, _order_7 FROM _sort_8)",
      "SELECT a_1 AS `a b`, half_9 AS `half` FROM _project_10 ORDER BY _order_6 DESC NULLS LAST, _order_7 ASC NULLS LAST;\n",
    ].join("\n"),
  );
});

test("a parameter with a value is written as a literal, and an insert keeps its checks", async () => {
  const { stdout } = await printed(
    "CREATE TABLE t (a INT NOT NULL); INSERT INTO t SELECT a + :n FROM t",
    "--param",
    "n=-1",
  );
  assert.match(stdout, /^INSERT INTO `t`\n/);
  assert.match(stdout, "+ (-1L)");
  assert.match(stdout, /IS NULL THEN raise_error\('rowless\/constraint: \[DELTA_NOT_NULL_CONSTRAINT_VIOLATED\]/);
});

test("what has no Spark SQL is refused", async () => {
  for (const [text, why] of [
    ["CREATE FUNCTION f() RETURNS INT; SELECT f()", /function f cannot be sent/],
    [`SELECT 1 AS "\${x}"`, /a name with/],
    ["== Physical Plan ==\nLocalTableScan [a#1]", /cannot be printed as Spark SQL/],
  ] as const)
    assert.match((await printed(text)).stderr, why);
});

test("the words of a set hold exactly its addresses, and a whole fragment takes none", async () => {
  const addresses = [0n, 31n, 32n, 63n, 64n, 2n ** 24n, 2n ** 32n - 1n, (70n << 32n) | 5n, 2n ** 63n - 1n];
  const { set } = maskPartsOf(RowMask.allow(addresses));
  const whole = { bitmap: set.get(70).bitmap.clone(), inverted: true };
  const listed: bigint[] = [];
  const { inverted } = await uploadBitmap([...set, [2 ** 31 - 2, whole]], async (_, batches) => {
    for await (const batch of batches)
      for (const [block, bits] of rowsOf(batch).flatMap(([blocks, words]) =>
        blocks.map((block, i) => [block, words[i]]),
      ))
        for (let bit = 0n; bit < 64n; bit++) if ((bits >> bit) & 1n) listed.push(64n * block + bit);
    return "words";
  });
  assert.equal([listed, inverted], [[...addresses, (BigInt(2 ** 31 - 2) << 32n) | 5n], [2 ** 31 - 2]]);
});

test.run();
