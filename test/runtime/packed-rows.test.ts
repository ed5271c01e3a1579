import assert from "node:assert/strict";
import { test } from "uvu";
import { roaring } from "../../src/mask/bitmap.ts";
import { offsetTest } from "../../src/mask/row-bits.ts";
import { MemoryBudget } from "../../src/runtime/memory.ts";
import { listed, packedRowsIn, RowRecorder } from "../../src/runtime/scan/packed-rows.ts";

const ROWS = 300_000;
const all = Uint32Array.from({ length: ROWS }, (_, row) => row);
const scrambled = (row) => Math.imul(row ^ (row >>> 7), 0x9e37_79b1) >>> 24;
const SHAPES = {
  sparse: (row) => scrambled(row) < 2,
  "arrays too long to list": (row) => scrambled(row) < 12,
  dense: (row) => scrambled(row) < 128,
  runs: (row) => row % 1000 < 333 || row % 1000 === 500,
  mixed: (row) => [scrambled(row) < 99, false, row % 77 < 30, scrambled(row) < 9, true][row >>> 16],
};

for (const [name, has] of Object.entries(SHAPES)) {
  test(`any range of a mask lists the mask's own rows: ${name}`, () => {
    const region = new MemoryBudget(2 ** 30).scratch();
    const bitmap = new (roaring())(all.filter(has));
    bitmap.runOptimize();
    for (const inverted of [false, true]) {
      for (const [start, length] of [
        [0, ROWS],
        [1, 65_535],
        [65_599, 122_880],
        [131_072, 65_536],
        [200_003, 999],
      ]) {
        const expected = all.subarray(0, length).filter((row) => has(start + row) !== inverted);
        const rowsOf = (packed) => (listed(packed, region) ?? all.subarray(0, length)).slice();
        assert.deepEqual(rowsOf(packedRowsIn({ bitmap, inverted }, start, length)), expected);
        const recorder = new RowRecorder(length, region);
        const list = listed(expected, region) as Uint32Array;
        for (let at = 0; at < list.length; at += 1001) recorder.add(list.subarray(at, at + 1001));
        assert.deepEqual(rowsOf(recorder.packed(region)), expected);
      }
      const selects = offsetTest({ bitmap, inverted });
      assert.ok(all.every((row) => selects(row) === (has(row) !== inverted)));
    }
    region.free();
  });
}

test.run();
