/** Version 0 of a new table. */

import { randomUUID } from "node:crypto";
import { dirname } from "node:path";
import { RowlessError } from "../../common/errors.ts";
import { clip, printable } from "../../common/source.ts";
import { printStoredCheck } from "../../plan/print/stored-check.ts";
import type { TableDefinition } from "../../plan/tables.ts";
import { containsType } from "../../plan/types.ts";
import { isHidden } from "../folder.ts";
import { exists, storeOf } from "../stores/index.ts";
import type { Metadata, Protocol } from "./actions.ts";
import { putCommit } from "./commit.ts";
import { CONSTRAINT_PREFIX, type Description, describe } from "./describe.ts";
import { logFolder } from "./paths.ts";
import { withProperties } from "./properties.ts";
import { protocolFor } from "./protocol.ts";
import { deltaFieldOf } from "./types.ts";

export interface NewTable {
  readonly protocol: Protocol;
  readonly metadata: Metadata;
  readonly description: Description;
}

/** The table that a definition would make. It throws if Delta cannot hold that. */
export async function newTableOf(definition: TableDefinition, table: string): Promise<NewTable> {
  const { fields, partitionedBy, constraints } = definition;
  if (fields.length === 0) throw new RowlessError("unsupported", "a Delta table needs at least one column");
  const checks = constraints.filter((constraint) => constraint.kind === "Check");
  const protocol = protocolFor({
    checks: checks.length > 0,
    timestampNtz: fields.some(({ type }) => containsType(type, (part) => part.kind === "timestamp" && !part.zoned)),
  });
  const metadata = {
    id: randomUUID(),
    format: { provider: "parquet", options: {} },
    schemaString: JSON.stringify({ type: "struct", fields: fields.map(deltaFieldOf) }),
    partitionColumns: partitionedBy,
    configuration: Object.fromEntries(
      checks.map((check) => [CONSTRAINT_PREFIX + check.name.toLowerCase(), printStoredCheck(check)]),
    ),
    createdTime: Date.now(),
  };
  const description = await describe(table, protocol, metadata);
  if (!description.unwritable) return { protocol, metadata, description };
  throw new RowlessError("unsupported", printable(`cannot create ${clip(definition.name)}: ${description.unwritable}`));
}

/** If another writer makes the table first, theirs stands. */
export async function createTable(
  table: string,
  plain: NewTable,
  properties: ReadonlyMap<string, string>,
): Promise<void> {
  const { protocol, metadata } = withProperties(plain, properties);
  const store = storeOf(table);
  const entries = await store.list(table);
  if (entries.some(({ name }) => !isHidden(name)) && !(await exists(logFolder(table)))) {
    const hint = "give an empty or a new folder, or attach its files with USING parquet";
    throw new RowlessError("bad-table", `${printable(table)} holds files, and is not a Delta table`, { hint });
  }
  await store.makeFolder(logFolder(table));
  const nothing = { version: -1, protocol, metadata, latestTime: 0, rowTracking: undefined };
  const parameters = { partitionBy: JSON.stringify(metadata.partitionColumns) };
  await putCommit(table, nothing, {
    operation: "CREATE TABLE",
    parameters,
    actions: [{ protocol }, { metaData: metadata }],
  });
  for (const folder of [logFolder(table), table, dirname(table)]) await store.sync(folder);
}
