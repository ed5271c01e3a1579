/** The page of `--format html`, in the Chromium and the Firefox that are on PATH. */

import { pathToFileURL } from "node:url";
import type { Browser, Page } from "playwright-core";
import { suite } from "uvu";
import * as assert from "uvu/assert";
import type { Compiled } from "../../src/report/compiled.ts";
import { explainLines } from "../../src/report/lines.ts";
import { htmlOf } from "../../src/report/pictures/index.ts";
import { BROWSERS } from "../support/browsers.ts";
import { job, logOf, operator, sandwich, stage, started } from "../support/event-log.ts";
import { AWKWARD, awkwardScript, compiled, roundTrips } from "../support/pictures.ts";
import { fileWith } from "../support/temporary-folder.ts";

for (const [name, launch] of Object.entries(BROWSERS)) {
  const test = suite(name);
  let browser: Browser;
  let page: Page;
  const complaints: string[] = [];

  test.before(async () => {
    browser = await launch();
    page = await browser.newPage();
    page.setDefaultTimeout(20_000);
    page.on("pageerror", ({ message }) => complaints.push(message));
    page.on("console", (message) => complaints.push(message.text()));
    page.on("request", (request) => request.isNavigationRequest() || complaints.push(request.url()));
  });
  test.after.each(() => assert.equal(complaints, []));
  test.after(() => browser?.close());

  const open = (compilation: Compiled, options = {}) =>
    page.goto(pathToFileURL(fileWith("plan.html", htmlOf([compilation], options))).href);
  const focused = (): Promise<string> =>
    page.evaluate("document.activeElement.id || document.activeElement.textContent");

  /** The parts of the page that start in the viewport, and any element that is drawn although it is marked hidden. */
  const inViewport = (): Promise<string[]> =>
    page.evaluate(() =>
      [...document.querySelectorAll('#home, #plans, #unread, #causes, #ranking, #before, #after, [hidden=""]')]
        .filter((part: HTMLElement) => {
          const { top, bottom, width } = part.getBoundingClientRect();
          return width > 0 && (part.hidden || (bottom > 0 && top < innerHeight));
        })
        .map(({ id }) => id),
    );

  test("a single plan opens on its trees, with no overview", async () => {
    await open(await compiled(roundTrips(2)));
    assert.equal(await inViewport(), ["before", "after"]);
  });

  test("a plan that is chosen from a long overview takes its place, and the link back restores it", async () => {
    const log = logOf(...Array.from({ length: 100 }, (_, id) => started(id, sandwich(2 * id + 1))));
    await open(await compiled(log), { opensOnCauses: true });
    assert.equal(await inViewport(), ["plans", "causes", "ranking"]);
    await page.locator("#ranking a").last().click();
    assert.equal(await inViewport(), ["home", "plans", "before"]);
    await page.reload();
    assert.equal(await inViewport(), ["home", "plans", "before"]);
    await page.click("#home");
    assert.equal(await inViewport(), ["plans", "causes", "ranking"]);
  });

  test("each step shows the plan that its firing left, and the focus stays on the button", async () => {
    const compilation = await compiled("CREATE TABLE t (a INT, b INT); SELECT a FROM t WHERE b > 1 + 1 LIMIT 3");
    const [{ trace, profile }] = compilation.plans;
    assert.ok(trace.fired.length > 1);
    await open(compilation);
    for (const [i, { rule, plan }] of trace.fired.entries()) {
      await (i % 2 ? page.keyboard.press("ArrowRight") : page.click("#next"));
      assert.match(await page.innerText("#step"), rule);
      assert.equal(
        await page.locator("#after .text").allTextContents(),
        explainLines(i === trace.fired.length - 1 ? trace.after : plan(), profile).map(
          ({ op, detail }) => `${op} ${detail.trim()}`,
        ),
      );
    }
    assert.ok(await page.isDisabled("#next"));
    assert.is(await focused(), "next");
    assert.match(await page.evaluate("location.hash"), `step=${trace.fired.length}`);
  });

  test("a fold says what it hides, lasts across steps, and opens for a search", async () => {
    await open(await compiled(roundTrips(700)));
    const count = (selector: string): Promise<number> => page.locator(`#before ${selector}`).count();
    assert.equal([await count(".row"), await count(".cause"), await count(".transition.removed")], [2101, 1400, 1400]);
    await page.locator("#before button").first().click();
    assert.is(await page.innerText(".fold"), "hides 2100 operators, 1400 transitions, 700 fallbacks, 1400 changes");
    await page.keyboard.press("ArrowRight");
    assert.equal([await count(".row[hidden]"), await focused()], [2100, "before"]);
    await page.fill("#search", "id#650]");
    assert.is(await count(".row[hidden]"), 0);
    await page.waitForFunction(() => {
      const { top } = document.querySelector(".target").getBoundingClientRect();
      return top > 0 && top < innerHeight;
    });
  });

  test("a change past the clip is marked, and the rest of the arguments can be opened", async () => {
    const columns = Array.from({ length: 40 }, (_, i) => `a_long_column_name_${i} INT`);
    await open(await compiled(`CREATE TABLE wide (${columns}); SELECT * FROM wide WHERE a_long_column_name_3 = 42`));
    assert.match(await page.innerText("#after .added"), /37 more\] refine=/);
    await page.click("#after .opener");
    assert.match(await page.innerText("#after .added"), "a_long_column_name_39");
  });

  test("a report opens on its causes, each of which leads to its operators, and Back leads back", async () => {
    const log = logOf(
      started(0, sandwich(1)),
      started(1, sandwich(3, "whisper(name#1)")),
      job(1, 0),
      stage(0, { 3: 5000 }),
    );
    await open(await compiled(log), { opensOnCauses: true, unread: [{ file: "x.txt", message: "cut off" }] });
    assert.match(await page.locator("#causes > li").first().innerText(), /whisper\(\) 5,000 rows converted/);
    assert.match(await page.innerText("#unread"), "x.txt: cut off");
    await page.locator("#causes a").nth(1).click();
    assert.match(await focused(), "Project [whisper");
    await page.locator("#before").getByText("5,000 rows").first().waitFor();
    assert.equal(await inViewport(), ["home", "plans", "unread", "before"]);
    await page.selectOption("#plans", { index: 0 });
    await page.evaluate("history.back()");
    await page.waitForFunction(() => document.querySelector("h1").textContent.endsWith("execution 1"));
    assert.match(await page.inputValue("#plans"), "execution 1");
  });

  /** Waits until the marked row is wholly in the viewport, and clear of the bar of steps. */
  const targetInSight = (text: string) =>
    page.waitForFunction((wanted) => {
      const row = document.querySelector(".target");
      const { top, bottom } = row.getBoundingClientRect();
      const bar = document.querySelector("nav").getBoundingClientRect().bottom;
      return row.textContent.includes(wanted) && top >= bar && bottom <= innerHeight;
    }, text);

  test("on a phone, a search and the list scroll to their row, and the keyboard stays in the list", async () => {
    await page.setViewportSize({ width: 390, height: 700 });
    await open(await compiled(roundTrips(40)));
    await page.fill("#search", "id#33]");
    await targetInSight("id#33]");
    await page.keyboard.press("Enter");
    await page.waitForSelector("#after .target");
    await targetInSight("id#33]");
    await page.locator("#landmark-list a").nth(3).focus();
    await page.keyboard.press("Enter");
    await targetInSight("id#0]");
    for (const key of ["Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    await targetInSight("id#1]");
    assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"));
    await page.setViewportSize({ width: 1280, height: 720 });
  });

  test("the count of finds follows the step and the plan", async () => {
    await open(await compiled("CREATE TABLE t (a INT); SELECT a FROM t WHERE a > 40 + 2; SELECT a FROM t"));
    await page.selectOption("#plans", { index: 0 });
    await page.fill("#search", "40 + 2");
    assert.is(await page.innerText("#found"), "1 of 1");
    await page.fill("#slider", await page.getAttribute("#slider", "max"));
    assert.is(await page.innerText("#found"), "no match");
    await page.fill("#slider", "0");
    assert.is(await page.innerText("#found"), "1 of 1");
    await page.selectOption("#plans", { index: 1 });
    assert.is(await page.innerText("#found"), "no match");
  });

  test("an execution is titled by its description, and each fallback says its cause or what it follows", async () => {
    const sorted = operator("Sort [s#9]", undefined, operator("Project [shout(a#1) AS s#9]", 1, sandwich(2)));
    const plan = operator("VeloxColumnarToRow", undefined, operator("RowToVeloxColumnar", undefined, sorted));
    await open(await compiled(logOf(started(4, plan, { description: "nightly" })), `${"deep/".repeat(40)}app-7`), {
      opensOnCauses: true,
    });
    await page.locator("#ranking a").press("Enter");
    assert.match(await page.innerText("h1"), /^nightly · ….{50,60}app-7, execution 4$/);
    const listed = await page.locator("#landmark-list li:not(.transition)").allTextContents();
    assert.equal(listed.slice(0, 2), [
      "Sort follows Project with shout()",
      "Project fell back with shout(), and the input gives no reason",
    ]);
    await page.locator("#home").press("Enter");
    assert.match(await focused(), /^nightly/);
  });

  test("literals are text in each plan of the chooser", async () => {
    await open(await compiled(awkwardScript, "<img src=x>.sql"));
    for (const [index, text] of AWKWARD.entries()) {
      await page.selectOption("#plans", { index });
      assert.ok((await page.textContent("#before"))?.includes(`'${text}'`), text);
    }
    assert.is(await page.locator("img").count(), 0);
  });

  test.run();
}
