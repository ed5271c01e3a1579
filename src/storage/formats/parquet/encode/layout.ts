/** How Arrow's fields are laid out in a Parquet schema. What Parquet's types cannot say, the Arrow schema in the footer does. */
import * as arrow from "apache-arrow";
import { PHYSICAL, REPETITION } from "../footer.ts";
import type { Struct } from "../thrift.ts";
import { type Leaf, type PathStep, unwritable } from "./leaf.ts";

const { DataType: Arrow, TimeUnit } = arrow;

export interface Layout {
  /** The schema's elements, depth first, with the root. */
  readonly elements: readonly Struct[];
  readonly leaves: readonly Leaf[];
}

interface Scalar extends Pick<Leaf, "physical" | "order"> {
  /** The fields of the schema element that say what the values mean. */
  readonly annotation?: Struct;
}

const CONVERTED = {
  utf8: 0,
  map: 1,
  list: 3,
  decimal: 5,
  date: 6,
  time: 7,
  timestamp: 9,
  uint: 11,
  int: 15,
  interval: 21,
};

const integer = (bits: number, annotation: Struct = {}): Scalar => ({
  physical: bits === 64 ? PHYSICAL.int64 : PHYSICAL.int32,
  order: "signed",
  annotation,
});

const fixed = (bytes: number, order: Leaf["order"], annotation?: Struct): Scalar => ({
  physical: PHYSICAL.fixed,
  order,
  annotation: { field_2: bytes, ...annotation },
});

function wholeNumber({ bitWidth, isSigned }: arrow.Int): Scalar {
  if (isSigned && bitWidth >= 32) return integer(bitWidth);
  const annotation = {
    field_6: (isSigned ? CONVERTED.int : CONVERTED.uint) + Math.log2(bitWidth / 8),
    field_10: { field_10: { field_1: Int8Array.of(bitWidth), field_2: isSigned } },
  };
  return { ...integer(bitWidth, annotation), order: isSigned ? "signed" : "unsigned" };
}

function decimal({ precision, scale }: arrow.Decimal): Scalar | undefined {
  if (scale < 0 || scale > precision) return undefined;
  const logical = { field_5: { field_1: scale, field_2: precision } };
  const annotation = { field_6: CONVERTED.decimal, field_7: scale, field_8: precision, field_10: logical };
  if (precision <= 18) return integer(precision <= 9 ? 32 : 64, annotation);
  return fixed(precision <= 38 ? 16 : 32, "signed", annotation);
}

/** Parquet has no unit of seconds. Its older annotations have no nanoseconds, and are always in UTC. */
function clock(kind: "time" | "timestamp", unit: arrow.TimeUnit, isUtc: boolean): Struct {
  if (unit === TimeUnit.SECOND) return {};
  const parameters = { field_1: isUtc, field_2: { [`field_${unit}`]: {} } };
  return {
    field_6: isUtc && unit !== TimeUnit.NANOSECOND ? CONVERTED[kind] + unit - TimeUnit.MILLISECOND : undefined,
    field_10: kind === "time" ? { field_7: parameters } : { field_8: parameters },
  };
}

function scalarOf(type: arrow.DataType): Scalar | undefined {
  if (Arrow.isNull(type)) return integer(32, { field_10: { field_11: {} } });
  if (Arrow.isBool(type)) return { physical: PHYSICAL.boolean, order: "unsigned" };
  if (Arrow.isInt(type)) return wholeNumber(type);
  if (Arrow.isDecimal(type)) return decimal(type);
  if (Arrow.isFloat(type)) {
    if (type.precision === arrow.Precision.HALF) return fixed(2, "none", { field_10: { field_15: {} } });
    return { physical: type.precision === arrow.Precision.SINGLE ? PHYSICAL.float : PHYSICAL.double, order: "float" };
  }
  if (Arrow.isUtf8(type) || Arrow.isLargeUtf8(type) || Arrow.isUtf8View(type))
    return {
      physical: PHYSICAL.bytes,
      order: "text",
      annotation: { field_6: CONVERTED.utf8, field_10: { field_1: {} } },
    };
  if (Arrow.isBinary(type) || Arrow.isLargeBinary(type) || Arrow.isBinaryView(type))
    return { physical: PHYSICAL.bytes, order: "unsigned" };
  if (Arrow.isFixedSizeBinary(type)) return type.byteWidth > 0 ? fixed(type.byteWidth, "unsigned") : undefined;
  if (Arrow.isDate(type))
    return type.unit === arrow.DateUnit.DAY
      ? integer(32, { field_6: CONVERTED.date, field_10: { field_6: {} } })
      : integer(64);
  if (Arrow.isTimestamp(type)) return integer(64, clock("timestamp", type.unit, Boolean(type.timezone)));
  if (Arrow.isTime(type)) return integer(type.bitWidth, clock("time", type.unit, false));
  if (Arrow.isDuration(type)) return integer(64);
  const isInterval = Arrow.isInterval(type) && type.unit !== arrow.IntervalUnit.MONTH_DAY_NANO;
  return isInterval ? fixed(12, "none", { field_6: CONVERTED.interval }) : undefined;
}

const isList = (type: arrow.DataType): boolean =>
  Arrow.isList(type) || Arrow.isLargeList(type) || Arrow.isFixedSizeList(type);

const group = (name: string, children: number): Struct => ({ field_4: Buffer.from(name), field_5: children });

export function layoutOf({ fields }: arrow.Schema): Layout {
  const elements = [group("schema", fields.length)];
  const leaves: Leaf[] = [];

  function add(field: arrow.Field, parents: readonly string[], above: readonly PathStep[], isOptional: boolean): void {
    const type: arrow.DataType = Arrow.isDictionary(field.type) ? field.type.dictionary : field.type;
    const path = [...parents, field.name];
    const steps: PathStep[] = [...above, isOptional ? "optional" : "required"];
    const id = field.metadata.get("PARQUET:field_id");
    const put = (own: Struct): void => {
      const repetition = isOptional ? REPETITION.optional : REPETITION.required;
      elements.push({
        field_3: repetition,
        field_4: Buffer.from(field.name),
        field_9: id ? Number(id) : undefined,
        ...own,
      });
    };
    const [child] = type.children ?? [];
    if (Arrow.isStruct(type) && child) {
      put({ field_5: type.children.length });
      for (const [i, part] of type.children.entries()) add(part, path, [...steps, i], part.nullable);
    } else if (Arrow.isMap(type)) {
      put({ field_5: 1, field_6: CONVERTED.map, field_10: { field_2: {} } });
      elements.push({ field_3: REPETITION.repeated, ...group(child.name, 2) });
      const [key, value] = child.type.children;
      add(key, [...path, child.name], [...steps, "repeated", 0], false);
      add(value, [...path, child.name], [...steps, "repeated", 1], value.nullable);
    } else if (isList(type)) {
      put({ field_5: 1, field_6: CONVERTED.list, field_10: { field_3: {} } });
      elements.push({ field_3: REPETITION.repeated, ...group("list", 1) });
      add(child, [...path, "list"], [...steps, "repeated"], child.nullable);
    } else {
      const scalar = scalarOf(type);
      if (!scalar) throw unwritable(`${path.join(".")} has the type ${type}`);
      put({ field_1: scalar.physical, ...scalar.annotation });
      leaves.push({ path, steps, physical: scalar.physical, order: scalar.order });
    }
  }

  for (const [i, field] of fields.entries()) add(field, [], [i], field.nullable);
  return { elements, leaves };
}
