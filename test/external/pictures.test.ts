/** The HTML page, in headless Chromium. */
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { chromium } from "playwright-core";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { compile } from "../../src/compile/index.ts";
import { htmlOf, mermaidOf } from "../../src/explain/pictures/index.ts";

const HOSTILE = `</script><img src=x onerror="document.title=1"> %% end`;
const NAMED = `CREATE TABLE t (s STRING); SELECT s FROM t WHERE s = '${HOSTILE}'`;

const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
test.after(() => browser.close());

async function open(source) {
  const page = await browser.newPage();
  await page.setContent(await htmlOf([await compile(source)]));
  return page;
}

const operators = (page, side) => page.locator(`#${side} .row:visible .op`).allTextContents();

test("the main job shows its trees, causes and steps, and folds", async () => {
  const page = await open({ text: readFileSync("examples/job.sql", "utf8"), file: "examples/job.sql" });
  assert.equal(await operators(page, "after"), ["Write", "ColumnarNotNullCheck", "Take", "FlatKnn", "Scan"]);
  assert.match(await page.locator("#before .cause").first().textContent(), "RowInvariantCheck runs only on rows");
  await page.locator("#after button").nth(2).click();
  assert.equal(await operators(page, "after"), ["Write", "ColumnarNotNullCheck", "Take"]);
  await page.keyboard.press("ArrowRight");
  assert.match(await page.textContent("#step"), /^Step 1 of \d+: /);
  assert.ok((await page.locator("#after .added").count()) > 0);
});

test("a literal stays text", async () => {
  const page = await open({ text: NAMED });
  assert.match(await page.textContent("#after"), HOSTILE);
  assert.is(await page.locator("img").count(), 0);
  assert.not.match(await mermaidOf([await compile({ text: NAMED })]), /<img|<\/script|%% end/);
});

test("2,000 operators are all drawn, and fold at a click", async () => {
  const branches = Array.from({ length: 2000 }, (_, i) => `SELECT a FROM t WHERE a = ${i}`);
  const page = await open({ text: `CREATE TABLE t (a INT); ${branches.join(" UNION ALL ")}` });
  assert.is(await page.locator("#after .row").count(), 2001);
  await page.locator("#after button").first().click();
  assert.is(await page.locator("#after .row:not([hidden])").count(), 1);
});

test.run();
