/** Plans that pylance 0.38 and Lance 13 printed, with and without a mask. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { compile, type SuppliedMask } from "../../src/compiler/index.ts";
import { RowMask } from "../../src/index.ts";

const folder = join(process.env.ROWLESS_CORPUS ?? "", "plans", "lance");
const samples = readdirSync(folder)
  .filter((file) => file.endsWith(".txt"))
  .map((file) => ({ file, text: readFileSync(join(folder, file), "utf8") }));

const optimized = async (text: string, masks: SuppliedMask[] = []): Promise<string> =>
  (await compile({ text }, { masks, validate: true })).print();
const codeOf = (result: Promise<string>): Promise<string> =>
  result.then(
    () => "none",
    (error) => error.code,
  );
const maskFor = (text: string): SuppliedMask[] => [
  { table: /(\w+)\.lance/.exec(text)?.[1] ?? "any", mask: RowMask.allow([1n]) },
];
const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;
const pasted = (text: string): string =>
  `INFO plan\n\`\`\`\n${text.trimEnd().replace(/^/gm, "   ")}\n\`\`\`\n`.replaceAll("\n", "\r\n");

test("without a mask each plan comes back as it was", async () => {
  assert.ok(samples.length > 50);
  for (const { file, text } of samples) assert.is(await optimized(text), text, file);
});

test("each source gets the mask, once, however the plan was pasted", async () => {
  for (const { file, text } of samples) {
    const masks = maskFor(text);
    if (file.includes("legacy")) {
      assert.is(await codeOf(optimized(text, masks)), "unsupported", file);
      continue;
    }
    const output = await optimized(text, masks);
    const searches = count(text, /^ *(ANNSubIndex|MatchQuery|PhraseQuery):/gm);
    const flat = /knn|unindexed(?!_fast)/.test(file) ? 1 : 0;
    assert.is(count(output, /prefilter_mask=/g), searches, file);
    assert.is(count(output, /RowAddrMaskFilter/g), flat, file);
    assert.is(count(output, /OneShotStream.*mask=/g), searches + flat === 0 ? 1 : 0, file);
    assert.not.match(output, /ExternalMask|range_\w+=Some/, file);
    if (searches + flat === 0) assert.not.match(output, /ScalarIndexQuery/, file);
    assert.is(await optimized(output, masks), output, file);
    assert.is(await optimized(pasted(text).repeat(2), masks), pasted(output).repeat(2), file);
  }
});

test("a cut-off tree and a mask for another dataset are refused", async () => {
  for (const { file, text } of samples) {
    if (text.trim().includes("\n") && !text.startsWith("LanceRead"))
      assert.is(await codeOf(optimized(text.split("\n")[0])), "bad-plan", file);
    if (text.includes("uri=")) assert.is(await codeOf(optimized(text, maskFor("other.lance"))), "unknown-table", file);
  }
});

test("postfilters and lists of row ids are noted", async () => {
  for (const { file, text } of samples) {
    const notes = (await compile({ text })).plans[0].notes.join("\n");
    assert.is(notes.includes("postfilter"), file.includes("postfilter"), file);
    assert.is(notes.includes("IN list"), /row(id|addr)_in|take_row/.test(file), file);
  }
});

test.run();
