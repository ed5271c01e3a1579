/** What a chunk's statistics prove. A wrong bound is a wrong answer, so whatever is doubtful is unknown. */

import { isUtf8 } from "node:buffer";
import { TIME_UNITS } from "../../../columnar/arrow/scalars.ts";
import { type ArrowType, ID, typeOf } from "../../../columnar/arrow/types.ts";
import { type DataType, isFloating, isInteger, sameType, type Value } from "../../../expr/types.ts";
import type { Bounds } from "../../table.ts";
import { type Calendar, ticksPerDay } from "./calendar.ts";
import { type Chunk, type Footer, PHYSICAL, type Statistics, WRITER_NAME } from "./footer.ts";

type Writer = Pick<Footer, "createdBy" | "ordered">;

interface Decoder {
  /** Whether the deprecated statistics, found by signed comparison, are right for the type. */
  readonly signed: boolean;
  decode(bytes: Buffer): Value | undefined;
}

const WIDTHS: Record<number, number> = { [PHYSICAL.int32]: 4, [PHYSICAL.int64]: 8 };

function integers(physical: number, signed: boolean, convert: (value: bigint) => Value): Decoder | undefined {
  const width = WIDTHS[physical];
  if (width === undefined) return undefined;
  const decode = (bytes: Buffer): Value | undefined => {
    if (bytes.length !== width) return undefined;
    const value = width === 4 ? BigInt(bytes.readInt32LE()) : bytes.readBigInt64LE();
    return convert(signed ? value : BigInt.asUintN(8 * width, value));
  };
  return { signed, decode };
}

const unsigned = (decode: Decoder["decode"]): Decoder => ({ signed: false, decode });

const bigEndian = (bytes: Buffer): bigint | undefined =>
  bytes.length === 0 ? undefined : BigInt.asIntN(8 * bytes.length, BigInt(`0x${bytes.toString("hex")}`));

function decoderOf(stored: ArrowType, type: DataType, { physical }: Pick<Chunk, "physical">): Decoder | undefined {
  if (stored.typeId === ID.Int && isInteger(type))
    return integers(physical, stored.isSigned, type.kind === "bigint" || type.kind === "ubigint" ? BigInt : Number);
  switch (type.kind) {
    case "boolean":
      return physical === PHYSICAL.boolean ? { signed: true, decode: (bytes) => bytes.readUInt8() !== 0 } : undefined;
    case "date":
      return stored.typeId === ID.Date && physical === PHYSICAL.int32 ? integers(physical, true, Number) : undefined;
    case "timestamp": {
      // Arrow numbers its units from seconds, each a thousandth of the last.
      const steps = stored.typeId === ID.Timestamp ? TIME_UNITS[type.unit] - stored.unit : -1;
      return steps < 0 ? undefined : integers(physical, true, (value) => value * 1000n ** BigInt(steps));
    }
    case "decimal":
      if (stored.typeId !== ID.Decimal || stored.scale !== type.scale) return undefined;
      return physical === PHYSICAL.fixed ? unsigned(bigEndian) : integers(physical, true, BigInt);
    case "float":
    case "double":
      if (physical === PHYSICAL.float) return unsigned((bytes) => bytes.readFloatLE());
      return physical === PHYSICAL.double && type.kind === "double" ? unsigned((it) => it.readDoubleLE()) : undefined;
    case "string":
      return physical === PHYSICAL.bytes ? unsigned((it) => (isUtf8(it) ? it.toString() : undefined)) : undefined;
    default:
      return undefined;
  }
}

