/** Plans that Spark, Gluten, Comet and RAPIDS printed, against transition counts that were taken without rowless. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { RowlessError } from "../../src/common/errors.ts";
import { detectDialect, readEnginePlans } from "../../src/dialects/index.ts";
import { optimize } from "../../src/index.ts";
import { findingsOf } from "../../src/optimizer/layout/findings.ts";
import { countTransitions } from "../../src/optimizer/layout/transitions.ts";
import { replanned } from "../support/spark.ts";

const corpus = process.env.ROWLESS_CORPUS;
if (!corpus) throw new Error("set ROWLESS_CORPUS to the folder that holds plans/");
const read = (path: string): string => readFileSync(join(corpus, "plans", path), "utf8");
const sample = (name: string): string => read(`spark-4.1/${name}.simple.txt`);

const COUNTS = new Map(
  read("TRANSITIONS.tsv")
    .split("\n")
    .map((row) => row.split("\t"))
    .map(([file, count]) => [file, Number(count)]),
);
const REFUSED: Record<string, RegExp> = {
  "spark-4.1/odd_literals.simple.txt": /ambiguous/,
  "spark-4.1/plan_truncated.simple.txt": /cut off/,
  "spark-4.1/error_unresolved.extended.txt": /no physical plan/,
  "spark-4.1/filter.codegen.txt": /codegen mode/,
};
/** The table has no row for a file that a search by line would miscount. Each of these has one real transition. */
const UNLISTED = /\/(?:odd_names|odd_literals|show_boxed|cache(?=\.extended))\./;
const FILES = readdirSync(join(corpus, "plans"), { recursive: true, encoding: "utf8" }).filter(
  (file) => /\.(?:txt|out)$/.test(file) && !file.startsWith("lance"),
);

function transitionsIn(text: string): number {
  const { plans } = readEnginePlans({ text }, "spark");
  return plans.reduce((sum, { plan, profile }) => sum + countTransitions(plan, profile), 0);
}

/** The words of each line, so without the connectors that move when a line goes. */
const wordsOf = (text: string): string[] => text.split("\n").map((line) => line.replace(/^[ :+-]*/, ""));

test("every file in the table is tested", () => {
  const listed = [...COUNTS.keys()].filter((file) => file.includes("/") && !file.startsWith("lance"));
  assert.equal(
    listed.filter((file) => !FILES.includes(file)),
    [],
  );
});

for (const file of FILES) {
  test(file, async () => {
    const text = read(file);
    assert.is(detectDialect(text), "spark");
    if (REFUSED[file]) {
      return assert.throws(
        () => transitionsIn(text),
        (error: unknown) =>
          error instanceof RowlessError &&
          error.code === "bad-plan" &&
          !!error.location &&
          REFUSED[file].test(error.message),
      );
    }
    assert.is(transitionsIn(text), UNLISTED.test(file) ? 1 : COUNTS.get(file));
    if (file.includes("/assembled_")) return;
    if (file.startsWith("comet-0.2")) {
      const expected = text
        .replace(/\n\n\(\d+\) RowToColumnar\nInput.*/g, "")
        .replace(/(?<=CometColumnarExchange \(\d+\))\n.*RowToColumnar \(\d+\)/g, "");
      const after = await optimize(text);
      assert.equal(wordsOf(after), wordsOf(expected));
      return assert.is(await optimize(after), after);
    }
    for (const { plan, profile } of readEnginePlans({ text }, "spark").plans) {
      assert.equal(
        findingsOf(plan, profile).map(({ message }) => message),
        [],
      );
    }
    assert.is(await optimize(text), text);
    const saved = text.replace(/^/gm, "  ").replaceAll("\n", " \r\n");
    assert.is(replanned(saved), saved);
  });
}

test("an inverse pair goes, and the transition that the scan needs stays", async () => {
  const text = sample("assembled_inverse_pair");
  const [filter, toRow, , , scan] = text.split("\n");
  assert.is(await optimize(text), `${filter}\n${toRow}\n   ${scan.trimStart()}\n`);
});

test("a round trip at the root goes", async () => {
  const text = sample("assembled_sandwich");
  const [, , filter, toRow, scan] = text.split("\n").map((line) => line.slice(6));
  assert.is(await optimize(text), `${filter}\n${toRow}\n${scan}\n`);
});

test.run();
