import { posix } from "node:path";
import { type ArrowField, type ArrowType, ID, typeOf } from "../../../columnar/arrow/types.ts";
import { isValid } from "../../../columnar/validity.ts";
import { readerOf } from "../../../columnar/values.ts";
import type { ColumnVector } from "../../../columnar/vector.ts";
import { RowlessError } from "../../../common/errors.ts";
import { decodedPath, join } from "../../../common/paths.ts";
import { printable } from "../../../common/source.ts";
import type { DataType } from "../../../expr/types.ts";
import { parquet } from "../../formats/parquet/read.ts";
import { bytesAt, openFile } from "../../stores/index.ts";
import { ACTION_NAMES, type Action, checkedAction, damaged, parseCommit } from "./actions.ts";

/** A part of a checkpoint may leave out any column for which it has no action, and so have only these. */
const OTHER_ACTIONS = ["checkpointMetadata", "sidecar"];

/** The fields of a checkpoint that repeat `stats` and `partitionValues` in the table's own types. */
const PARSED = ["stats_parsed", "partitionValues_parsed"];

const childrenOf = ({ type }: ArrowField): readonly ArrowField[] => (type as ArrowType).children ?? [];

const plainChildrenOf = (field: ArrowField): ArrowField[] =>
  childrenOf(field).filter(({ name }) => !PARSED.includes(name));

function plainTypeOf({ type: stored }: ArrowField): DataType {
  const type = typeOf(stored);
  return type.kind === "struct" ? { ...type, fields: type.fields.filter(({ name }) => !PARSED.includes(name)) } : type;
}

type JsonReader = (row: number) => unknown;

/** Reads a column's values as JSON. Only rows that are not null may be asked for. */
function presentJsonReader(vector: ColumnVector, field: ArrowField): JsonReader {
  if (vector.form === "struct") {
    const names = plainChildrenOf(field).map(({ name }) => name);
    const readers = plainChildrenOf(field).map((child, i) => jsonReader(vector.fields[i], child));
    return (row) => {
      const object: Record<string, unknown> = {};
      for (let i = 0; i < names.length; i++) if (names[i] !== "__proto__") object[names[i]] = readers[i](row);
      return object;
    };
  }
  if (vector.form === "list") {
    const { offsets, items } = vector;
    const [item] = childrenOf(field);
    const listOf = <Item>(row: number, read: (at: number) => Item): Item[] => {
      const list: Item[] = [];
      for (let at = offsets[row]; at < offsets[row + 1]; at++) list.push(read(at));
      return list;
    };
    if (field.type.typeId !== ID.Map || items.form !== "struct") {
      const read = jsonReader(items, item);
      return (row) => listOf(row, read);
    }
    const [key, value] = childrenOf(item).map((child, i) => jsonReader(items.fields[i], child));
    return (row) => Object.fromEntries(listOf(row, (at) => [key(at), value(at)]));
  }
  const read = readerOf(vector);
  if (vector.type.kind !== "bigint") return read;
  // Sizes and times become numbers, as they are in a commit.
  return (row) => {
    const value = read(row);
    return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  };
}

function jsonReader(vector: ColumnVector, field: ArrowField): JsonReader {
  const read = presentJsonReader(vector, field);
  return (row) => (isValid(vector.validity, row) ? read(row) : null);
}

/** The rest of rowless knows statistics only as JSON. */
async function addParsedStats(rows: readonly Record<string, unknown>[], path: string): Promise<void> {
  const adds = rows.map(({ add }) => add as Record<string, unknown> | undefined);
  if (adds.every((add) => !add || add.stats)) return;
  const spelt = await (await import("./parsed-stats.ts")).parsedStatsIn(path);
  for (const [i, add] of adds.entries()) if (add) add.stats ??= spelt[i];
}

async function readRows(path: string, bytes: ArrayBuffer): Promise<Record<string, unknown>[]> {
  const { fields, groups } = await parquet.open(new Blob([bytes]));
  const wanted: readonly string[] = [...ACTION_NAMES, ...OTHER_ACTIONS];
  const columns = fields.flatMap((field, index) =>
    wanted.includes(field.name) ? { index, type: plainTypeOf(field) } : [],
  );
  if (columns.length === 0) throw new RangeError("it has no actions");
  const rows: Record<string, unknown>[] = [];
  for (const group of groups) {
    const first = rows.length;
    for (let row = 0; row < group.length; row++) rows.push({});
    for (const [i, vector] of (await group.read(columns)).entries()) {
      const field = fields[columns[i].index];
      const read = presentJsonReader(vector, field);
      for (let row = 0; row < group.length; row++)
        if (isValid(vector.validity, row)) rows[first + row][field.name] = read(row);
    }
  }
  const addFields = fields.flatMap((field) => (field.name === "add" ? childrenOf(field) : []));
  if (addFields.some(({ name }) => name === "stats_parsed")) await addParsedStats(rows, path);
  return rows;
}

async function readCheckpointActions(path: string): Promise<Action[]> {
  if (path.endsWith(".json")) return parseCommit(await bytesAt(path, "commit"), path);
  const rows = await readRows(path, await (await openFile(path)).arrayBuffer()).catch((cause) => {
    if (cause instanceof RowlessError && cause.code === "unsupported")
      throw new RowlessError("unsupported", `${printable(path)}: ${cause.message}`, { cause });
    throw damaged(path, "is cut off, has a page that fails its checksum, or is not a checkpoint", cause);
  });
  return rows.map((row) => checkedAction(row, path));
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
