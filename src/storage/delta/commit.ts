/** Putting a commit in the log: whole or not at all, on disk before it counts, and never over another. */
import { randomUUID } from "node:crypto";
import { link, open, rm } from "node:fs/promises";
import { join } from "node:path";
import { RowlessError } from "../../common/errors.ts";
import { ioError } from "../../common/files.ts";
import { commitPath, logFolder } from "./paths.ts";

/** Makes the names in a folder outlast a crash. Windows cannot open a folder. */
export async function syncFolder(path: string): Promise<void> {
  if (process.platform === "win32") return;
  try {
    const folder = await open(path);
    await folder.sync().finally(() => folder.close());
  } catch (error) {
    throw ioError(path, error, "write");
  }
}

/**
 * False if another writer has taken that version. If it throws, nothing was committed. A rename would replace the
 * winner's commit, and an exclusive open would show half of one, so a whole file is linked into place.
 * `beforeLink` is called at the last moment, and may throw to stop the commit.
 */
export async function putCommit(
  table: string,
  version: number,
  actions: readonly object[],
  beforeLink?: () => void,
): Promise<boolean> {
  const [path, temporary] = [commitPath(table, version), join(logFolder(table), `.${randomUUID()}.tmp`)];
  try {
    const file = await open(temporary, "wx");
    const text = actions.map((action) => `${JSON.stringify(action)}\n`).join("");
    await file
      .writeFile(text)
      .then(() => file.sync())
      .finally(() => file.close());
    beforeLink?.();
    await link(temporary, path);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error instanceof RowlessError ? error : ioError(path, error, "write");
  } finally {
    await Promise.allSettled([rm(temporary)]);
  }
}

export const commitInfo = (operation: string, operationParameters: Record<string, string>): object => ({
  commitInfo: { timestamp: Date.now(), operation, operationParameters, engineInfo: "rowless" },
});