function rangeOf(
  footer: Writer,
  chunk: Pick<Chunk, "physical">,
  found: Statistics,
  stored: ArrowType,
  type: DataType,
): Pick<Bounds, "min" | "max" | "isExact" | "hasNoNaN"> {
  const decoder = decoderOf(stored, type, chunk);
  // DuckDB compared strings rightly before it declared so. It emptied the bounds of a chunk that has a very long one.
  const isDuckDbText = type.kind === "string" && footer.createdBy.startsWith("DuckDB") && Boolean(found.max?.length);
  if (!decoder || !(decoder.signed || footer.ordered || isDuckDbText)) return {};
  const decode = (bytes: Uint8Array | undefined, deprecated: Uint8Array | undefined): Value | undefined => {
    const trusted = bytes ?? (decoder.signed ? deprecated : undefined);
    return trusted && decoder.decode(Buffer.from(trusted));
  };
  const min = decode(found.min, found.signedMin);
  // A prefix of the least value is still a bound. One of the greatest is only if it was rounded up.
  const roundsUp = footer.createdBy === WRITER_NAME || footer.createdBy.startsWith("parquet-rs ");
  const max = found.maxIsCut && !roundsUp ? undefined : decode(found.max, found.signedMax);
  // A writer that let NaN into one bound may have compared against it for the other.
  if (Number.isNaN(min) || Number.isNaN(max)) return {};
  if (typeof min !== "string" && (min as number) > (max as number)) return {};
  // Old writers shorten strings without saying so. Those that wrote only the deprecated pair could lose values beside a NaN.
  const mayOmit = isFloating(type) ? found.min === undefined : type.kind === "string" && !found.isSaidExact;
  const isWhole = !mayOmit && !found.minIsCut && !found.maxIsCut;
  return { min, max, isExact: isWhole && sameType(typeOf(stored), type), hasNoNaN: found.nans === 0n };
}

/** The bounds of some `rows` of a flat column. `stored` is its type in the file, and it is read as `type`. */
export function boundsOf(
  footer: Writer,
  chunk: Pick<Chunk, "physical">,
  statistics: Statistics,
  rows: number,
  stored: ArrowType,
  type: DataType,
): Bounds | undefined {
  if (stored.typeId === ID.Null) return undefined;
  const { nulls, distinct } = statistics;
  const mayHaveValues = nulls !== BigInt(rows);
  return {
    nulls: nulls === undefined ? nulls : Number(nulls),
    mayHaveNulls: nulls !== 0n,
    mayHaveValues,
    ...(mayHaveValues && rangeOf(footer, chunk, statistics, stored, type)),
    ...(distinct ? { distinct: Number(distinct) } : {}),
  };
}

/** Whether a value of `type` is stored as that very integer. */
function isStoredAsIs(stored: ArrowType, type: DataType): boolean {
  if (stored.typeId === ID.Decimal) return type.kind === "decimal" && stored.scale === type.scale;
  if (stored.typeId === ID.Timestamp) return type.kind === "timestamp" && stored.unit === TIME_UNITS[type.unit];
  return stored.typeId === ID.Int && isInteger(type);
}

/** Gives the bytes of a value that a Bloom filter hashes. Floats have none, since equal ones may differ in their bits. */
export function plainEncoderOf(
  stored: ArrowType,
  type: DataType,
  { physical }: Chunk,
): ((value: Value) => Uint8Array) | undefined {
  if (physical === PHYSICAL.bytes && type.kind === "string") return (value) => Buffer.from(value as string);
  const width = WIDTHS[physical];
  const isDay = type.kind === "date" && physical === PHYSICAL.int32;
  if (width === undefined || !(isDay || isStoredAsIs(stored, type))) return undefined;
  return (value) => new Uint8Array(BigInt64Array.of(BigInt(value as number | bigint)).buffer, 0, width);
}

/** Statistics are in the calendar of the stored values, so a range holds only if no value in it is rebased. */
export function withoutLegacyRange(bounds: Bounds, { firstSafeDay }: Calendar, type: DataType): Bounds {
  const { min, max: _, ...counts } = bounds;
  const perDay = type.kind === "timestamp" ? ticksPerDay(TIME_UNITS[type.unit]) : 1n;
  return min !== undefined && (min as number | bigint) >= BigInt(firstSafeDay) * perDay ? bounds : counts;
}
