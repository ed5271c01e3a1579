/** The page that the built command's `playground` writes, in real browsers at desktop and phone width. */
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import type { Browser, Page } from "playwright-core";
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { BROWSERS } from "../support/browsers.ts";
import { fileWith } from "../support/temporary-folder.ts";

const TABLE = "CREATE TABLE t (a INT, s STRING);\n";

for (const [name, launch] of Object.entries(BROWSERS)) {
  const test = suite(name);
  let browser: Browser;
  let page: Page;
  let url: string;
  const complaints: string[] = [];

  const settled = () => page.waitForSelector('#result[aria-busy="false"]', { state: "attached" });
  const open = async (address = url) => {
    await page.goto("about:blank");
    await page.goto(address);
    await settled();
  };
  const type = async (text: string) => {
    await page.fill("#text", text);
    await settled();
  };
  const operators = (side: string) => page.locator(`#${side} .op`).allTextContents();

  test.before(async () => {
    const file = fileWith("playground.html", "");
    execFileSync(process.execPath, ["dist/cli.cjs", "playground", "--output", file]);
    url = pathToFileURL(file).href;
    browser = await launch();
    page = await browser.newPage();
    page.setDefaultTimeout(20_000);
    page.on("pageerror", ({ message }) => complaints.push(message));
    page.on("console", (message) => complaints.push(message.text()));
    page.on("request", (request) => /^(?:file|blob|about):/.test(request.url()) || complaints.push(request.url()));
  });
  test.after.each(() => assert.equal(complaints.splice(0), []));
  test.after(() => browser?.close());

  for (const width of [1280, 390])
    test(`at ${width} pixels, each example shows its rewrite, and nothing overflows`, async () => {
      await page.setViewportSize({ width, height: 800 });
      await open();
      assert.equal(await operators("after"), ["Write", "ColumnarNotNullCheck", "Scan"]);
      const rewrites = {
        Mask: ["#after", /mask=/],
        Columnar: ["#after", /NotNullCheck/],
        Needless: ["#count", /3 → 1/],
      };
      for (const [title, [part, expected]] of Object.entries(rewrites)) {
        await page.click(`#examples button:has-text("${title}")`);
        await settled();
        assert.is(await page.innerText("#messages"), "");
        assert.match(await page.textContent(part), expected);
        assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"));
      }
    });

  test("an error is marked at its place, and goes when it is mended", async () => {
    await open();
    await type(`${TABLE}SELECT nope FROM t`);
    assert.match(await page.innerText("#messages"), /Line 2, column 8: .*nope/);
    assert.is(await page.textContent("#marks mark"), "nope");
    await page.click("#place");
    assert.is(await page.evaluate("document.activeElement.selectionStart"), TABLE.length + 7);
    for (const key of ["Delete", "Delete", "Delete", "Delete", "a"]) await page.keyboard.press(key);
    await settled();
    assert.equal([await page.innerText("#messages"), await operators("after")], ["", ["Scan"]]);
    await page.keyboard.press("ArrowRight");
    assert.match(await page.innerText("#step"), "All steps");
    await type("");
    assert.match(await page.innerText("#messages"), "no query");
  });

  test("the address holds the text, the rules that are off and the step", async () => {
    await open();
    const text = `${TABLE}SELECT a FROM t WHERE a > 40 + 2 AND s = 'é & #+%'`;
    await type(text);
    assert.match(await page.textContent("#after"), "42");
    await page.click('#rules [name="fold-constants"]');
    await settled();
    await page.click("#next");
    await open(await page.evaluate("location.href"));
    assert.equal([await page.inputValue("#text"), await page.isChecked('[name="fold-constants"]')], [text, false]);
    assert.match(await page.innerText("#step"), "Step 1 of");
    assert.match(await page.textContent("#after"), "40 + 2");
  });

  test("Back returns to the text that an example replaced", async () => {
    await open();
    await type("SELECT 7 AS mine");
    await page.click("#examples button");
    await settled();
    await page.evaluate("history.back()");
    await page.waitForFunction(() => document.querySelector("#before").textContent.includes("mine"));
    assert.is(await page.inputValue("#text"), "SELECT 7 AS mine");
  });

  test("a script of two queries stays on the chosen one while it is edited", async () => {
    await open();
    await type(`${TABLE}SELECT a FROM t; SELECT s FROM t`);
    await page.locator("#ranking a", { hasText: "line" }).last().click();
    await type(`${TABLE}SELECT a FROM t; SELECT s FROM t LIMIT 77`);
    assert.match(await page.textContent("#before"), "77");
  });

  test("markup in a text, an error or an address stays text", async () => {
    const markup = "</script><img src=x>";
    await open(`${url}#${new URLSearchParams({ text: `SELECT '${markup}' AS s`, off: markup })}`);
    assert.match(await page.textContent("#before"), markup);
    await type(`SELECT \`${markup}\``);
    assert.match(await page.innerText("#messages"), markup);
    assert.is(await page.locator("img").count(), 0);
  });

  test.run();
}
