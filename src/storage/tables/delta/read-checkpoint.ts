import { posix } from "node:path";
import { gunzipSync } from "node:zlib";
import { decompress } from "fzstd";
import { type FileMetaData, parquetMetadata, parquetReadObjects, parquetSchema } from "hyparquet";
import { bytesOf } from "../../../common/byte-source.ts";
import { RowlessError } from "../../../common/errors.ts";
import { decodeText } from "../../../common/files.ts";
import { join } from "../../../common/paths.ts";
import { printable } from "../../../common/source.ts";
import { passChecksums } from "../../formats/parquet/decode/checksums.ts";
import { decodeFooter, footerStart, TAIL } from "../../formats/parquet/footer.ts";
import { withWasm } from "../../formats/parquet/wasm.ts";
import { bytesAt, openFile } from "../../stores/index.ts";
import { ACTION_NAMES, type Action, checkedAction, damaged, isObject, parseCommit } from "./actions.ts";
import { decodedPath } from "./paths.ts";

const compressors = { GZIP: (bytes: Uint8Array) => gunzipSync(bytes), ZSTD: (bytes: Uint8Array) => decompress(bytes) };

const CODECS = new Set(["UNCOMPRESSED", "SNAPPY", ...Object.keys(compressors)]);

/** A part of a checkpoint may leave out any column for which it has no action, and so have only these. */
const OTHER_ACTIONS = ["checkpointMetadata", "sidecar"];

const codecsIn = ({ row_groups: groups }: FileMetaData): string[] =>
  groups.flatMap(({ columns }) => columns.flatMap((chunk) => chunk.meta_data?.codec ?? []));

/** The file in a codec that hyparquet has. parquet-wasm knows the others: Brotli, and LZ4 in each of its framings. */
function decodable(file: ArrayBuffer, path: string): ArrayBuffer {
  const codecs = codecsIn(parquetMetadata(file));
  if (codecs.every((codec) => CODECS.has(codec))) return file;
  if (codecs.includes("LZO"))
    throw new RowlessError("unsupported", `${printable(path)} is compressed with LZO, which is not supported`);
  return withWasm((wasm) => wasm.writeParquet(wasm.readParquet(new Uint8Array(file)))).buffer as ArrayBuffer;
}

/** Sizes and times become numbers, as they are in a commit. */
function narrow(value: unknown): void {
  if (!isObject(value)) return;
  for (const name in value) {
    const field = value[name];
    if (typeof field === "bigint" && Number.isSafeInteger(Number(field))) Reflect.set(value, name, Number(field));
    else narrow(field);
  }
}

/** The rest of rowless knows statistics only as JSON. */
async function convertParsedStats(rows: readonly Record<string, unknown>[], path: string): Promise<void> {
  const adds = rows.map(({ add }) => add as Record<string, unknown> | null | undefined);
  const isTypedOnly = adds.some((add) => add?.stats_parsed && !add.stats);
  const spelt = isTypedOnly ? await (await import("./parsed-stats.ts")).parsedStatsIn(path) : [];
  for (const [i, add] of adds.entries()) {
    if (!add || !("stats_parsed" in add || "partitionValues_parsed" in add)) continue;
    const { stats_parsed: _stats, partitionValues_parsed: _values, ...rest } = add;
    rows[i].add = { ...rest, stats: add.stats ?? spelt[i] };
  }
}

async function verifyPages(bytes: ArrayBuffer, path: string): Promise<void> {
  const file = new Blob([bytes]);
  const { groups } = decodeFooter(await bytesOf(file, footerStart(await bytesOf(file, -TAIL), file.size)));
  const chunks = groups.flatMap((group) => (group.rows > 0 ? group.chunks : []));
  if (!(await passChecksums(file, chunks))) throw damaged(path, "has a page that is malformed or fails its checksum");
}

async function readCheckpointActions(path: string): Promise<Action[]> {
  if (path.endsWith(".json")) return parseCommit(decodeText(await bytesAt(path, "commit"), path, "commit"), path);
  const bytes = await (await openFile(path)).arrayBuffer();
  try {
    await verifyPages(bytes, path);
    const file = decodable(bytes, path);
    const metadata = parquetMetadata(file);
    const stored = parquetSchema(metadata).children.map(({ element }) => element.name);
    const columns = [...ACTION_NAMES, ...OTHER_ACTIONS].filter((name) => stored.includes(name));
    if (columns.length === 0) throw new RangeError("it has no actions");
    const rows = await parquetReadObjects({ file, metadata, columns, compressors });
    await convertParsedStats(rows, path);
    rows.forEach(narrow);
    return rows.map((row) => checkedAction(row, path));
  } catch (cause) {
    throw cause instanceof RowlessError ? cause : damaged(path, "is cut off, or is not a checkpoint", cause);
  }
}

/** The actions in one part of a checkpoint. One of the V2 form, which may have a classic name, lists its files in sidecars. */
export async function readCheckpoint(path: string, logFolder: string): Promise<Action[]> {
  const actions: (Action & { readonly sidecar?: { readonly path?: unknown } | null })[] =
    await readCheckpointActions(path);
  const all = [actions];
  for (const { sidecar } of actions) {
    if (!sidecar) continue;
    if (typeof sidecar.path !== "string") throw damaged(path, "has a malformed sidecar action");
    // The protocol keeps every sidecar in this one folder, however its path is spelt.
    all.push(await readCheckpointActions(join(logFolder, "_sidecars", posix.basename(decodedPath(sidecar.path)))));
  }
  return all.flat();
}
