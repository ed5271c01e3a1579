import { test } from "uvu";
import * as assert from "uvu/assert";
import { batchOf } from "../../src/columnar/values.ts";
import { BIGINT, INT } from "../../src/expr/types.ts";
import { KeyTable } from "../../src/runtime/hash/table.ts";

const SPREADS = {
  ascending: (i) => 900_000 + 7 * i,
  scattered: (i) => (i * 7919) % 5_000_011,
  "partly negative": (i) => 3_000_000 - 40 * i,
};

for (const [name, keyAt] of Object.entries(SPREADS)) {
  test(`${name} keys are numbered in order of first appearance, however the table holds them`, () => {
    for (const types of [[INT], [BIGINT], [INT, INT]]) {
      const [table, expected] = [new KeyTable(types.length), new Map()];
      const rowsAt = (start: number) =>
        Array.from({ length: 30_000 }, (_, i) =>
          types.map((type, column) => (type === BIGINT ? BigInt : Number)(column ? i % 1500 : keyAt(start + i))),
        );
      const batchAt = (start: number) =>
        batchOf(
          rowsAt(start),
          types.map((type) => ({ type })),
        );
      for (let start = 0; start < 160_000; start += 21_000) {
        const ids = rowsAt(start).map(
          (row) => expected.get(`${row}`) ?? expected.set(`${row}`, expected.size).size - 1,
        );
        assert.is(table.add(batchAt(start)).join(), ids.join());
      }
      for (const start of [0, 165_000])
        assert.is(
          table.find(batchAt(start)).join(),
          rowsAt(start)
            .map((row) => expected.get(`${row}`) ?? -1)
            .join(),
        );
    }
  });
}

test.run();
