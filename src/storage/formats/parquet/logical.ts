/** From a column's physical values to the Arrow data that its schema says they are. */
import * as arrow from "apache-arrow";
import { bytesIn, viewOf } from "../../../columnar/arrow/data.ts";
import { handleAt } from "../../../columnar/arrow/handle.ts";
import { gatherHandles, makeArrowData, ownType } from "../../../columnar/arrow/opaque.ts";
import { positionOf } from "../../../columnar/arrow/readable.ts";
import { TIME_UNITS } from "../../../columnar/arrow/scalars.ts";
import type { ArrowType } from "../../../columnar/arrow/types.ts";
import { RowlessError } from "../../../common/errors.ts";
import { type DataType, isMap } from "../../../expr/types.ts";
import { elementOf } from "../../../functions/coercion.ts";
import { rebaseDays, rebaseTicks } from "./calendar.ts";
import { PHYSICAL } from "./footer.ts";
import { INT96_BYTES, int96Ticks } from "./int96.ts";
import type { SchemaNode } from "./schema.ts";

const Arrow = arrow.DataType;
const MILLISECONDS_A_DAY = 86_400_000n;

/** False for a row that is null, or under a null struct. What lies there must not raise an error. */
type Presence = (row: number) => boolean;

function dataViewOf({ values, length }: arrow.Data, width: number): DataView {
  const bytes = viewOf(Uint8Array, values, 0, width * length);
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** From big-endian integers of any length. */
function decimals(data: arrow.Data, { bitWidth }: arrow.Decimal, isPresent: Presence): Uint8Array {
  const width = bitWidth / 8;
  const stored = bytesIn(data.values);
  const startOf = (row: number): number => (Arrow.isBinary(data.type) ? data.valueOffsets[row] : row * data.stride);
  const values = new Uint8Array(width * data.length);
  for (let row = 0; row < data.length; row++) {
    if (!isPresent(row)) continue;
    const start = startOf(row);
    const size = startOf(row + 1) - start;
    const sign = size > 0 && stored[start] > 127 ? 255 : 0;
    for (let i = 0; i < width; i++) values[width * row + i] = i < size ? stored[start + size - 1 - i] : sign;
    for (let i = 0; i < size - width; i++)
      if (stored[start + i] !== sign) throw new RowlessError("overflow", "a decimal has more digits than its type");
  }
  return values;
}

/** From little-endian integers of one or two words. */
function integerDecimals(data: arrow.Data, { bitWidth }: arrow.Decimal): Int32Array {
  const width = bitWidth / 32;
  const storedWidth = (data.type as arrow.Int).bitWidth / 32;
  const stored = viewOf(Int32Array, data.values, 0, storedWidth * data.length);
  const words = new Int32Array(width * data.length);
  for (let row = 0; row < data.length; row++) {
    const sign = stored[storedWidth * (row + 1) - 1] >> 31;
    for (let i = 0; i < width; i++) words[width * row + i] = i < storedWidth ? stored[storedWidth * row + i] : sign;
  }
  return words;
}

/** From months, days and milliseconds, in 4 bytes each. */
function intervals(data: arrow.Data, { unit }: arrow.Interval): Int32Array {
  const stored = viewOf(Int32Array, data.values, 0, 3 * data.length);
  if (unit === arrow.IntervalUnit.YEAR_MONTH) return stored.filter((_, i) => i % 3 === 0);
  if (unit === arrow.IntervalUnit.DAY_TIME) return stored.filter((_, i) => i % 3 !== 0);
  const words = new Int32Array(4 * data.length);
  const longs = new BigInt64Array(words.buffer);
  for (let row = 0; row < data.length; row++) {
    words.set(stored.subarray(3 * row, 3 * row + 2), 4 * row);
    longs[2 * row + 1] = BigInt(stored[3 * row + 2] >>> 0) * 1_000_000n;
  }
  return words;
}

function valuesOf(data: arrow.Data, node: SchemaNode, type: arrow.DataType, isPresent: Presence): ArrayBufferView {
  const { leaf, calendar } = node;
  if (Arrow.isTimestamp(type) && leaf?.physical === PHYSICAL.int96)
    return int96Ticks(dataViewOf(data, INT96_BYTES), type.unit, calendar, isPresent);
  if (Arrow.isDecimal(type))
    return Arrow.isInt(data.type) ? integerDecimals(data, type) : decimals(data, type, isPresent);
  if (Arrow.isInterval(type)) return intervals(data, type);
  if (Arrow.isInt(type) && type.bitWidth < 32) return new type.ArrayType(data.values.subarray(0, data.length));
  if (Arrow.isDate(type) && type.unit === arrow.DateUnit.MILLISECOND && leaf?.physical === PHYSICAL.int32)
    return BigInt64Array.from(data.values as Int32Array, (day) => BigInt(day) * MILLISECONDS_A_DAY);
  if (calendar && Arrow.isDate(type)) rebaseDays(data.values, calendar, isPresent);
  if (calendar && Arrow.isTimestamp(type)) rebaseTicks(data.values, type.unit, calendar, isPresent);
  return data.values;
}

/** INT96 has no unit of its own, so it is read straight into the one that is wanted. */
function leafType({ type, leaf }: SchemaNode, wanted: DataType): arrow.DataType {
  if (leaf?.physical !== PHYSICAL.int96 || wanted.kind !== "timestamp" || !Arrow.isTimestamp(type)) return type;
  return new arrow.Timestamp(TIME_UNITS[wanted.unit], type.timezone);
}

/** Parquet stores no items for a null list, where Arrow's fixed-size list has its full size. */
function paddedItems(lists: arrow.Data, items: arrow.Data, size: number, isPresent: Presence): arrow.Data {
  const { length, valueOffsets: offsets } = lists;
  for (let row = 0; row < length; row++)
    if (isPresent(row) && offsets[row + 1] - offsets[row] !== size) throw new RangeError("a list has the wrong size");
  if (items.length === size * length) return items;
  const handles = Array.from({ length: size * length }, (_, i) => {
    const row = Math.floor(i / size);
    return isPresent(row) ? handleAt(items, offsets[row] + (i % size)) : null;
  });
  return gatherHandles(ownType(items.type as unknown as ArrowType), handles);
}

function fieldTypes({ children }: SchemaNode, wanted: DataType): (DataType | undefined)[] {
  if (wanted.kind !== "struct") return children.map(() => wanted);
  const stored = children.map(({ field }) => field);
  const types = new Map(wanted.fields.map(({ type }, i) => [positionOf(stored, wanted.fields, i), type]));
  return children.map((_, i) => types.get(i));
}

/**
 * `data` has the node's nesting, with a plain list for each list or map. Its leaves have their physical types, and its
 * buffers may be changed. `wanted` is what it will be read as.
 */
export function logicalData(
  data: arrow.Data,
  node: SchemaNode,
  wanted: DataType | undefined,
  isReached: Presence = () => true,
): arrow.Data {
  const { type } = node;
  const { length, nullCount, nullBitmap, valueOffsets } = data;
  if (!wanted || Arrow.isNull(type)) return makeArrowData({ type: new arrow.Null(), length });
  const isPresent: Presence = nullCount === 0 ? isReached : (row) => data.getValid(row) && isReached(row);
  const shared = { length, nullCount, nullBitmap, valueOffsets };
  if (node.leaf) {
    const own = leafType(node, wanted);
    return makeArrowData({ ...shared, type: own, data: bytesIn(valuesOf(data, node, own, isPresent)) });
  }
  if (Arrow.isStruct(type)) {
    const types = fieldTypes(node, wanted);
    const children = node.children.map((child, i) => logicalData(data.children[i], child, types[i], isPresent));
    return makeArrowData({ ...shared, type, children });
  }
  const items = logicalData(
    data.children[0],
    node.children[0],
    isMap(wanted) ? wanted.element : (elementOf(wanted) ?? wanted),
  );
  if (!Arrow.isFixedSizeList(type)) return makeArrowData({ ...shared, type, child: items });
  // A vector is read from a plain list as well, and needs no padding.
  if (wanted.kind !== "opaque")
    return makeArrowData({ ...shared, type: new arrow.List(type.valueField), child: items });
  return makeArrowData({ ...shared, type, child: paddedItems(data, items, type.listSize, isPresent) });
}
