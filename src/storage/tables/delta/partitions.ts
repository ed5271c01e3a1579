/** Partition values, which the log holds as text. */
import { RowlessError } from "../../../common/errors.ts";
import { clip, printable } from "../../../common/source.ts";
import { printType } from "../../../expr/print-type.ts";
import { type DataType, type Field, nameKey, STRING, unconstrained, type Value } from "../../../expr/types.ts";
import { conversion } from "../../../functions/cast.ts";
import { formatValue } from "../../../functions/format.ts";
import type { Add } from "./actions.ts";
import { escaped } from "./paths.ts";

export type InPartition = Pick<Add, "path" | "partitionValues">;

const storedText = ({ partitionValues }: InPartition, name: string): string | null | undefined =>
  Object.entries(partitionValues ?? {}).find(([key]) => nameKey(key) === nameKey(name))?.[1];

export function partitionValueOf(file: InPartition, { name, type }: Field): Value {
  const text = storedText(file, name);
  const value = text ? conversion(STRING, unconstrained(type))(text) : null;
  if (value !== undefined) return value;
  const message = `${file.path} is in the partition ${name}=${clip(text ?? "")}, but the column is ${printType(type)}`;
  throw new RowlessError("bad-table", printable(message));
}

/** An empty string is NULL. */
export function partitionText(value: Value, type: DataType): string | null {
  if (value === null || value === "") return null;
  const text = formatValue(value, type);
  if (type.kind !== "timestamp") return text;
  const [whole, fraction = ""] = text.split(".");
  const exact = `${whole}.${fraction.padEnd(6, "0")}`;
  // Without a zone, Spark would read it in that of its session.
  return type.zoned ? `${exact.replace(" ", "T")}Z` : exact;
}

export const isZoned = ({ type }: Field): boolean => type.kind === "timestamp" && type.zoned;

/**
 * The text for a row that comes from the file `origin`. Spark reads a timestamp that names no zone in its session's
 * zone, so a value that stays the same must keep its text, or it would move in time.
 */
export function rewrittenPartitionText(value: Value, field: Field, origin: InPartition | undefined): string | null {
  const stays = origin && isZoned(field) && partitionValueOf(origin, field) === value;
  return (stays && storedText(origin, field.name)) || partitionText(value, field.type);
}

/** File systems stop at 255 bytes. Readers take the values from the log, so partitions may share a folder. */
const MAX_NAME_LENGTH = 120;

const shortened = (text: string): string =>
  escaped(text)
    .slice(0, MAX_NAME_LENGTH)
    .replace(/%.?$|\.$/, "");

export const partitionFolder = (name: string, text: string | null): string =>
  `${shortened(name)}=${text === null ? "__HIVE_DEFAULT_PARTITION__" : shortened(text)}`;
