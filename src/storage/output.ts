/** A result as a file. The file appears whole or not at all, and what it replaces is kept until then. */
import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { rename, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, extname, join } from "node:path";
import { getSystemErrorMap } from "node:util";
import type { NamedType } from "../columnar/arrow/to.ts";
import type { Batch } from "../columnar/vector.ts";
import { RowlessError } from "../common/errors.ts";
import { isObjectPath } from "../common/paths.ts";
import { printable } from "../common/source.ts";
import { storeOf } from "./stores/index.ts";

export interface Rows {
  readonly columns: readonly NamedType[];
  readonly batches: AsyncIterable<Batch>;
}

type Writer = (path: string, columns: Rows["columns"], batches: Rows["batches"]) => Promise<unknown>;

const WRITERS = new Map<string, () => Promise<Writer>>([
  [".arrow", async () => (await import("./formats/arrow/write.ts")).writeArrow],
  [".parquet", async () => (await import("./formats/parquet/write.ts")).writeParquet],
]);

const cannotWrite = (path: string, reason: string, cause?: unknown): RowlessError =>
  new RowlessError("io", printable(`cannot write ${path}: ${reason}`), { cause });

/** A failure of the disk names the user's path, and not the temporary one. Any other passes through. */
function withUserPath(error: unknown, path: string, temporary: string): unknown {
  if (error instanceof RowlessError && !error.message.includes(printable(temporary))) return error;
  const cause = error instanceof RowlessError ? error.cause : error;
  const reason = getSystemErrorMap().get(Object(cause).errno)?.[1];
  return reason ? cannotWrite(path, reason, cause) : error;
}

async function moveToStore(temporary: string, path: string): Promise<void> {
  const upload = storeOf(path).upload(path);
  try {
    for await (const chunk of createReadStream(temporary, { highWaterMark: 2 ** 22 })) await upload.append([chunk]);
  } catch (error) {
    await upload.discard();
    throw error;
  }
  // To discard after this point would delete the object that was to be replaced.
  await upload.finish([]);
  await rm(temporary);
}

/**
 * `start` is called once the path is known to be writable, since it may commit inserts. With `asText` the file is text,
 * whatever its name.
 */
export async function writeOutput(
  path: string,
  start: () => Promise<Rows>,
  asText?: (rows: Rows) => AsyncIterable<string | Uint8Array>,
): Promise<void> {
  const write: Writer | undefined = asText
    ? (file, columns, batches) => writeFile(file, asText({ columns, batches }))
    : await WRITERS.get(extname(path).toLowerCase())?.();
  if (!write) throw new RowlessError("usage", `${printable(path)} must end in .parquet or .arrow`);
  const isRemote = isObjectPath(path);
  const isFolder = isRemote
    ? (await storeOf(path).stat(path))?.isFolder
    : (await stat(path).catch(() => undefined))?.isDirectory();
  if (isFolder) throw cannotWrite(path, "it is a folder");
  // A table's folder ignores a name that starts with a dot, so a query may write beside the files that it reads.
  const temporary = join(isRemote ? tmpdir() : dirname(path), `.rowless-${randomUUID()}.tmp`);
  try {
    await writeFile(temporary, "");
    const { columns, batches } = await start();
    await write(temporary, columns, batches);
    await (isRemote ? moveToStore : rename)(temporary, path);
  } catch (error) {
    await Promise.allSettled([rm(temporary)]);
    throw withUserPath(error, path, temporary);
  }
}
