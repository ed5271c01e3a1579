/** Converts arrays of plain objects to tables, and results to plain objects. */

import { decodeOpaque } from "../columnar/arrow/decode-opaque.ts";
import { arrowSchemaOf, toArrowTable } from "../columnar/arrow/to.ts";
import type { ArrowTable } from "../columnar/arrow/types.ts";
import { batchOf, rowsOf } from "../columnar/values.ts";
import { BATCH_ROWS, type Batch } from "../columnar/vector.ts";
import { describe, RowlessError } from "../common/errors.ts";
import { printable } from "../common/source.ts";
import type { DataType, Value } from "../expr/types.ts";
import { heapSizeOfValue } from "../functions/heap.ts";
import { type JsConverter, toJsObject, toJsValue } from "../runtime/js-values.ts";
import { checkHeapHeld } from "../runtime/memory.ts";
import { isRecord } from "../storage/formats/text/nesting.ts";
import { converterOf, Shape } from "../storage/formats/text/shapes.ts";
import { jsonWriter } from "./json.ts";
import type { Result } from "./session.ts";

/** The columns are the keys of all the objects, in the order in which they first come. */
export function tableOfObjects(name: string, objects: readonly unknown[]): ArrowTable {
  const refuse = (message: string): never => {
    throw new RowlessError("bad-table", printable(`table ${name}: ${message}`));
  };
  const shape = new Shape();
  for (const [i, object] of objects.entries()) {
    if (!isRecord(object)) refuse(`item ${i} is ${describe(object)}, and not a plain object`);
    shape.add(object);
  }
  const type = shape.type((path, kinds) =>
    refuse(`${path || "the array"} holds ${kinds.join(" and ")}, which no one type fits`),
  );
  if (type.kind !== "struct") return refuse("it has no object with a key, so it has no columns");
  const rowOf = converterOf(type) as (object: unknown) => Value[];
  const batches: Batch[] = [];
  for (let start = 0; start < objects.length; start += BATCH_ROWS)
    batches.push(batchOf(objects.slice(start, start + BATCH_ROWS).map(rowOf), type.fields));
  return toArrowTable(batches, arrowSchemaOf(type.fields));
}

/** The types whose form in a result differs from the form that a user's function gets, so that a result is valid JSON. */
function jsonOverride(type: DataType): JsConverter | undefined {
  switch (type.kind) {
    case "bigint":
    case "ubigint":
      return (value) => (Number.isSafeInteger(Number(value)) ? Number(value) : String(value));
    case "vector": {
      const item = toJsValue({ kind: type.element }, jsonOverride);
      return (items) => Array.from(items as readonly Value[], item);
    }
    case "opaque":
      return (handle) => {
        const decoded = decodeOpaque(handle, type);
        return toJsValue(decoded.type, jsonOverride)(decoded.value);
      };
    case "float":
    case "double":
    case "binary":
    case "date":
    case "timestamp": {
      const write = jsonWriter(type);
      return (value) => JSON.parse(write(value));
    }
    default:
      return undefined;
  }
}

/** Each value has the form that `--format jsonl` gives it, but for the numbers that would lose digits in JavaScript. */
export async function resultToObjects({ columns, batches }: Result): Promise<Record<string, unknown>[]> {
  const objectOf = toJsObject(columns, jsonOverride);
  const objects: Record<string, unknown>[] = [];
  let bytes = 0;
  for await (const batch of batches) {
    const rows = rowsOf(batch);
    bytes += heapSizeOfValue(rows);
    checkHeapHeld("the result", bytes);
    for (const row of rows) objects.push(objectOf(row) as Record<string, unknown>);
  }
  return objects;
}
