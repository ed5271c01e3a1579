/** Stored plan text may name a map by its Arrow type, as in `OPAQUE('Map<{key:Utf8, value:Int32}>')`. */

import * as types from "../src/expr/types.ts";

const PLAIN: readonly (readonly [RegExp, types.DataType])[] = [
  [/^Null$/, types.NULL_TYPE],
  [/^Bool$/, types.BOOLEAN],
  [/^Int8$/, types.TINYINT],
  [/^(?:Int16|Uint8)$/, types.SMALLINT],
  [/^(?:Int32|Uint16)$/, types.INT],
  [/^(?:Int64|Uint32)$/, types.BIGINT],
  [/^Uint64$/, types.UBIGINT],
  [/^Float32$/, types.FLOAT],
  [/^Float64$/, types.DOUBLE],
  [/^(?:Large)?Utf8(?:View)?$/, types.STRING],
  [/^(?:Large)?Binary(?:View)?$/, types.BINARY],
  [/^Date\d+</, types.DATE],
];

const MAX_DEPTH = 100;

/** Splits at the commas that are outside all angle brackets. */
function partsOfList(text: string): string[] {
  const parts = [""];
  let depth = 0;
  for (const character of text) {
    depth += character === "<" ? 1 : character === ">" ? -1 : 0;
    if (character === "," && depth === 0) parts.push("");
    else parts[parts.length - 1] += character;
  }
  return parts.map((part) => part.replace(/^ /, ""));
}

/** The SQL type of the Arrow type that prints as `name`. */
function typeNamed(name: string, depth: number): types.DataType {
  const plain = PLAIN.find(([pattern]) => pattern.test(name));
  if (plain) return plain[1];
  const [precision, scale] = /^Decimal\[(\d+)e\+?(\d+)\]$/.exec(name)?.slice(1).map(Number) ?? [];
  if (precision <= 38 && scale <= precision) return types.decimalType(precision, scale);
  const [, head, size, inner] = (depth < MAX_DEPTH && /^(\w+)(?:\[(\d+)\])?<(.*)>$/s.exec(name)) || [];
  if (head === "Timestamp")
    return { kind: "timestamp", zoned: inner.includes(","), unit: inner.startsWith("NANO") ? "ns" : "us" };
  if (head === "List" || head === "LargeList") return { kind: "array", element: typeNamed(inner, depth + 1) };
  if (head === "Dictionary") return typeNamed(partsOfList(inner).at(-1) as string, depth + 1);
  if (head === "FixedSizeList" && Number(size) > 0 && /^Float(?:32|64)$/.test(inner))
    return { kind: "vector", dimension: Number(size), element: inner === "Float32" ? "float" : "double" };
  if ((head === "Struct" || head === "Map") && inner !== "{}") {
    const fields = partsOfList(inner.slice(1, -1)).map((part) => {
      const colon = part.split("<", 1)[0].lastIndexOf(":");
      return { name: part.slice(0, colon), type: typeNamed(part.slice(colon + 1), depth + 1), notNull: false };
    });
    if (head === "Struct") return { kind: "struct", fields };
    if (fields.length === 2) return types.mapType(fields[0].type, fields[1].type);
  }
  return { kind: "opaque", name };
}

export const opaqueTypeNamed = (name: string): types.DataType =>
  name.startsWith("Map<") ? typeNamed(name, 0) : { kind: "opaque", name };
