import { gunzipSync } from "node:zlib";
import { decompress } from "fzstd";
import { parquetMetadata, parquetReadObjects, parquetSchema } from "hyparquet";
import { RowlessError } from "../../errors.ts";
import { diskFile } from "../disk-file.ts";
import { ACTION_NAMES, type Action, checkedAction, damaged, isObject } from "./actions.ts";

const compressors = { GZIP: (bytes: Uint8Array) => gunzipSync(bytes), ZSTD: (bytes: Uint8Array) => decompress(bytes) };

/** Sizes and times become numbers, as they are in a commit. */
function narrow(value: unknown): void {
  if (!isObject(value)) return;
  for (const name in value) {
    const field = value[name];
    if (typeof field === "bigint" && Number.isSafeInteger(Number(field))) Reflect.set(value, name, Number(field));
    else narrow(field);
  }
}

/** The actions in one part of a checkpoint. */
export async function readCheckpoint(path: string): Promise<Action[]> {
  const file = await (await diskFile(path)).arrayBuffer();
  try {
    const metadata = parquetMetadata(file);
    const stored = parquetSchema(metadata).children.map(({ element }) => element.name);
    const columns = ACTION_NAMES.filter((name) => stored.includes(name));
    if (!columns.includes("add") && !columns.includes("protocol")) throw new RangeError("it has no actions");
    const rows = await parquetReadObjects({ file, metadata, columns, compressors });
    rows.forEach(narrow);
    return rows.map((row) => checkedAction(row, path));
  } catch (cause) {
    throw cause instanceof RowlessError ? cause : damaged(path, "is cut off, or is not a checkpoint", cause);
  }
}
