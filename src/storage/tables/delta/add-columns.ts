/** Adding columns to a table's schema. No data file changes, since a file that lacks a column reads as NULL in it. */

import { randomUUID } from "node:crypto";
import { parse, stringify } from "lossless-json";
import { RowlessError } from "../../../common/errors.ts";
import { printable } from "../../../common/source.ts";
import { containsType, type Field } from "../../../expr/types.ts";
import { headOf, putCommit } from "./commit.ts";
import { conflict } from "./conflicts.ts";
import { type Description, describe } from "./describe.ts";
import type { DeltaLog } from "./log.ts";
import { withFeature } from "./properties.ts";
import { type Configured, checkFitsFeed, isOn, propertyOf } from "./settings.ts";
import { afterCommit } from "./transaction.ts";
import { type DeltaField, type DeltaType, deltaFieldOf, fieldIdOf, nestedDeltaTypes } from "./types.ts";

const MAX_COLUMN_ID = "delta.columnMapping.maxColumnId";

/** The fields, and all that are nested in them, each with a new id and a new physical name. */
function mappedFields(fields: readonly DeltaField[], nextId: () => number): DeltaField[] {
  const mapped = (type: DeltaType): DeltaType => {
    if (typeof type === "string") return type;
    if (type.type === "struct") return { ...type, fields: mappedFields(type.fields, nextId) };
    if (type.type === "array") return { ...type, elementType: mapped(type.elementType) };
    return { ...type, keyType: mapped(type.keyType), valueType: mapped(type.valueType) };
  };
  return fields.map((field) => {
    const mapping = { "delta.columnMapping.id": nextId(), "delta.columnMapping.physicalName": `col-${randomUUID()}` };
    return { ...field, type: mapped(field.type), metadata: { ...field.metadata, ...mapping } };
  });
}

function withFields(
  table: string,
  { protocol, metadata }: Configured,
  { deltaFields, columnMapping }: Description,
  fields: readonly Field[],
): Configured {
  let added = fields.map(deltaFieldOf);
  let { configuration } = metadata;
  if (columnMapping !== "none") {
    let lastId = Number(propertyOf(metadata, MAX_COLUMN_ID)) || 0;
    for (const part of nestedDeltaTypes({ type: "struct", fields: deltaFields }))
      if (typeof part !== "string" && part.type === "struct")
        for (const field of part.fields) lastId = Math.max(lastId, fieldIdOf(field, table));
    added = mappedFields(added, () => ++lastId);
    configuration = { ...configuration, [MAX_COLUMN_ID]: String(lastId) };
  }
  // The old fields keep their text: a number in their metadata, such as an identity's, may not fit in a double.
  const schema = parse(metadata.schemaString ?? "") as { readonly fields: readonly unknown[] };
  const schemaString = stringify({ ...schema, fields: [...schema.fields, ...added] });
  const hasNtz = fields.some(({ type }) => containsType(type, (part) => part.kind === "timestamp" && !part.zoned));
  return {
    protocol: hasNtz ? withFeature(protocol, "timestampNtz", true) : protocol,
    metadata: { ...metadata, schemaString, configuration },
  };
}

/** Commits the fields to a table whose schema is still at `revision`, and returns the new revision. */
export async function commitColumns(
  log: DeltaLog,
  revision: string | undefined,
  fields: readonly Field[],
): Promise<string | undefined> {
  const { table } = log;
  for (;;) {
    const head = headOf(await log.existing());
    const before = await describe(table, head.protocol, head.metadata);
    if (before.revision !== revision) throw conflict(table, "changed the columns or constraints of");
    const { protocol, metadata } = withFields(table, head, before, fields);
    if (isOn(metadata, "delta.enableChangeDataFeed")) checkFitsFeed(metadata);
    const after = await describe(table, protocol, metadata);
    if (after.unwritable)
      throw new RowlessError("unsupported", printable(`cannot change ${table}: ${after.unwritable}`));
    const actions = [...(protocol === head.protocol ? [] : [{ protocol }]), { metaData: metadata }];
    if (!(await putCommit(table, head, { operation: "ADD COLUMNS", actions }))) continue;
    await afterCommit(log, head.version + 1);
    return after.revision;
  }
}
