/** What a table's protocol and metadata say: its columns, its constraints, and whether rowless can honour them. */

import { RowlessError } from "../../../common/errors.ts";
import { clip, printable } from "../../../common/source.ts";
import { type DataType, type Field, mapType, nameKey, type StringType } from "../../../expr/types.ts";
import type { StoredCheck, StoredSchema } from "../../../plan/tables.ts";
import { damaged, isObject, type Metadata, type Protocol } from "./actions.ts";
import { logFolder } from "./paths.ts";
import { checkReadable, columnMappingOf, whyUnwritable } from "./protocol.ts";
import {
  type DeltaField,
  type DeltaType,
  DIMENSION,
  forbidsNulls,
  isDeltaType,
  nestedDeltaTypes,
  physicalNameOf,
  primitiveOf,
  RAW_TYPE,
  VARIANT,
} from "./types.ts";

export const CONSTRAINT_PREFIX = "delta.constraints.";

export interface Description extends StoredSchema {
  readonly revision: string;
  /** The Delta field behind each of `fields`. */
  readonly deltaFields: readonly DeltaField[];
  /** `none`, `name` or `id`. Under the last two, statistics and partition values know columns by physical names. */
  readonly columnMapping: string;
  /** For each of `fields`, its name in new files, statistics and partition values. */
  readonly physicalNames: readonly string[];
}

function parsed(json: unknown, revive?: (key: string, value: unknown) => unknown): unknown {
  try {
    return JSON.parse(json as string, revive);
  } catch {
    return undefined;
  }
}

const NO_FIELDS = "struct<>";

/** Names the valid Delta types that rowless lacks, so that the error can say which one a table uses. */
function nameUnsupportedTypes(_: string, value: unknown): unknown {
  if (!isObject(value)) return value;
  if (value.type === "udt" && "sqlType" in value) return `user-defined ${value.class ?? value.pyClass}`;
  return value.type === "struct" && Array.isArray(value.fields) && value.fields.length === 0 ? NO_FIELDS : value;
}

/** Where a string stands in a type as Spark prints it. A field's name is followed by a colon, and so is never one. */
const STRING_IN_RAW_TYPE = /(?<=^|[:<,] ?)(?:string|(var)?char\((\d+)\))(?=[,>]|$)/gi;

const stringsIn = (type: DeltaType): number => nestedDeltaTypes(type).filter((part) => part === "string").length;

class SchemaReader {
  readonly invariants: StoredCheck[] = [];
  unwritable: string | undefined;
  readonly #table: string;

  constructor(table: string) {
    this.#table = table;
  }

  /** `lengths` has the type with a limit, if any, of each string that is yet to come in the column. */
  field(field: DeltaField, parent = "", lengths: (StringType | undefined)[] = []): Field {
    const path = parent + field.name;
    const metadata = field.metadata ?? {};
    const keys = Object.keys(metadata);
    if (keys.includes("delta.generationExpression")) this.#refuse(path, "is a generated column (generatedColumns)");
    if (keys.some((key) => key.startsWith("delta.identity.")))
      this.#refuse(path, "is an identity column (identityColumns)");
    if (keys.includes("delta.invariants")) this.#addInvariant(path, metadata["delta.invariants"]);
    if (field.type !== VARIANT && nestedDeltaTypes(field.type).includes(VARIANT))
      this.#refuse(path, "has a variant inside");
    const inherited = lengths.splice(0, stringsIn(field.type));
    const own = keys.includes(RAW_TYPE) ? this.#lengthsIn(String(metadata[RAW_TYPE]), field.type, path) : inherited;
    return { name: field.name, type: this.#type(field.type, path, own, metadata[DIMENSION]), notNull: !field.nullable };
  }

  #refuse(path: string, why: string): void {
    this.unwritable ??= `its column ${clip(path)} ${why}, which is not supported`;
  }

