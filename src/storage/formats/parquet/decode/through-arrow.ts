/** The columns that have no direct reading: opaque types, legacy calendars, and casts that may fail. */
import * as arrow from "apache-arrow";
import { bytesIn } from "../../../../columnar/arrow/data.ts";
import { fromArrow } from "../../../../columnar/arrow/from.ts";
import { makeArrowData } from "../../../../columnar/arrow/opaque.ts";
import { allNull, countNulls, setValid } from "../../../../columnar/validity.ts";
import type { ColumnVector } from "../../../../columnar/vector.ts";
import { inRegion } from "../../../../common/memory/scratch.ts";
import type { DataType } from "../../../../expr/types.ts";
import type { Element } from "../elements.ts";
import { PHYSICAL } from "../footer.ts";
import { INT96_BYTES } from "../int96.ts";
import { logicalData } from "../logical.ts";
import { physicalType } from "../schema.ts";
import { type Assembled, checkIsText, spaced, spacedOffsets } from "./assemble.ts";
import { widthOf } from "./encodings.ts";
import { type PlainValues, plainValuesOf } from "./leaf-rows.ts";

function bitsOf(flags: Uint8Array): Uint8Array {
  const bits = allNull(flags.length);
  for (let i = 0; i < flags.length; i++) if (flags[i] !== 0) setValid(bits, i);
  return bytesIn(bits);
}

function leafBuffers(rows: Assembled, values: PlainValues): Parameters<typeof makeArrowData>[0] {
  const element = rows.node.leaf as Element;
  if (values.form === "strings") {
    if (arrow.DataType.isUtf8(rows.node.type)) checkIsText(values);
    const valueOffsets = spacedOffsets(values.offsets, rows).slice();
    return { type: new arrow.Binary(), valueOffsets, data: values.data.slice() };
  }
  const bytes = spaced(values.bytes, widthOf(element) as number, rows);
  const type = element.physical === PHYSICAL.int96 ? new arrow.FixedSizeBinary(INT96_BYTES) : physicalType(element);
  return { type, data: (element.physical === PHYSICAL.boolean ? bitsOf(bytes) : bytes).slice() };
}

/** In ordinary arrays, since the handles of opaque values outlive any region. */
function physicalData(rows: Assembled): arrow.Data {
  const { node, length, validity, offsets, values } = rows;
  const shared = {
    length,
    nullCount: countNulls(validity, length),
    nullBitmap: validity ? bytesIn(validity).slice() : undefined,
  };
  if (values) return makeArrowData({ ...shared, ...leafBuffers(rows, plainValuesOf(values)) });
  const children = rows.children.map(physicalData);
  if (!offsets) return makeArrowData({ ...shared, type: node.type, children });
  const type = new arrow.List(node.children[0].field);
  return makeArrowData({ ...shared, type, valueOffsets: offsets.slice(), child: children[0] });
}

export function readThroughArrow(rows: Assembled, type: DataType): ColumnVector {
  const data = physicalData(rows);
  return inRegion(undefined, () => fromArrow(logicalData(data, rows.node, type), type));
}
