/** What a file's columns mean, as Arrow fields. It follows LogicalTypes.md of parquet-format, old forms included. */
import {
  DATE_UNIT,
  INTERVAL_UNIT,
  integerType,
  mapOfEntries,
  type PlainField,
  PRECISION,
  plainType,
  TIME_UNIT,
} from "../../../columnar/arrow/plain-types.ts";
import { type ArrowField, type ArrowType, ID } from "../../../columnar/arrow/types.ts";
import { withoutByteOrderMark } from "../file-format.ts";
import { arrowFieldsOf, hintOf, inLayoutOf, isText } from "./arrow-hints.ts";
import { type Calendar, calendarsOf, isFromSpark } from "./calendar.ts";
import { decodeElements, type Element } from "./elements.ts";
import { type Footer, PHYSICAL, REPETITION } from "./footer.ts";

/** A nullable field adds a definition level. A list or a map adds one more, and a repetition level. */
export interface SchemaNode {
  /** The field as a table shows it, in the layout that the writer had in memory. */
  readonly field: PlainField;
  /** The field's type in the layout that is read: no dictionary, no view, and offsets of 32 bits. */
  readonly type: ArrowType;
  /** One for each child of the field's type. */
  readonly children: readonly SchemaNode[];
  /** How a leaf is stored. */
  readonly leaf?: Element;
  /** Set on a leaf whose dates or timestamps may not be in the proleptic Gregorian calendar. */
  readonly calendar?: Calendar;
}

/** The field that the writer had in memory, if the footer records it. */
type Hint = ArrowField | undefined;

const childHint = (hint: Hint, position: number): Hint => hintOf(hint)?.children?.[position];

const MAX_DECIMAL128_DIGITS = 38;
const MAX_DECIMAL256_DIGITS = 76;

export function physicalType({ physical, bytes = 0 }: Element): ArrowType {
  switch (physical) {
    case PHYSICAL.boolean:
      return plainType(ID.Bool);
    case PHYSICAL.int32:
      return integerType(32);
    case PHYSICAL.int64:
      return integerType(64);
    case PHYSICAL.int96:
      return plainType(ID.Timestamp, { unit: TIME_UNIT.nanosecond });
    case PHYSICAL.float:
      return plainType(ID.Float, { precision: PRECISION.single });
    case PHYSICAL.double:
      return plainType(ID.Float, { precision: PRECISION.double });
    case PHYSICAL.bytes:
      return plainType(ID.Binary);
    case PHYSICAL.fixed:
      return plainType(ID.FixedSizeBinary, { byteWidth: bytes });
    default:
      throw new RangeError("a column has no physical type");
  }
}

const integerOf = (bits: number): number => (bits === 64 ? PHYSICAL.int64 : PHYSICAL.int32);

/** A leaf's type by its annotation. Undefined if that does not suit the physical type, and so must be ignored. */
function annotatedType({ physical, bytes, annotation }: Element): ArrowType | undefined {
  const storedAs = (expected: number, type: ArrowType, size = bytes): ArrowType | undefined =>
    physical === expected && bytes === size ? type : undefined;
  switch (annotation?.kind) {
    case "null":
      return plainType(ID.Null);
    case "string":
      return storedAs(PHYSICAL.bytes, plainType(ID.Utf8));
    case "date":
      return storedAs(PHYSICAL.int32, plainType(ID.Date, { unit: DATE_UNIT.day }));
    case "float16":
      return storedAs(PHYSICAL.fixed, plainType(ID.Float, { precision: PRECISION.half }), 2);
    case "interval":
      return storedAs(PHYSICAL.fixed, plainType(ID.Interval, { unit: INTERVAL_UNIT.monthDayNano }), 12);
    case "integer": {
      const { bits, signed } = annotation;
      if (![8, 16, 32, 64].includes(bits)) return undefined;
      return storedAs(integerOf(bits), integerType(bits, signed));
    }
    case "time": {
      const bits = annotation.unit === TIME_UNIT.millisecond ? 32 : 64;
      return storedAs(integerOf(bits), plainType(ID.Time, { unit: annotation.unit, bitWidth: bits }));
    }
    case "timestamp":
      return storedAs(
        PHYSICAL.int64,
        plainType(ID.Timestamp, { unit: annotation.unit, timezone: annotation.utc ? "UTC" : null }),
      );
    case "decimal": {
      const { precision, scale } = annotation;
      const carriers: unknown[] = [PHYSICAL.int32, PHYSICAL.int64, PHYSICAL.bytes, PHYSICAL.fixed];
      if (!carriers.includes(physical) || precision > MAX_DECIMAL256_DIGITS) return undefined;
      if (!(precision > 0 && scale >= 0 && scale <= precision)) throw new RangeError("a decimal has no precision");
      return plainType(ID.Decimal, { scale, precision, bitWidth: precision > MAX_DECIMAL128_DIGITS ? 256 : 128 });
    }
    default:
      return undefined;
  }
}