  #addInvariant(path: string, json: unknown): void {
    const sql: unknown = Object(Object(parsed(json)).expression).expression;
    if (typeof sql === "string") this.invariants.push({ name: `invariant of ${path}`, sql });
    else this.#refuse(path, "has an invariant of an unknown form");
  }

  #lengthsIn(raw: string, type: DeltaType, path: string): (StringType | undefined)[] {
    const lengths = Array.from(raw.matchAll(STRING_IN_RAW_TYPE), ([, varying, n]): StringType | undefined =>
      n === undefined ? n : { kind: "string", maxLength: Number(n), ...(!varying && { isPadded: true }) },
    );
    if (lengths.length === stringsIn(type) && lengths.every((each) => each?.maxLength !== 0)) return lengths;
    this.#refuse(path, `has the type ${clip(raw)}`);
    return [];
  }

  #type(type: DeltaType, path: string, lengths: (StringType | undefined)[], dimension?: unknown): DataType {
    if (typeof type === "string") {
      const limited = type === "string" ? lengths.shift() : undefined;
      if (type === "void") this.#refuse(path, "has the type void");
      const primitive = limited ?? primitiveOf(type);
      if (primitive) return primitive;
      const message = `column ${clip(path)} of ${this.#table} has the Delta type ${clip(type)}, which is not supported`;
      throw new RowlessError("unsupported", printable(message));
    }
    if (type.type === "struct")
      return { kind: "struct", fields: type.fields.map((field) => this.field(field, `${path}.`, lengths)) };
    if (type.type === "map") {
      if (forbidsNulls(type)) this.#refuse(path, "is a map with a NOT NULL inside");
      return mapType(this.#type(type.keyType, path, lengths), this.#type(type.valueType, path, lengths));
    }
    const element = this.#type(type.elementType, path, lengths, dimension);
    const isVector = Number.isInteger(dimension) && (dimension as number) > 0 && (dimension as number) < 2 ** 24;
    return isVector && (element.kind === "float" || element.kind === "double")
      ? { kind: "vector", dimension: dimension as number, element: element.kind }
      : { kind: "array", element };
  }
}

function checkConstraintsOf({ configuration }: Metadata): StoredCheck[] {
  return Object.entries(configuration ?? {})
    .filter(([key]) => key.toLowerCase().startsWith(CONSTRAINT_PREFIX))
    .map(([key, sql]) => ({ name: key.slice(CONSTRAINT_PREFIX.length), sql: sql ?? "" }));
}

function partitionColumnsOf({ partitionColumns }: Metadata, fields: readonly DeltaField[], table: string): string[] {
  return (partitionColumns ?? []).map((name) => {
    const field = fields.find((each) => nameKey(each.name) === nameKey(name));
    if (typeof field?.type === "string") return field.name;
    throw damaged(logFolder(table), `partitions by ${clip(name)}, which is not a plain column`);
  });
}

export async function describe(table: string, protocol: Protocol, metadata: Metadata): Promise<Description> {
  checkReadable(table, protocol, metadata);
  const schema = metadata.schemaString ? parsed(metadata.schemaString, nameUnsupportedTypes) : NO_FIELDS;
  if (schema === NO_FIELDS) throw new RowlessError("unsupported", `${printable(table)} has no columns yet`);
  if (!isDeltaType(schema) || typeof schema === "string" || schema.type !== "struct")
    throw damaged(logFolder(table), "has a malformed schemaString");
  const reader = new SchemaReader(table);
  const fields = schema.fields.map((field) => reader.field(field));
  const partitionedBy = partitionColumnsOf(metadata, schema.fields, table);
  const checks = checkConstraintsOf(metadata).concat(reader.invariants);
  const binary = fields.find(({ name, type }) => type.kind === "binary" && partitionedBy.includes(name));
  const columnMapping = columnMappingOf(protocol, metadata);
  const differsFromFiles = columnMapping !== "none" || metadata.schemaString?.includes('"delta.typeChanges"');
  const unwritable =
    whyUnwritable(protocol) ??
    reader.unwritable ??
    (binary && `it is partitioned by the BINARY column ${clip(binary.name)}, on whose values engines disagree`) ??
    (partitionedBy.length === fields.length ? "every column is a partition column" : undefined);
  // A checkpoint may list the properties in another order.
  const sorted = checks.map(({ name, sql }) => `${name} ${sql}`).sort();
  // A list's SQL type does not say whether it may hold a null.
  const strictLists = nestedDeltaTypes(schema).flatMap((part, i) =>
    typeof part !== "string" && part.type === "array" && part.containsNull === false ? i : [],
  );
  // A column that is dropped and added again keeps its name and type, and is another column.
  const physical = nestedDeltaTypes(schema).flatMap((part) =>
    columnMapping !== "none" && typeof part !== "string" && part.type === "struct"
      ? part.fields.map((field) => physicalNameOf(field, table))
      : [],
  );
  const revision = JSON.stringify([fields, partitionedBy, sorted, unwritable, strictLists, physical]);
  return {
    format: "delta",
    fields,
    partitionedBy,
    checks,
    unwritable,
    revision,
    deltaFields: schema.fields,
    columnMapping,
    physicalNames: schema.fields.map((field) => (columnMapping === "none" ? field.name : physicalNameOf(field, table))),
    differsFromFiles,
  };
}
