/** The statistics of a new file. A bound may be rounded outward, and never inward. */

import type { NamedType } from "../../../columnar/arrow/to.ts";
import { countNulls } from "../../../columnar/validity.ts";
import type { Batch } from "../../../columnar/vector.ts";
import type { DataType, Value } from "../../../expr/types.ts";
import { comparator } from "../../../functions/compare.ts";
import { formatValue } from "../../../functions/format.ts";
import { digitsOf, divideFloor, pow10 } from "../../../functions/numbers.ts";
import type { Bounds } from "../../table.ts";
import { MAX_EXACT_DIGITS } from "./read-stats.ts";

export const UNBOUNDED: readonly DataType["kind"][] = ["binary", "array", "vector", "struct", "opaque"];

export function boundJson(value: Value, type: DataType, side: "min" | "max"): string | undefined {
  switch (type.kind) {
    case "string":
      return JSON.stringify(value);
    case "decimal": {
      const exact = value as bigint;
      const sign = side === "min" ? 1n : -1n;
      const step = pow10(Math.max(0, digitsOf(exact) - MAX_EXACT_DIGITS));
      const rounded = sign * divideFloor(sign * exact, step) * step;
      return digitsOf(rounded) > type.precision ? undefined : formatValue(rounded, type);
    }
    case "float":
    case "double":
      // Some readers order -0 below 0.
      if (value === 0) return side === "min" ? "-0.0" : "0.0";
      return Number.isFinite(value) ? String(value) : undefined;
    case "date":
    case "timestamp": {
      const micros = type.kind === "date" ? BigInt(value as number) * 86_400_000_000n : (value as bigint);
      const text = new Date(Number(divideFloor(micros + (side === "max" ? 999n : 0n), 1000n))).toJSON();
      if (!/^\d{4}-/.test(text) || text.startsWith("0000")) return undefined;
      return `"${type.kind !== "timestamp" ? text.slice(0, 10) : type.zoned ? text : text.slice(0, -1)}"`;
    }
    default:
      return String(value);
  }
}

function extremeOf(groups: readonly (Bounds | undefined)[], type: DataType, side: "min" | "max"): string | undefined {
  const values = groups.filter((bounds) => bounds?.mayHaveValues !== false).map((bounds) => bounds?.[side]);
  if (values.length === 0 || values.includes(undefined)) return undefined;
  const sorted = (values as Value[]).sort(comparator(type));
  return boundJson(sorted[side === "min" ? 0 : sorted.length - 1], type, side);
}

interface ColumnStats extends NamedType {
  /** The column's bounds in each row group. */
  readonly bounds: readonly (Bounds | undefined)[];
  readonly nulls: number | undefined;
}

export function statsJson(rows: number, columns: readonly ColumnStats[]): string {
  const object = (values: readonly (string | undefined)[]): string =>
    `{${values.flatMap((value, i) => (value ? `${JSON.stringify(columns[i].name)}:${value}` : [])).join(",")}}`;
  const [least, most] = (["min", "max"] as const).map((side) =>
    columns.map(({ bounds, type }) => extremeOf(bounds, type, side)),
  );
  // delta-rs takes a missing bound beside those of other columns to mean that no row matches.
  const isWhole = columns.every(
    ({ type, nulls }, i) => (least[i] && most[i]) || nulls === rows || UNBOUNDED.includes(type.kind),
  );
  const bounds = isWhole ? `"minValues":${object(least)},"maxValues":${object(most)},` : "";
  // A struct's statistics are those of its fields.
  const nulls = object(columns.map(({ type, nulls }) => (type.kind === "struct" ? undefined : nulls?.toString())));
  return `{"numRecords":${rows},${bounds}"nullCount":${nulls}}`;
}

export class FileStats {
  readonly #columns: readonly (NamedType & { nulls: number })[];
  #rows = 0;

  constructor(columns: readonly NamedType[]) {
    this.#columns = columns.map((column) => ({ ...column, nulls: 0 }));
  }

  add({ length, columns }: Batch): void {
    this.#rows += length;
    for (const [i, seen] of this.#columns.entries()) {
      seen.nulls += countNulls(columns[i].validity, length);
    }
  }

  /** `boundsOf` gives a column's bounds in each row group. */
  json(boundsOf: (column: number) => readonly (Bounds | undefined)[]): string {
    const columns = this.#columns.map((column, i) => ({
      ...column,
      bounds: boundsOf(i),
    }));
    return statsJson(this.#rows, columns);
  }
}
