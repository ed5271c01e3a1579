/** The files of a table in a folder, and the columns that their paths spell. */

import { sep } from "node:path";
import { RowlessError } from "../../../common/errors.ts";
import { memoized } from "../../../common/memoized.ts";
import { decodedPath, isObjectPath, join, relative } from "../../../common/paths.ts";
import { printable } from "../../../common/source.ts";
import { printType } from "../../../expr/print-type.ts";
import {
  BIGINT,
  DATE,
  type DataType,
  type Field,
  INT,
  nameKey,
  STRING,
  unconstrained,
  type Value,
} from "../../../expr/types.ts";
import { castKernel } from "../../../functions/cast.ts";
import { storeOf } from "../../stores/index.ts";
import type { Listed } from "../../stores/store.ts";
import { datasetEntries, mayBeDataset } from "./hugging-face.ts";

const byCodeUnit = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

/** `part-2` before `part-10`. Addresses depend on this order, so it must not depend on a locale. */
export function inNaturalOrder(names: readonly string[]): string[] {
  if (names.length < 2) return [...names];
  // A number is written as a zero, its length and its digits, which sorts as padding it with zeros would.
  const padded = (name: string): string =>
    name.replace(/0*(\d+)/g, (_, digits) => `0${String.fromCharCode(digits.length)}${digits}`);
  return names
    .map((name) => ({ name, key: padded(name) }))
    .sort((a, b) => byCodeUnit(a.key, b.key) || byCodeUnit(a.name, b.name))
    .map(({ name }) => name);
}

/** Writers keep their bookkeeping under such names: `_SUCCESS`, `.part-0.crc`. `_day=1` is a partition. */
export const isHidden = (name: string): boolean =>
  name.startsWith(".") || (name.startsWith("_") && !name.includes("="));

export const DELTA_LOG_FOLDER = "_delta_log";

const holdsDeltaTable = (root: string, folder: string): RowlessError =>
  new RowlessError(
    "bad-table",
    printable(`${root} cannot be read as a folder of files, because ${folder} is a Delta table`),
    {
      hint: "give the Delta table's own folder as the location",
    },
  );

/**
 * Every file at any depth that is not hidden, in natural order. A Hugging Face dataset lists its own. A Delta table at
 * any depth is refused, because its files still hold the rows that its log has removed.
 */
export async function filesUnder(root: string): Promise<string[]> {
  const store = storeOf(root);
  const found: string[] = [];
  const slash = isObjectPath(root) ? "/" : sep;
  /** `prefix` is what the paths of the folder's entries start with. */
  async function visit(folder: string, prefix: string, listing: readonly Listed[]): Promise<void> {
    const folders = new Set<string>();
    for (const { name, isFolder } of listing) {
      if (name === DELTA_LOG_FOLDER) throw holdsDeltaTable(root, folder);
      if (isFolder) folders.add(name);
    }
    const all = inNaturalOrder(listing.map(({ name }) => name));
    const names = (mayBeDataset(all) ? await datasetEntries(folder, all) : all).filter((name) => !isHidden(name));
    // Each listing of an object store is a round trip, so the folders inside this one are listed together.
    const listings =
      folders.size > 0 ? await Promise.all(names.map((name) => folders.has(name) && store.list(prefix + name))) : [];
    for (let i = 0; i < names.length; i++) {
      const [path, inner] = [prefix + names[i], listings[i]];
      if (inner) await visit(path, path + slash, inner);
      else found.push(path);
    }
  }
  await visit(root, join(root, "_").slice(0, -1), await store.list(root));
  return found;
}

const NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__";

type Partition = readonly { readonly name: string; readonly value: string }[];

/** Of a file that `filesUnder` found. It mostly starts with its folder, and then needs no resolving. */
export const pathWithin = (folder: string, file: string): string =>
  file.startsWith(folder + sep) ? file.slice(folder.length + 1) : relative(folder, file);

function partitionOf(folder: string, file: string): Partition {
  const parts = pathWithin(folder, file).split(sep);
  const partition: Partition[number][] = [];
  for (let i = 0; i < parts.length - 1; i++) {
    const equals = parts[i].indexOf("=");
    if (equals > 0)
      partition.push({ name: decodedPath(parts[i].slice(0, equals)), value: decodedPath(parts[i].slice(equals + 1)) });
  }
  return partition;
}

const isIntegerOf = (bits: number, text: string): boolean =>
  /^-?\d+$/.test(text) && String(BigInt.asIntN(bits, BigInt(text))) === text;

const isDate = (text: string): boolean => /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text);

/** A type only if it gives each value back as written: `zip=02134` is a string. */
function typeOfValues(written: readonly string[]): DataType {
  const values = [...new Set(written)].filter((value) => value !== NULL_PARTITION && value !== "");
  if (values.length === 0) return STRING;
  if (values.every((value) => isIntegerOf(32, value))) return INT;
  if (values.every((value) => isIntegerOf(64, value))) return BIGINT;
  return values.every(isDate) ? DATE : STRING;
}

/** A listing is of one folder, and serves both its schema and its rows. */
const knownPartitions = new WeakMap<readonly string[], Partition[]>();

function partitionsOf(folder: string, files: readonly string[]): Partition[] {
  const known = knownPartitions.get(files);
  if (known) return known;
  const partitions = files.map((file) => partitionOf(folder, file));
  const [first] = partitions;
  const isAsInFirst = ({ name }: Partition[number], i: number): boolean =>
    name === first[i].name || nameKey(name) === nameKey(first[i].name);
  const odd = partitions.findIndex((partition) => partition.length !== first.length || !partition.every(isAsInFirst));
  if (odd !== -1) {
    const pair = `${relative(folder, files[0])} and ${relative(folder, files[odd])}`;
    throw new RowlessError("bad-table", printable(`in ${folder}, ${pair} have different partition columns`));
  }
  knownPartitions.set(files, partitions);
  return partitions;
}

/** The columns of the `key=value` folders above the files, outermost first. */
export function partitionFields(folder: string, files: readonly string[]): Field[] {
  const partitions = partitionsOf(folder, files);
  return partitions[0].map(({ name }, i) => ({
    name,
    type: typeOfValues(partitions.map((partition) => partition[i].value)),
    notNull: false,
  }));
}

const parserOf = memoized((type: DataType) => castKernel(STRING, unconstrained(type)));

function partitionValue(text: string, { name, type }: Field, file: string): Value {
  if (text === NULL_PARTITION || (text === "" && type.kind !== "string")) return null;
  try {
    return parserOf(type)(text);
  } catch (cause) {
    const message = `${file} is in the partition ${name}=${text}, but the column is ${printType(type)}`;
    throw new RowlessError("bad-table", printable(message), { cause });
  }
}

/** For each file, the values that its folders give to fields, by the fields' positions. */
export function partitionValues(
  folder: string,
  files: readonly string[],
  fields: readonly Field[],
): Map<number, Value>[] {
  const positions = new Map(fields.map(({ name }, position) => [nameKey(name), position]));
  return partitionsOf(folder, files).map((partition, i) => {
    const values = new Map<number, Value>();
    for (const { name, value } of partition) {
      const position = positions.get(nameKey(name));
      if (position !== undefined) values.set(position, partitionValue(value, fields[position], files[i]));
    }
    return values;
  });
}
