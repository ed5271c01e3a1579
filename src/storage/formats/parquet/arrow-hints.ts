/**
 * The Arrow schema that Arrow's writers keep in a footer. It tells what Parquet's types cannot, such as a list's fixed
 * size. The file is whole without it, so one that cannot be read gives no hints, and never an error.
 */
import type { Field } from "apache-arrow";
import { DataType as Arrow, Dictionary, LargeList } from "apache-arrow/type";
import type { Footer } from "./footer.ts";

/** A dictionary is only a way to hold values in memory, so its hint is the type of its values. */
export function hintOf(field: Field | undefined): Arrow | undefined {
  return field && Arrow.isDictionary(field.type) ? field.type.dictionary : field?.type;
}

export const isText = (type: Arrow): boolean => Arrow.isUtf8(type) || Arrow.isLargeUtf8(type) || Arrow.isUtf8View(type);

/** The type in the writer's layout, which is part of an opaque type's name, as in `Map<{key:LargeUtf8, …}>`. */
export function inLayoutOf(hint: Arrow, type: Arrow): Arrow {
  if (Arrow.isDictionary(hint)) return new Dictionary(inLayoutOf(hint.dictionary, type), hint.indices);
  if (Arrow.isList(type) && Arrow.isLargeList(hint)) return new LargeList(type.valueField);
  if (Arrow.isBinary(type) && (Arrow.isLargeBinary(hint) || Arrow.isBinaryView(hint))) return hint;
  return Arrow.isUtf8(type) && isText(hint) ? hint : type;
}

/** One for each of the footer's columns, or none. */
export async function arrowFieldsOf({ columns, metadata }: Footer): Promise<readonly Field[]> {
  const encoded = metadata.get("ARROW:schema");
  if (!encoded) return [];
  const { Messages } = await import("../../../columnar/arrow/ipc/messages.ts");
  const schema = await new Messages(new Blob([Buffer.from(encoded, "base64")])).schema().catch(() => undefined);
  return schema?.fields.length === columns.length ? schema.fields : [];
}
