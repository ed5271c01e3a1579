/** Putting a commit in the log: whole or not at all, on disk before it counts, and never over another. */
import { storeOf } from "../stores/index.ts";
import { commitPath } from "./paths.ts";

/**
 * False if another writer has taken that version. If it throws, nothing was committed. `beforePut` is called at the
 * last moment, and may throw to stop the commit.
 */
export function putCommit(
  table: string,
  version: number,
  actions: readonly object[],
  beforePut?: () => Promise<void>,
): Promise<boolean> {
  const text = actions.map((action) => `${JSON.stringify(action)}\n`).join("");
  return storeOf(table).putIfAbsent(commitPath(table, version), Buffer.from(text), beforePut);
}

export const commitInfo = (operation: string, operationParameters: Record<string, string>): object => ({
  commitInfo: { timestamp: Date.now(), operation, operationParameters, engineInfo: "rowless" },
});
