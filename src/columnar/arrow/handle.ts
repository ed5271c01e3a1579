/** A value of an opaque type is a reference to the Arrow row that it came from. */

import { type ArrowData, damaged, indicesOf, typeIn } from "./data.ts";
import { type ArrowType, ID } from "./types.ts";

export interface Handle {
  readonly data: ArrowData;
  readonly row: number;
}

export const bitAt = (bitmap: Uint8Array, bit: number): boolean => ((bitmap[bit >>> 3] >>> (bit & 7)) & 1) === 1;

export const isDense = (union: ArrowType): boolean => union.mode === 1;

/** Which of a union's children holds the row, and where. */
export function memberAt({ data, row }: Handle): { child: number; row: number } {
  const type = typeIn(data);
  const child = Array.prototype.indexOf.call(type.typeIds, (data.typeIds as Int8Array)[row]);
  if (child === -1) throw damaged("a union holds a type that it does not declare");
  return { child, row: isDense(type) ? (data.valueOffsets as Int32Array)[row] : row };
}

function dictionaryEntryAt({ data, row }: Handle): Handle | null {
  let [index] = Array.from<number | bigint, number>(indicesOf({ data, start: row, length: 1 }), Number);
  for (const chunk of data.dictionary?.data ?? []) {
    if (index >= 0 && index < chunk.length) return handleAt(chunk, index);
    index -= chunk.length;
  }
  throw damaged("an index lies outside its dictionary");
}

/** The handle of a row, or null for a null row. In a dictionary column it refers to the dictionary's entry. */
export function handleAt(data: ArrowData, row: number): Handle | null {
  const { type, nullBitmap } = data;
  if (row >= data.length || type.typeId === ID.Null) return null;
  if (nullBitmap?.length && !bitAt(nullBitmap, data.offset + row)) return null;
  const handle = { data, row };
  if (type.typeId === ID.Dictionary) return dictionaryEntryAt(handle);
  if (type.typeId !== ID.Union) return handle;
  const member = memberAt(handle);
  return handleAt(data.children[member.child], member.row) && handle;
}
