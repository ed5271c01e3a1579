/** Plans that Spark 4.1 printed, against transition counts that were taken without rowless. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { detectDialect, readEnginePlans } from "../../src/dialects/index.ts";
import { RowlessError } from "../../src/errors.ts";
import { optimize } from "../../src/index.ts";
import { findingsOf } from "../../src/layout/findings.ts";
import { countTransitions } from "../../src/layout/transitions.ts";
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
const REFUSED: Record<string, string> = {
  odd_literals: "bad-plan",
  plan_truncated: "bad-plan",
  show_boxed: "unsupported",
};
const FILES = readdirSync(join(corpus, "plans", "spark-4.1")).filter((file) => file.endsWith(".txt"));

const refuses = (text: string, code: string): void =>
  assert.throws(
    () => readEnginePlans({ text }, "spark"),
    (error: unknown) => error instanceof RowlessError && error.code === code && error.location !== undefined,
  );

for (const file of FILES) {
  const [name, mode] = file.split(".");
  test(file, async () => {
    const text = read(`spark-4.1/${file}`);
    assert.is(detectDialect(text), "spark");
    if (mode !== "simple" || REFUSED[name]) return refuses(text, mode === "simple" ? REFUSED[name] : "unsupported");
    const [{ plan, profile }] = readEnginePlans({ text }, "spark").plans;
    // The table has no row for a file in which a name looks like a transition. This one has one real transition.
    assert.is(countTransitions(plan, profile), name === "odd_names" ? 1 : COUNTS.get(`spark-4.1/${file}`));
    if (name.startsWith("assembled_")) return;
    assert.equal(findingsOf(plan, profile), []);
    assert.is(await optimize(text), text);
    assert.is(replanned(text), text);
    assert.is(replanned(text.replaceAll("\n", "\r\n")), text.replaceAll("\n", "\r\n"));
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
