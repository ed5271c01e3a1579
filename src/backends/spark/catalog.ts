/** The tables that only Spark can see: those of its catalog, and those at a URI. */

import { ipc } from "../../columnar/arrow/ipc/read.ts";
import { fieldsOf } from "../../columnar/arrow/types.ts";
import { RowlessError } from "../../common/errors.ts";
import { REMOTE_FORMAT } from "../../plan/formats.ts";
import type { StoredSchema } from "../../plan/tables.ts";
import { isUri } from "../../plan/tables.ts";
import type { Fragment, Snapshot } from "../../storage/table.ts";
import { inNaturalOrder } from "../../storage/tables/files/folder.ts";
import type { SparkClient } from "./connect/client.ts";
import { expressions, type Relation } from "./connect/protocol.ts";
import { FILE_POSITION_COLUMNS } from "./files.ts";
import { readArrowStreams } from "./results.ts";
import { quoted } from "./sql/text.ts";

const listInputFiles = async (client: SparkClient, root: Relation, signal?: AbortSignal): Promise<readonly string[]> =>
  (await client.analyze({ inputFiles: { plan: { root } } }, signal)).inputFiles?.files ?? [];

/** Returns `otherwise` if the work fails with this Spark error class. Other errors are rethrown. */
function catchErrorClass<T>(errorClass: string, work: Promise<T>, otherwise: T): Promise<T> {
  return work.catch((error) => {
    if (error instanceof RowlessError && error.message.startsWith(`Spark: [${errorClass}`)) return otherwise;
    throw error;
  });
}

export async function relationAt(client: SparkClient, location: string, signal?: AbortSignal): Promise<Relation> {
  if (!isUri(location))
    return { read: { namedTable: { unparsedIdentifier: location.split(".").map(quoted).join(".") } } };
  // Read as plain Parquet, a Delta table would give back the rows that its log has removed.
  const log = { read: { dataSource: { format: "text", paths: [`${location}/_delta_log/*.json`] } } };
  const isDelta = (await catchErrorClass("PATH_NOT_FOUND", listInputFiles(client, log, signal), [])).length > 0;
  return { read: { dataSource: { format: isDelta ? "delta" : "parquet", paths: [location] } } };
}

export async function remoteSchema(client: SparkClient, relation: Relation): Promise<StoredSchema> {
  let fields: StoredSchema["fields"] = [];
  for await (const { stream } of readArrowStreams(client.execute({ root: { limit: { input: relation } } })))
    fields = fieldsOf(await ipc.readFields(stream));
  return { format: REMOTE_FORMAT, fields, partitionedBy: [], checks: [] };
}

const unreadable = (): Promise<never> =>
  Promise.reject(new RowlessError("unsupported", "only Spark can read this file"));

/** Returns undefined for a table that is not made of Parquet files, whose rows have no addresses. */
export async function remoteSnapshot(
  client: SparkClient,
  input: Relation,
  signal?: AbortSignal,
): Promise<Snapshot | undefined> {
  const located = { project: { input, expressions: expressions(FILE_POSITION_COLUMNS) } };
  const files = await catchErrorClass<readonly string[] | undefined>(
    "UNRESOLVED_COLUMN",
    listInputFiles(client, located, signal),
    undefined,
  );
  // Files are sorted by folder and then by name, as in a local table, so that fragment ids agree.
  const names =
    files && inNaturalOrder(files.map((uri) => uri.replaceAll("/", "\0"))).map((key) => key.replaceAll("\0", "/"));
  const fragments = names?.map(
    (name, id): Fragment => ({
      id,
      identity: { name, version: "" },
      bounds: () => undefined,
      deleted: async () => null,
      rowGroups: unreadable,
    }),
  );
  return fragments && { fragments };
}
