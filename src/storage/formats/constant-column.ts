/** A column that has one value throughout a file: a partition's, or NULL where the file lacks it. */
import { codedVector, MAX_CODED_BYTES } from "../../columnar/encoded.ts";
import { gather } from "../../columnar/gather.ts";
import { lengthOf } from "../../columnar/span.ts";
import { gatherValidity } from "../../columnar/validity.ts";
import { repeatValue, vectorOf } from "../../columnar/values.ts";
import type { BytesVector, ColumnVector } from "../../columnar/vector.ts";
import { totalLength } from "../../common/lists.ts";
import type { Region } from "../../common/memory/region.ts";
import { inRegion } from "../../common/memory/scratch.ts";
import type { DataType, Value } from "../../expr/types.ts";
import type { Bounds, ColumnCursor, JoinableColumn } from "../table.ts";

export function boundsOfConstant(value: Value): Bounds {
  if (value === null) return { mayHaveNulls: true, mayHaveValues: false };
  if (Number.isNaN(value)) return { mayHaveNulls: false, mayHaveValues: true };
  return { min: value, max: value, mayHaveNulls: false, mayHaveValues: true };
}

export const constantCursor = (value: Value, type: DataType): ColumnCursor => ({
  read: (rows, out) => inRegion(out, () => repeatValue(value, type, lengthOf(rows))),
});

/** A character takes up to three bytes for each unit of its length. */
const canBeCoded = (value: Value): boolean => typeof value !== "string" || 3 * value.length <= MAX_CODED_BYTES;

export class ConstantColumn implements JoinableColumn {
  readonly kind = ConstantColumn;
  readonly bytes: number;
  readonly length: number;
  readonly #value: Value;
  readonly #type: DataType;

  constructor(value: Value, type: DataType, length: number) {
    const width = type.kind === "vector" ? 8 * type.dimension : canBeCoded(value) ? 8 : (value as string).length;
    this.bytes = width * length;
    this.length = length;
    this.#value = value;
    this.#type = type;
  }

  readAll(columns: readonly this[], region: Region): ColumnVector {
    const type = this.#type;
    const values = columns.map((column) => column.#value);
    const codes = region.array(Uint32Array, totalLength(columns));
    for (let i = 0, at = 0; i < columns.length; at += columns[i++].length) codes.fill(i, at, at + columns[i].length);
    return inRegion(region, () => {
      if (type.kind !== "string" || !values.every(canBeCoded)) return gather(vectorOf(values, type), codes);
      const dictionary = vectorOf([...values, null], type) as BytesVector;
      const validity = values.includes(null) ? gatherValidity(dictionary.validity, codes) : null;
      return codedVector(type, { codes, dictionary }, validity);
    });
  }
}
