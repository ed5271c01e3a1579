/** From the levels and values of a column's leaves to nested Arrow data, in the form that `logicalData` takes. */
import { isAscii, isUtf8 } from "node:buffer";
import * as arrow from "apache-arrow";
import { bytesIn, check, unlessAllValid } from "../../../../columnar/arrow/data.ts";
import { makeArrowData } from "../../../../columnar/arrow/opaque.ts";
import type { Strings } from "../../../../columnar/copy.ts";
import { allNull, countNulls, isValid, setValid, type Validity } from "../../../../columnar/validity.ts";
import type { Element } from "../elements.ts";
import { PHYSICAL } from "../footer.ts";
import { INT96_BYTES } from "../int96.ts";
import { physicalType, type SchemaNode } from "../schema.ts";
import type { Leaf } from "./data-page.ts";
import { widthOf } from "./encodings.ts";
import { type LeafRows, lookUp, type PlainValues } from "./leaf-rows.ts";

/** Where a node lies among the levels. It has a slot for each level that repeats no deeper, and is defined as far. */
interface Depth {
  readonly repetition: number;
  readonly slotDefinition: number;
  /** The definition level at which its parent is present. */
  readonly parentDefinition: number;
}

const TOP: Depth = { repetition: 0, slotDefinition: 0, parentDefinition: 0 };

const presentAt = ({ field }: SchemaNode, depth: Depth): number => depth.parentDefinition + Number(field.nullable);

function depthOfChildren(node: SchemaNode, depth: Depth): Depth {
  const present = presentAt(node, depth);
  if (arrow.DataType.isStruct(node.type)) return { ...depth, parentDefinition: present };
  return { repetition: depth.repetition + 1, slotDefinition: present + 1, parentDefinition: present + 1 };
}

const MAX_LEVEL = 255;

/** Depth first, which is the order of their chunks. */
export function leavesOf(node: SchemaNode, depth = TOP): Leaf[] {
  const maxDefinition = presentAt(node, depth);
  check(maxDefinition <= MAX_LEVEL, "a column is nested too deeply");
  if (node.leaf) return [{ element: node.leaf, maxDefinition, maxRepetition: depth.repetition }];
  return node.children.flatMap((child) => leavesOf(child, depthOfChildren(node, depth)));
}

interface Slots {
  readonly length: number;
  readonly validity: Validity;
}

function slotsOf(
  { levelCount, repetitions, definitions }: LeafRows,
  depth: Depth,
  present: number,
  isLeaf: boolean,
): Slots {
  if (definitions === null && (repetitions === null || isLeaf)) return { length: levelCount, validity: null };
  const { repetition, slotDefinition } = depth;
  const validity = allNull(levelCount);
  let length = 0;
  for (let i = 0; i < levelCount; i++) {
    if (repetitions !== null && repetitions[i] > repetition) {
      check(!isLeaf, "a level is too deep");
      continue;
    }
    const definition = definitions === null ? MAX_LEVEL : definitions[i];
    if (definition < slotDefinition) continue;
    validity[length >>> 5] |= +(definition >= present) << length;
    length++;
  }
  return { length, validity: unlessAllValid(validity, length) };
}

/** The validity of a column that is one leaf. */
export const flatValidityOf = (rows: LeafRows): Validity => slotsOf(rows, TOP, 1, true).validity;

function listOffsets(
  { levelCount, repetitions, definitions }: LeafRows,
  list: Depth,
  item: Depth,
  length: number,
): Int32Array {
  const offsets = new Int32Array(length + 1);
  let slot = 0;
  let items = 0;
  for (let i = 0; i < levelCount; i++) {
    const repetition = repetitions === null ? 0 : repetitions[i];
    const definition = definitions === null ? MAX_LEVEL : definitions[i];
    if (repetition <= list.repetition && definition >= list.slotDefinition) offsets[slot++] = items;
    if (repetition <= item.repetition && definition >= item.slotDefinition) items++;
  }
  offsets[length] = items;
  return offsets;
}

