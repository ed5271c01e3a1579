import { posix } from "node:path";
import { type Compressors, type FileMetaData, parquetMetadata, parquetReadObjects, parquetSchema } from "hyparquet";
import { decompress } from "../../../columnar/codecs/codec.ts";
import { bytesOf } from "../../../common/byte-source.ts";
import { RowlessError } from "../../../common/errors.ts";
import { decodeText } from "../../../common/files.ts";
import { join } from "../../../common/paths.ts";
import { printable } from "../../../common/source.ts";
import { passChecksums } from "../../formats/parquet/decode/checksums.ts";
import { loadPageCodec } from "../../formats/parquet/decode/codecs.ts";
import { CODEC, decodeFooter, footerStart, TAIL } from "../../formats/parquet/footer.ts";
import { bytesAt, openFile } from "../../stores/index.ts";
import { ACTION_NAMES, type Action, checkedAction, damaged, isObject, parseCommit } from "./actions.ts";
import { decodedPath } from "./paths.ts";

/** hyparquet's names for the codecs that it lacks. */
const EXTRA_CODECS = {
  GZIP: CODEC.gzip,
  BROTLI: CODEC.brotli,
  LZ4: CODEC.lz4,
  ZSTD: CODEC.zstd,
  LZ4_RAW: CODEC.lz4Raw,
};

/** A part of a checkpoint may leave out any column for which it has no action, and so have only these. */
const OTHER_ACTIONS = ["checkpointMetadata", "sidecar"];

const codecsIn = ({ row_groups: groups }: FileMetaData): string[] =>
  groups.flatMap(({ columns }) => columns.flatMap((chunk) => chunk.meta_data?.codec ?? []));

async function loadCompressors(metadata: FileMetaData, path: string): Promise<Compressors> {
  const used = codecsIn(metadata);
  if (used.includes("LZO"))
    throw new RowlessError("unsupported", `${printable(path)} is compressed with LZO, which is not supported`);
  const compressors: Record<string, Compressors["GZIP"]> = {};
  for (const [name, codec] of Object.entries(EXTRA_CODECS))
    if (used.includes(name)) compressors[name] = decompress.bind(undefined, await loadPageCodec(codec));
  return compressors;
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
  const file = await (await openFile(path)).arrayBuffer();
  try {
    await verifyPages(file, path);
    const metadata = parquetMetadata(file);
    const stored = parquetSchema(metadata).children.map(({ element }) => element.name);
    const columns = [...ACTION_NAMES, ...OTHER_ACTIONS].filter((name) => stored.includes(name));
    if (columns.length === 0) throw new RangeError("it has no actions");
    const compressors = await loadCompressors(metadata, path);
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
