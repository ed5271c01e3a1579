/** What a file's columns mean, as Arrow fields. It follows LogicalTypes.md of parquet-format, old forms included. */
// Arrow's types load in a small part of the time that the whole package takes.
import { DateUnit, IntervalUnit, TimeUnit } from "apache-arrow/enum";
import { Field } from "apache-arrow/schema";
import * as arrow from "apache-arrow/type";
import { withoutByteOrderMark } from "../file-format.ts";
import { hintOf, inLayoutOf, isText } from "./arrow-hints.ts";
import { type Calendar, calendarsOf, isFromSpark } from "./calendar.ts";
import { decodeElements, type Element } from "./elements.ts";
import { type Footer, PHYSICAL, REPETITION } from "./footer.ts";

/** A nullable field adds a definition level. A list or a map adds one more, and a repetition level. */
export interface SchemaNode {
  /** The field as a table shows it, in the layout that the writer had in memory. */
  readonly field: Field;
  /** The field's type in the layout that is read: no dictionary, no view, and offsets of 32 bits. */
  readonly type: arrow.DataType;
  /** One for each child of the field's type. */
  readonly children: readonly SchemaNode[];
  /** How a leaf is stored. */
  readonly leaf?: Element;
  /** Set on a leaf whose dates or timestamps may not be in the proleptic Gregorian calendar. */
  readonly calendar?: Calendar;
}

/** The field that the writer had in memory, if the footer records it. */
type Hint = Field | undefined;

const childHint = (hint: Hint, position: number): Hint => hintOf(hint)?.children?.[position];

const { DataType: Arrow } = arrow;
const MAX_DECIMAL128_DIGITS = 38;
const MAX_DECIMAL256_DIGITS = 76;

export function physicalType({ physical, bytes = 0 }: Element): arrow.DataType {
  switch (physical) {
    case PHYSICAL.boolean:
      return new arrow.Bool();
    case PHYSICAL.int32:
      return new arrow.Int32();
    case PHYSICAL.int64:
      return new arrow.Int64();
    case PHYSICAL.int96:
      return new arrow.Timestamp(TimeUnit.NANOSECOND);
    case PHYSICAL.float:
      return new arrow.Float32();
    case PHYSICAL.double:
      return new arrow.Float64();
    case PHYSICAL.bytes:
      return new arrow.Binary();
    case PHYSICAL.fixed:
      return new arrow.FixedSizeBinary(bytes);
    default:
      throw new RangeError("a column has no physical type");
  }
}

const integerOf = (bits: number): number => (bits === 64 ? PHYSICAL.int64 : PHYSICAL.int32);

/** Undefined if the annotation is not one for the physical type. The specification has a reader ignore it then. */
function annotatedType({ physical, bytes, annotation }: Element): arrow.DataType | undefined {
  const storedAs = (expected: number, type: arrow.DataType, size = bytes): arrow.DataType | undefined =>
    physical === expected && bytes === size ? type : undefined;
  switch (annotation?.kind) {
    case "null":
      return new arrow.Null();
    case "string":
      return storedAs(PHYSICAL.bytes, new arrow.Utf8());
    case "date":
      return storedAs(PHYSICAL.int32, new arrow.DateDay());
    case "float16":
      return storedAs(PHYSICAL.fixed, new arrow.Float16(), 2);
    case "interval":
      return storedAs(PHYSICAL.fixed, new arrow.Interval(IntervalUnit.MONTH_DAY_NANO), 12);
    case "integer": {
      const { bits, signed } = annotation;
      if (![8, 16, 32, 64].includes(bits)) return undefined;
      return storedAs(integerOf(bits), new arrow.Int(signed, bits as arrow.Int["bitWidth"]));
    }
    case "time": {
      const bits = annotation.unit === TimeUnit.MILLISECOND ? 32 : 64;
      return storedAs(integerOf(bits), new arrow.Time(annotation.unit, bits));
    }
    case "timestamp":
      return storedAs(PHYSICAL.int64, new arrow.Timestamp(annotation.unit, annotation.utc ? "UTC" : null));
    case "decimal": {
      const { precision, scale } = annotation;
      const carriers: unknown[] = [PHYSICAL.int32, PHYSICAL.int64, PHYSICAL.bytes, PHYSICAL.fixed];
      if (!carriers.includes(physical) || precision > MAX_DECIMAL256_DIGITS) return undefined;
      if (!(precision > 0 && scale >= 0 && scale <= precision)) throw new RangeError("a decimal has no precision");
      return new arrow.Decimal(scale, precision, precision > MAX_DECIMAL128_DIGITS ? 256 : 128);
    }
    default:
      return undefined;
  }
}

/** Whether the hint gives the stored values a meaning that Parquet has no annotation for. */
function refines(hint: arrow.DataType, type: arrow.DataType, { physical }: Element): boolean {
  if (Arrow.isTimestamp(type))
    return Arrow.isTimestamp(hint) && (hint.unit === type.unit || physical === PHYSICAL.int96);
  if (Arrow.isDate(type)) return Arrow.isDate(hint);
  if (Arrow.isInterval(type)) return Arrow.isInterval(hint);
  if (Arrow.isBinary(type)) return isText(hint);
  if (!Arrow.isInt(type) || !type.isSigned) return false;
  if (Arrow.isTime(hint)) return hint.bitWidth === type.bitWidth;
  const isDate64 = Arrow.isDate(hint) && hint.unit === DateUnit.MILLISECOND;
  return type.bitWidth === 64 && (Arrow.isTimestamp(hint) || Arrow.isDuration(hint) || isDate64);
}

function leafType(element: Element, hint: arrow.DataType | undefined, footer: Footer): arrow.DataType {
  // Spark's are instants in microseconds, and often in the year 9999.
  if (element.physical === PHYSICAL.int96 && isFromSpark(footer))
    return new arrow.Timestamp(TimeUnit.MICROSECOND, "UTC");
  const type = annotatedType(element) ?? physicalType(element);
  if (!hint || !refines(hint, type, element)) return type;
  return Arrow.isBinary(type) ? new arrow.Utf8() : hint;
}

function nodeOf(element: Element, hint: Hint, type: arrow.DataType, children: readonly SchemaNode[]): SchemaNode {
  const shown = hint ? inLayoutOf(hint.type, type) : type;
  return { field: new Field(element.name, shown, element.repetition === REPETITION.optional), type, children };
}

function listOf(element: Element, item: SchemaNode, hint: Hint): SchemaNode {
  const list = hintOf(hint);
  const type = Arrow.isFixedSizeList(list)
    ? new arrow.FixedSizeList(list.listSize, item.field)
    : new arrow.List(item.field);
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

/** One node for each of the footer's columns. */
export function schemaOf(footer: Footer, arrowFields: readonly Field[]): SchemaNode[] {
  const calendarOf = calendarsOf(footer);

  function struct(element: Element, hint: Hint): SchemaNode {
    const children = element.children.map((child, i) => field(child, childHint(hint, i)));
    return nodeOf(element, hint, new arrow.Struct(children.map((child) => child.field)), children);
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
      return nodeOf(element, hint, new arrow.Map_(entries.field), [entries]);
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
