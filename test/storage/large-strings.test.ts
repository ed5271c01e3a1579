/** A string that JavaScript or its heap cannot hold gets `limit`, wherever in a value it lies. */
import { spawnSync } from "node:child_process";
import { test } from "uvu";
import * as assert from "uvu/assert";

/** Prints the error codes for a string of so many megabytes: as a column, and then inside a map. */
const SCRIPT = `
  import * as arrow from "apache-arrow";
  import { Rowless } from "./dist/index.js";
  const bytes = Number(process.argv[1]) * 2 ** 20;
  const textOf = (size) => arrow.makeData({ type: new arrow.Utf8(), length: 1, valueOffsets: [0, size], data: new Uint8Array(size) });
  const pair = new arrow.Struct([new arrow.Field("key", new arrow.Utf8()), new arrow.Field("value", new arrow.Utf8())]);
  const child = arrow.makeData({ type: pair, length: 1, children: [textOf(1), textOf(bytes)] });
  const map = arrow.makeData({ type: new arrow.Map_(new arrow.Field("entries", pair)), length: 1, valueOffsets: [0, 1], child });
  const t = new arrow.Table({ text: arrow.makeVector(child.children[1]), map: arrow.makeVector(map) });
  for (const column of process.argv.slice(2))
    console.log(await new Rowless({ tables: { t } }).rows("SELECT " + column + " FROM t").then(() => "rows", ({ code }) => code));`;

function codesOf(heapMegabytes: number, stringMegabytes: number, ...columns: string[]): string[] {
  const flags = [`--max-old-space-size=${heapMegabytes}`, "--input-type=module", "--eval", SCRIPT];
  const { stdout, stderr } = spawnSync(process.execPath, [...flags, `${stringMegabytes}`, ...columns], {
    encoding: "utf8",
  });
  assert.is(stderr, "");
  return stdout.trim().split("\n");
}

test("a string of over 512 MB is refused, however large the heap", () => {
  assert.equal(codesOf(16_000, 513, "text", "map"), ["limit", "limit"]);
});

test("a string inside a map counts toward the limit of its row", () => {
  assert.equal(codesOf(128, 1, "map"), ["rows"]);
  assert.equal(codesOf(128, 200, "map"), ["limit"]);
});

test.run();
