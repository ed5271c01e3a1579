/** Writing a file so that a reader sees the old one or the whole new one. */
import { randomUUID } from "node:crypto";
import { type FileHandle, open, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { RowlessError } from "../common/errors.ts";
import { ioError } from "../common/files.ts";

export async function replaceFile(path: string, write: (file: FileHandle) => Promise<void>): Promise<void> {
  // Beside the target, since a rename is atomic only within a file system. The dot hides it from a folder's table.
  const temporary = join(dirname(path), `.${randomUUID()}.tmp`);
  try {
    const file = await open(temporary, "wx");
    try {
      await write(file).finally(() => file.close());
      await rename(temporary, path);
    } finally {
      await rm(temporary, { force: true });
    }
  } catch (error) {
    throw error instanceof RowlessError ? error : ioError(path, error, "write");
  }
}
