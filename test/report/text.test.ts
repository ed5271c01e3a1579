import { stripVTControlCharacters } from "node:util";
import picocolors from "picocolors";
import stringWidth from "string-width";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { compile, type Settings } from "../../src/compiler/index.ts";
import { explanationTextOfAll } from "../../src/report/text.ts";

const TABLES =
  "CREATE TABLE s (id INT, city STRING);\nCREATE TABLE t (id INT NOT NULL, CONSTRAINT big CHECK (id > 9));\n";
const insertWhere = (predicate: string): string => `${TABLES}INSERT INTO t SELECT id FROM s WHERE ${predicate};\n`;

interface View extends Settings {
  readonly columns?: number;
  readonly colored?: boolean;
  readonly steps?: boolean;
}

async function explain(
  text: string,
  { columns = Infinity, colored = false, steps, ...settings }: View,
): Promise<string> {
  const screen = { columns, colors: picocolors.createColors(colored) };
  return explanationTextOfAll([await compile({ text }, settings)], screen, { steps });
}

test("plans are side by side on a wide terminal, and stacked on a narrow one or a pipe", async () => {
  const text = insertWhere("city = 'Oslo'");
  assert.match(await explain(text, { columns: 160 }), /^before +after\nWrite t +Write t\n/);
  for (const columns of [80, Infinity]) assert.match(await explain(text, { columns }), /^before\n.*\n\nafter\n/s);
});

test("the right pane starts in one column, whatever the width of the characters on its left", async () => {
  const output = await explain(insertWhere("city = '東京都千代田区e\u0301'"), { columns: 160, only: [] });
  const lines = output.split("\n\n")[0].split("\n").slice(1);
  assert.ok(lines.some((line) => line.includes("東京")));
  const starts = lines.map((line) => {
    const [left] = /^ *\S+(?: \S+)*/.exec(line) ?? [""];
    assert.ok(line.endsWith(left));
    return stringWidth(line.slice(0, -left.length));
  });
  assert.is(new Set(starts).size, 1);
});

test("no line is wider than the terminal, and colour changes nothing else", async () => {
  const text = insertWhere(`city IN (${Array.from({ length: 300 }, (_, i) => `'市${i}'`).join(", ")})`);
  for (const columns of [40, 80, 141, 200]) {
    const plain = await explain(text, { columns, steps: true });
    for (const line of plain.split("\n")) assert.ok(stringWidth(line) <= columns, line);
    assert.is(stripVTControlCharacters(await explain(text, { columns, steps: true, colored: true })), plain);
  }
});

test("a kept transition has its cause, and a decline its code", async () => {
  const output = await explain(insertWhere("true"), { disable: ["vectorize-constraint-checks"] });
  assert.match(output, "transitions 2 → 2");
  assert.match(output, /^ {2}ColumnarToRow: .*RowInvariantCheck/m);
  assert.match(output, /^ {2}vectorize-not-null-checks \[[a-z-]+\]: .*big/m);
});

test("a step shows the operators that changed, and not those that only moved up", async () => {
  const text = `${TABLES}PLAN\nRowToColumnar\n  ColumnarToRow\n    Sort id\n      Scan s\n`;
  const output = await explain(text, { steps: true, only: ["eliminate-transitions"] });
  assert.match(output, "step 1  eliminate-transitions\n  - RowToColumnar\n  -   ColumnarToRow\n    Sort id\n\n");
});

test("each plan of a script has a title with its line", async () => {
  assert.match(await explain(`${TABLES}SELECT 1;\n\nSELECT 2`, {}), /^plan 1 of 2, line 3\n.*\nplan 2 of 2, line 5\n/s);
});

test("control characters in a plan are spelt out", async () => {
  const output = await explain("== Physical Plan ==\nProject [\u001b[2Jx#1]\n+- Range (0, 9)\n", { steps: true });
  assert.match(output, "\\u001b[2Jx#1");
  assert.not.match(output, "\u001b");
});

test.run();
