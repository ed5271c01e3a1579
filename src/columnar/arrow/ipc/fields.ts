/** A stored schema as Arrow types, including the layouts that Arrow for JavaScript lacks: list views and run ends. */
import * as arrow from "apache-arrow";
import { Endianness } from "apache-arrow/fb/endianness";
import type { Field as FieldTable } from "apache-arrow/fb/field";
import { FixedSizeList as FixedSizeListTable } from "apache-arrow/fb/fixed-size-list";
import { Map as MapTable } from "apache-arrow/fb/map";
import type { Schema as SchemaTable } from "apache-arrow/fb/schema";
import { Type } from "apache-arrow/fb/type";
import { Union as UnionTable } from "apache-arrow/fb/union";
import { RowlessError } from "../../../common/errors.ts";

/** A list in which each row has its own offset and size, so that rows may overlap or lie in any order. */
export class ListView extends arrow.List {
  readonly isLarge: boolean;

  constructor(item: arrow.Field, isLarge: boolean) {
    super(item);
    this.isLarge = isLarge;
  }
}

/** One value for each run of equal rows. It is read as a dictionary whose entries are those values. */
export class RunEndEncoded extends arrow.Dictionary {
  /** The ends of the runs, and their values. */
  readonly storedChildren: readonly arrow.Field[];

  constructor(children: readonly arrow.Field[]) {
    super(children[1].type, new arrow.Int32());
    this.storedChildren = children;
  }
}

type DictionaryTypes = Map<number, arrow.DataType>;

function unionType(table: UnionTable, children: arrow.Field[]): arrow.DataType {
  const Union = Number(table.mode()) === arrow.UnionMode.Dense ? arrow.DenseUnion : arrow.SparseUnion;
  return new Union(table.typeIdsArray() ?? children.map((_, position) => position), children);
}

/** Nested types are built here, since Arrow's own decoder throws if any type beneath one is unknown to it. */
function valueType(field: FieldTable, children: arrow.Field[]): arrow.DataType {
  switch (field.typeType()) {
    case Type.List:
      return new arrow.List(children[0]);
    case Type.LargeList:
      return new arrow.LargeList(children[0]);
    case Type.ListView:
    case Type.LargeListView:
      return new ListView(children[0], field.typeType() === Type.LargeListView);
    case Type.FixedSizeList:
      return new arrow.FixedSizeList(field.type(new FixedSizeListTable()).listSize(), children[0]);
    case Type.Struct_:
      return new arrow.Struct(children);
    case Type.Map:
      return new arrow.Map_(children[0], field.type(new MapTable()).keysSorted());
    case Type.Union:
      return unionType(field.type(new UnionTable()), children);
    case Type.RunEndEncoded:
      return new RunEndEncoded(children);
    default:
      return arrow.Field.decode(field).type;
  }
}

function decodeField(field: FieldTable, dictionaries: DictionaryTypes): arrow.Field {
  const children: arrow.Field[] = [];
  for (let i = 0; i < field.childrenLength(); i++)
    children.push(decodeField(field.children(i) as FieldTable, dictionaries));
  let type = valueType(field, children);
  if (type.children?.includes(undefined as never)) throw new RangeError("a list has no item type");
  const encoding = field.dictionary();
  if (encoding) {
    const id = Number(encoding.id());
    const values = dictionaries.get(id) ?? type;
    dictionaries.set(id, values);
    const index = encoding.indexType();
    const indices = new arrow.Int(index?.isSigned() ?? true, (index?.bitWidth() ?? 32) as arrow.Int["bitWidth"]);
    type = new arrow.Dictionary(values, indices as arrow.Int32, id, encoding.isOrdered());
  }
  return new arrow.Field(field.name() ?? "", type, field.nullable());
}

export function decodeSchema(schema: SchemaTable): arrow.Schema {
  if (schema.endianness() === Endianness.Big) {
    throw new RowlessError("unsupported", "the data is in big-endian byte order, and only little-endian is read", {
      hint: "read it with pyarrow, which converts it, and write it again",
    });
  }
  const dictionaries: DictionaryTypes = new Map();
  const fields: arrow.Field[] = [];
  for (let i = 0; i < schema.fieldsLength(); i++)
    fields.push(decodeField(schema.fields(i) as FieldTable, dictionaries));
  const metadata = new Map<string, string>();
  for (let i = 0; i < schema.customMetadataLength(); i++) {
    const entry = schema.customMetadata(i);
    metadata.set(entry?.key() ?? "", entry?.value() ?? "");
  }
  return new arrow.Schema(fields, metadata, dictionaries);
}
