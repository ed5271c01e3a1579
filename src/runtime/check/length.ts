/** `VARCHAR(n)`, alone or inside arrays and structs. Lengths count code points. */
import { isValid } from "../../columnar/validity.ts";
import type { ColumnVector } from "../../columnar/vector.ts";
import type { DataType, Value } from "../../expr/types.ts";

function isTooLong(text: string, most: number): boolean {
  return text.length > most && (text.length > 2 * most || Array.from(text).length > most);
}

/** The first string in a value that is longer than its type allows. */
export function overlong(value: Value, type: DataType): string | undefined {
  if (value === null) return undefined;
  if (type.kind === "string")
    return isTooLong(value as string, type.maxLength ?? Infinity) ? (value as string) : undefined;
  if (type.kind !== "array" && type.kind !== "struct") return undefined;
  for (const [i, item] of (value as readonly Value[]).entries()) {
    const found = overlong(item, type.kind === "array" ? type.element : type.fields[i].type);
    if (found !== undefined) return found;
  }
  return undefined;
}

/** The first row from `start` that holds such a string, or else `end`. */
export function firstOverlong(vector: ColumnVector, type: DataType, start: number, end: number): number {
  const { validity } = vector;
  if (vector.form === "bytes" && type.kind === "string") {
    const { offsets, data } = vector;
    const most = type.maxLength ?? Infinity;
    for (let row = start; row < end; row++) {
      if (offsets[row + 1] - offsets[row] <= most || !isValid(validity, row)) continue;
      if (codePointsIn(data, offsets[row], offsets[row + 1]) > most) return row;
    }
  } else if (vector.form === "list" && type.kind === "array") {
    const { offsets, items } = vector;
    for (let row = start; row < end; row++) {
      const last = offsets[row + 1];
      if (isValid(validity, row) && firstOverlong(items, type.element, offsets[row], last) < last) return row;
    }
  } else if (vector.form === "struct" && type.kind === "struct") {
    for (let row = start; row < end; row++) {
      if (!isValid(validity, row)) continue;
      if (vector.fields.some((field, i) => firstOverlong(field, type.fields[i].type, row, row + 1) === row)) return row;
    }
  }
  return end;
}

/** Every byte starts one, but for those of the form 10xxxxxx. */
function codePointsIn(data: Uint8Array, start: number, end: number): number {
  let count = 0;
  for (let at = start; at < end; at++) count += +((data[at] & 0xc0) !== 0x80);
  return count;
}