/** Whether the hint gives the stored values a meaning that Parquet has no annotation for. */
function refines(hint: ArrowType, type: ArrowType, { physical }: Element): boolean {
  if (type.typeId === ID.Timestamp)
    return hint.typeId === ID.Timestamp && (hint.unit === type.unit || physical === PHYSICAL.int96);
  if (type.typeId === ID.Date) return hint.typeId === ID.Date;
  if (type.typeId === ID.Interval) return hint.typeId === ID.Interval;
  if (type.typeId === ID.Binary) return isText(hint);
  if (type.typeId !== ID.Int || !type.isSigned) return false;
  if (hint.typeId === ID.Time) return hint.bitWidth === type.bitWidth;
  const isDate64 = hint.typeId === ID.Date && hint.unit === DATE_UNIT.millisecond;
  return type.bitWidth === 64 && (hint.typeId === ID.Timestamp || hint.typeId === ID.Duration || isDate64);
}

function leafType(element: Element, hint: ArrowType | undefined, footer: Footer): ArrowType {
  // Spark's are instants in microseconds, and often in the year 9999.
  if (element.physical === PHYSICAL.int96 && isFromSpark(footer))
    return plainType(ID.Timestamp, { unit: TIME_UNIT.microsecond, timezone: "UTC" });
  const type = annotatedType(element) ?? physicalType(element);
  if (!hint || !refines(hint, type, element)) return type;
  return type.typeId === ID.Binary ? plainType(ID.Utf8) : hint;
}

function nodeOf(element: Element, hint: Hint, type: ArrowType, children: readonly SchemaNode[]): SchemaNode {
  const shown = hint ? inLayoutOf(hint.type as ArrowType, type) : type;
  return {
    field: { name: element.name, type: shown, nullable: element.repetition === REPETITION.optional },
    type,
    children,
  };
}

function listOf(element: Element, item: SchemaNode, hint: Hint): SchemaNode {
  const list = hintOf(hint);
  const children = [item.field];
  const type =
    list?.typeId === ID.FixedSizeList
      ? plainType(ID.FixedSizeList, { children, listSize: list.listSize })
      : plainType(ID.List, { children });
  return nodeOf(element, hint, type, [item]);
}

/** In the old two-level lists, the repeated field is itself the item. In the standard form it only wraps the item. */
function wrapsItem(list: Element, { name, children, annotation }: Element): boolean {
  if (children.length !== 1) return false;
  if (children[0].repetition === REPETITION.repeated && (annotation?.kind === "list" || annotation?.kind === "map"))
    return false;
  return name !== "array" && name !== `${list.name}_tuple`;
}

/** A column keeps the byte-order mark of the CSV file that it was made of. */
const withoutByteOrderMarks = (columns: readonly Element[]): Element[] =>
  columns.map((column) => ({ ...column, name: withoutByteOrderMark(column.name) }));

function decodeSchema(footer: Footer, arrowFields: readonly ArrowField[]): SchemaNode[] {
  const calendarOf = calendarsOf(footer);

  function struct(element: Element, hint: Hint): SchemaNode {
    const children = element.children.map((child, i) => field(child, childHint(hint, i)));
    return nodeOf(element, hint, plainType(ID.Struct, { children: children.map((child) => child.field) }), children);
  }

  /** One value of the element, whether or not the element repeats. */
  function value(element: Element, hint: Hint): SchemaNode {
    if (element.physical !== undefined) {
      const type = leafType(element, hintOf(hint), footer);
      return { ...nodeOf(element, hint, type, []), leaf: element, calendar: calendarOf(element) };
    }
    const kind = element.annotation?.kind;
    const [repeated] = element.children;
    const isCollection = element.children.length === 1 && repeated.repetition === REPETITION.repeated;
    if (!isCollection || (kind !== "list" && kind !== "map")) return struct(element, hint);
    const itemHint = childHint(hint, 0);
    if (kind === "map" && repeated.children.length === 2) {
      const children = repeated.children.map((child, i) => ({ ...child, name: i === 0 ? "key" : "value" }));
      const entries = struct({ ...repeated, children }, itemHint);
      return nodeOf(element, hint, mapOfEntries(entries.field), [entries]);
    }
    // A map with no values is the list of its keys.
    const item = wrapsItem(element, repeated) ? field(repeated.children[0], itemHint) : value(repeated, itemHint);
    return listOf(element, item, hint);
  }

  function field(element: Element, hint: Hint): SchemaNode {
    if (element.repetition !== REPETITION.repeated) return value(element, hint);
    return listOf(element, value(element, childHint(hint, 0)), hint);
  }

  const columns = withoutByteOrderMarks(footer.columns.map(decodeElements));
  return columns.map((column, i) => field(column, arrowFields[i]));
}

interface KnownSchema {
  readonly metadata: Footer["metadata"];
  readonly key: string;
  readonly nodes: SchemaNode[];
}

const lastSchemas = new WeakMap<Footer["columns"], KnownSchema>();

/** One node for each of the footer's columns. Files whose columns mean the same get the very same nodes. */
export function schemaOf(footer: Footer): SchemaNode[] {
  const { columns, metadata } = footer;
  const last = lastSchemas.get(columns);
  if (last?.metadata === metadata) return last.nodes;
  // The bytes of the Arrow schema will not do as a key, since pandas puts there the range of each file's index.
  const hints = arrowFieldsOf(footer);
  const key = JSON.stringify([hints, [...metadata].filter(([name]) => name.startsWith("org.apache.spark."))]);
  const nodes = last?.key === key ? last.nodes : decodeSchema(footer, hints);
  lastSchemas.set(columns, { metadata, key, nodes });
  return nodes;
}
