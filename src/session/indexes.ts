/** Running `CREATE INDEX` and `DROP INDEX`. */
import { setImmediate } from "node:timers/promises";
import type { CreateIndex, DropIndex } from "../plan/statements.ts";
import { buildIndex } from "../runtime/search/indexes/build.ts";
import { reserveForIndex } from "./budget.ts";
import type { Job } from "./job.ts";

const TURN_MS = 25;

/** Gives whether it changed anything. */
export async function changeIndex(step: CreateIndex | DropIndex, job: Job): Promise<boolean> {
  const owner = step.kind === "CreateIndex" ? step.index.table : step.table;
  const table = owner === null ? undefined : job.script.catalog.tables.get(owner);
  if (!table) return false;
  const indexes = job.indexesOf(table);
  if (step.kind === "DropIndex") {
    await indexes.drop(step.name);
    return true;
  }
  if (step.ifNotExists && (await indexes.has(step.index.name))) return false;
  let lastTurn = performance.now();
  const progress = async (share: number): Promise<void> => {
    if (performance.now() - lastTurn < TURN_MS) return;
    job.report(`building index: ${Math.floor(100 * share)}%`);
    await setImmediate();
    lastTurn = performance.now();
    job.stopIfAborted();
  };
  const snapshot = await job.table(table).snapshot();
  await indexes.add(await buildIndex(step.index, table, snapshot, { reserve: reserveForIndex, progress }));
  return true;
}