/** Moves values apart, to leave a place for each null. */
export function spaced<Values extends Uint8Array | Uint32Array | Float64Array>(
  values: Values,
  width: number,
  { length, validity }: Slots,
): Values {
  if (validity === null) return values;
  const out = new (values.constructor as new (length: number) => Values)(width * length);
  for (let row = 0, from = 0; row < length; row++)
    if (isValid(validity, row)) for (let at = width * row, end = at + width; at < end; at++) out[at] = values[from++];
  return out;
}

function spacedBytes(bytes: Uint8Array, width: number, slots: Slots): Uint8Array {
  if (slots.validity === null || width % 4 !== 0) return spaced(bytes, width, slots);
  return bytesIn(spaced(new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4), width / 4, slots));
}

function spacedOffsets(offsets: Int32Array, { length, validity }: Slots): Int32Array {
  if (validity === null) return offsets;
  const out = new Int32Array(length + 1);
  for (let row = 0, taken = 0; row < length; row++) {
    taken += +isValid(validity, row);
    out[row + 1] = offsets[taken];
  }
  return out;
}

function bitsOf(flags: Uint8Array): Uint8Array {
  const bits = allNull(flags.length);
  for (let i = 0; i < flags.length; i++) if (flags[i] !== 0) setValid(bits, i);
  return bytesIn(bits);
}

/** The whole is UTF-8, and no string starts inside a character. */
function checkIsText({ offsets, data }: Strings): void {
  if (isAscii(data)) return;
  const isText = isUtf8(data) && offsets.every((offset) => offset === data.length || (data[offset] & 0xc0) !== 0x80);
  check(isText, "a string is not UTF-8");
}

export function leafData(node: SchemaNode, values: PlainValues, slots: Slots): arrow.Data {
  const element = node.leaf as Element;
  const shared = sharedOf(slots);
  if (values.form === "strings") {
    if (arrow.DataType.isUtf8(node.type)) checkIsText(values);
    return makeArrowData({
      ...shared,
      type: new arrow.Binary(),
      valueOffsets: spacedOffsets(values.offsets, slots),
      data: values.data,
    });
  }
  const bytes = spacedBytes(values.bytes, widthOf(element) as number, slots);
  const type = element.physical === PHYSICAL.int96 ? new arrow.FixedSizeBinary(INT96_BYTES) : physicalType(element);
  return makeArrowData({ ...shared, type, data: element.physical === PHYSICAL.boolean ? bitsOf(bytes) : bytes });
}

const sharedOf = ({ length, validity }: Slots): Record<string, unknown> => ({
  length,
  nullCount: countNulls(validity, length),
  nullBitmap: validity ? bytesIn(validity) : undefined,
});

export const plainValuesOf = ({ values }: LeafRows, element: Element): PlainValues =>
  values.form === "coded" ? lookUp(values.dictionary, values.codes, element) : values;

/** `leaves` has an entry for each of `leavesOf(column)`. Any leaf under a node tells where the node's slots are. */
export function assemble(column: SchemaNode, leaves: readonly LeafRows[]): arrow.Data {
  let nextLeaf = 0;
  function dataAt(node: SchemaNode, depth: Depth): arrow.Data {
    const rows = leaves[nextLeaf];
    const slots = slotsOf(rows, depth, presentAt(node, depth), node.leaf !== undefined);
    if (node.leaf) {
      nextLeaf++;
      return leafData(node, plainValuesOf(rows, node.leaf), slots);
    }
    const inner = depthOfChildren(node, depth);
    const children = node.children.map((child) => dataAt(child, inner));
    if (arrow.DataType.isStruct(node.type)) {
      check(
        children.every(({ length }) => length === slots.length),
        "the fields of a struct differ in length",
      );
      return makeArrowData({ ...sharedOf(slots), type: node.type, children });
    }
    const valueOffsets = listOffsets(rows, depth, inner, slots.length);
    const type = new arrow.List(node.children[0].field);
    return makeArrowData({ ...sharedOf(slots), type, valueOffsets, child: children[0] });
  }
  return dataAt(column, TOP);
}
