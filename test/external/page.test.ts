/** The page of `explain --format html`, in the Chromium that is on PATH. */
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, chromium, type Page } from "playwright-core";
import { test } from "uvu";
import * as assert from "uvu/assert";
import type { Compiled } from "../../src/report/compiled.ts";
import { linesOf } from "../../src/report/lines.ts";
import { htmlOf } from "../../src/report/pictures/index.ts";
import { AWKWARD, awkwardScript, compiled, roundTrips } from "../support/pictures.ts";
import { fileWith } from "../support/temporary-folder.ts";

let browser: Browser;
let page: Page;
const complaints: string[] = [];

test.before(async () => {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const executablePath = folders.map((folder) => join(folder, "chromium")).find(existsSync);
  assert.ok(executablePath, "chromium is not on PATH");
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  page = await browser.newPage();
  page.on("pageerror", ({ message }) => complaints.push(message));
  page.on("console", (message) => complaints.push(message.text()));
  page.on("request", (request) => request.isNavigationRequest() || complaints.push(request.url()));
});
test.after(() => browser?.close());

async function open(compilation: Compiled): Promise<void> {
  await page.goto(pathToFileURL(fileWith("plan.html", htmlOf([compilation]))).href);
  assert.equal(complaints, []);
}

test("each step shows the plan that its firing left", async () => {
  const compilation = await compiled("CREATE TABLE t (a INT, b INT); SELECT a FROM t WHERE b > 1 + 1 LIMIT 3");
  const [{ trace, profile }] = compilation.plans;
  assert.ok(trace.fired.length > 1);
  await open(compilation);
  for (const [i, { rule, plan }] of trace.fired.entries()) {
    await (i % 2 ? page.keyboard.press("ArrowRight") : page.click("#next"));
    assert.match(await page.innerText("#step"), rule);
    assert.equal(
      await page.locator("#after .text").allTextContents(),
      linesOf(i === trace.fired.length - 1 ? trace.after : plan(), profile).map(
        ({ op, detail }) => `${op} ${detail.trim()}`,
      ),
    );
  }
  assert.ok(await page.isDisabled("#next"));
});

test("2,000 operators are drawn with their causes, and fold", async () => {
  await open(await compiled(roundTrips(700)));
  const count = (selector: string): Promise<number> => page.locator(`#before ${selector}`).count();
  assert.equal([await count(".row"), await count(".cause"), await count(".transition.removed")], [2101, 1400, 1400]);
  const hidden: number[] = [];
  for (const handle of [1, 0, 0]) {
    await page.locator("#before button").nth(handle).click();
    hidden.push(await count(".row[hidden]"));
  }
  assert.equal(hidden, [2, 2100, 2]);
});

test("literals are text in each plan of the chooser", async () => {
  await open(await compiled(awkwardScript, "<img src=x>.sql"));
  for (const [index, text] of AWKWARD.entries()) {
    await page.selectOption("#plans", { index });
    assert.ok((await page.textContent("#before"))?.includes(`'${text}'`), text);
  }
  assert.is(await page.locator("img").count(), 0);
  assert.equal(complaints, []);
});

test.run();
