/** From a leaf's stored values of fixed width to those of a vector. */
import { TIME_UNITS } from "../../../../columnar/arrow/scalars.ts";
import { type ArrowType, ID } from "../../../../columnar/arrow/types.ts";
import { strideOf } from "../../../../columnar/vector.ts";
import { integersKernels } from "../../../../columnar/wasm/generated/integers.ts";
import { parquetValuesKernels } from "../../../../columnar/wasm/generated/parquet-values.ts";
import { allocate } from "../../../../common/memory/scratch.ts";
import type { DataType, TimestampType } from "../../../../expr/types.ts";
import type { Element } from "../elements.ts";
import { PHYSICAL } from "../footer.ts";
import type { SchemaNode } from "../schema.ts";
import { widthOf } from "./encodings.ts";
import type { FixedValues } from "./leaf-rows.ts";

/** Gives undefined if some value needs more care than it takes, as one that does not fit. */
export type Conversion = (values: FixedValues) => Uint8Array | undefined;

const unchanged: Conversion = ({ bytes }) => bytes;

/** `kernel` gives 0 if it fails. */
const byKernel =
  (outWidth: number, kernel: (values: number, count: number, out: number) => unknown): Conversion =>
  ({ bytes, count }) => {
    const out = allocate(Uint8Array, outWidth * count);
    return kernel(bytes.byteOffset, count, out.byteOffset) === 0 ? undefined : out;
  };

const widened = (width: number, outWidth: number): Conversion =>
  width === outWidth
    ? unchanged
    : byKernel(outWidth, (values, count, out) => parquetValuesKernels().widen(values, width, count, out, outWidth));

const zeroExtended = byKernel(8, (values, count, out) => parquetValuesKernels().widenUnsigned(values, count, out));

const narrowed = (outWidth: number): Conversion =>
  byKernel(outWidth, (values, count, out) => integersKernels().narrow(values, count, out, outWidth));

function integers({ bitWidth, isSigned }: ArrowType, { kind }: DataType): Conversion | undefined {
  if (bitWidth === 64) return kind === (isSigned ? "bigint" : "ubigint") ? unchanged : undefined;
  const signedBits = isSigned ? bitWidth : bitWidth + 1;
  if (kind === "bigint") return signedBits <= 32 ? widened(4, 8) : zeroExtended;
  if (kind === "int" && signedBits <= 32) return unchanged;
  if (kind === "smallint" && signedBits <= 16) return narrowed(2);
  return kind === "tinyint" && signedBits <= 8 ? narrowed(1) : undefined;
}

function decimals(element: Element, outWidth: number): Conversion | undefined {
  const width = widthOf(element) ?? 0;
  if (width < 1 || width > 16) return undefined;
  if (element.physical !== PHYSICAL.fixed) return widened(width, outWidth);
  return byKernel(outWidth, (values, count, out) =>
    parquetValuesKernels().fromBigEndian(values, width, count, out, outWidth),
  );
}

function timestamps(
  { leaf, calendar }: SchemaNode,
  stored: ArrowType,
  { unit }: TimestampType,
): Conversion | undefined {
  if (leaf?.physical === PHYSICAL.int96) {
    const firstDay = calendar?.firstSafeDay ?? -(2 ** 31);
    return byKernel(8, (values, count, out) =>
      parquetValuesKernels().fromInt96(values, count, Number(unit === "us"), firstDay, out),
    );
  }
  const steps = TIME_UNITS[unit] - stored.unit;
  if (calendar || steps < 0) return undefined;
  if (steps === 0) return unchanged;
  return byKernel(8, (values, count, out) => parquetValuesKernels().multiply(values, count, 1000 ** steps, out));
}

/** How a leaf's stored values become those of a type. Undefined if there is no direct way. */
export function conversionOf(node: SchemaNode, type: DataType): Conversion | undefined {
  const element = node.leaf as Element;
  const stored = node.type;
  const { kind } = type;
  switch (stored.typeId) {
    case ID.Bool:
      return kind === "boolean" ? unchanged : undefined;
    case ID.Int:
      return integers(stored, type);
    case ID.Float:
      return (kind === "float" || kind === "double") && element.physical === PHYSICAL[kind] ? unchanged : undefined;
    case ID.Date:
      return kind === "date" && element.physical === PHYSICAL.int32 && !node.calendar ? unchanged : undefined;
    case ID.Timestamp:
      return kind === "timestamp" ? timestamps(node, stored, type) : undefined;
    case ID.Decimal:
      return kind === "decimal" && type.scale === stored.scale ? decimals(element, 8 * strideOf(type)) : undefined;
    default:
      return undefined;
  }
}
