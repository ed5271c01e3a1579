/** All the statements of a process share one budget. */
import { tableFromArrays } from "apache-arrow";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { bytesHeldOutside, bytesInUse } from "../../src/common/memory/pages.ts";
import { Rowless } from "../../src/index.ts";
import { failure } from "../support/failure.ts";

const ROWS = 400_000;
const BUDGET_MB = 48;
const t = tableFromArrays({ x: Float64Array.from({ length: ROWS }, (_, i) => (i * 7919) % ROWS) });
const SORT = "SELECT x, x + 1 AS y, x + 2 AS z FROM t ORDER BY x";

const held = () => bytesInUse() + bytesHeldOutside();

async function checkSorted(batches): Promise<void> {
  let next = 0;
  for await (const batch of batches)
    for (const x of batch.getChildAt(0).toArray()) next = x === next ? next + 1 : Number.NaN;
  assert.is(next, ROWS);
}

test.before(() => {
  process.env.ROWLESS_MEMORY_MB = String(BUDGET_MB);
});

test("sorts that do not fit together take turns, and give all their memory back", async () => {
  const db = new Rowless({ tables: { t } });
  let peak = 0;
  const watch = setInterval(() => (peak = Math.max(peak, held())), 1).unref();
  const before = held();
  await Promise.all(Array.from({ length: 8 }, () => checkSorted(db.stream(SORT))));
  clearInterval(watch);
  assert.ok(peak > 2 ** 23 && peak < 1.5 * BUDGET_MB * 2 ** 20, `${peak} bytes were held`);
  assert.ok(held() - before < 2 ** 23);
});

test("a statement does not wait for ever for a stream that nobody reads", async () => {
  const db = new Rowless({ tables: { t } });
  const streams = Array.from({ length: 8 }, () => db.stream(SORT));
  await failure(async () => {
    for (const stream of streams) await stream.next();
  }, "limit");
  for (const stream of streams) await stream.return();
  await checkSorted(db.stream(SORT));
});

test.run();
