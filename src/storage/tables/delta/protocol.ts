/** Which of Delta's features rowless honours. A table that needs any other is refused by that feature's name. */

import { RowlessError } from "../../../common/errors.ts";
import { clip, printable } from "../../../common/source.ts";
import type { Metadata, Protocol } from "./actions.ts";
import { propertyOf } from "./settings.ts";

const NEWEST_READER = 3;
const NEWEST_WRITER = 7;

/** Generated columns, identity columns and variants are refused only where a statement uses them. */
const READER_FEATURES = [
  ...["deletionVectors", "timestampNtz", "vacuumProtocolCheck", "columnMapping"],
  ...["v2Checkpoint", "typeWidening", "typeWidening-preview"],
  ...["variantType", "variantType-preview", "variantShredding", "variantShredding-preview"],
];
const WRITER_FEATURES = READER_FEATURES.concat(
  ["appendOnly", "invariants", "checkConstraints", "changeDataFeed"],
  ["generatedColumns", "identityColumns"],
  ["inCommitTimestamp", "domainMetadata", "rowTracking", "clustering"],
);

function unknownFeatures(listed: readonly string[] | null | undefined, known: readonly string[]): string | undefined {
  const unknown = listed?.filter((name) => !known.includes(name)) ?? [];
  if (unknown.length === 0) return undefined;
  return `the Delta feature${unknown.length > 1 ? "s" : ""} ${clip(unknown.join(", "), 200)}`;
}

/**
 * delta-rs stores the mode under a protocol that lacks the feature, and then maps nothing. So the mode counts only if
 * the protocol has the feature, or a column has a physical name.
 */
export function columnMappingOf({ minReaderVersion, readerFeatures }: Protocol, metadata: Metadata): string {
  const hasPhysicalNames = metadata.schemaString?.includes('"delta.columnMapping.physicalName"') ?? false;
  const counts = hasPhysicalNames || minReaderVersion === 2 || (readerFeatures ?? []).includes("columnMapping");
  return (counts && propertyOf(metadata, "delta.columnMapping.mode")?.toLowerCase()) || "none";
}

function neededToRead(protocol: Protocol, metadata: Metadata): string | undefined {
  const { minReaderVersion, readerFeatures } = protocol;
  if (minReaderVersion > NEWEST_READER) return `Delta reader protocol version ${minReaderVersion}`;
  if (metadata.format.provider !== "parquet") return `the file format ${clip(metadata.format.provider)}`;
  const mode = columnMappingOf(protocol, metadata);
  if (!["none", "name", "id"].includes(mode)) return `the column mapping mode ${clip(mode)}`;
  return unknownFeatures(readerFeatures, READER_FEATURES);
}

export function checkReadable(table: string, protocol: Protocol, metadata: Metadata): void {
  const needed = neededToRead(protocol, metadata);
  if (needed) throw new RowlessError("unsupported", printable(`${table} needs ${needed}, which is not supported`));
}

/** Why the protocol keeps rowless from writing, if it does. */
export function whyUnwritable({ minWriterVersion, writerFeatures }: Protocol): string | undefined {
  const needed =
    minWriterVersion > NEWEST_WRITER
      ? `Delta writer protocol version ${minWriterVersion}`
      : unknownFeatures(writerFeatures, WRITER_FEATURES);
  return needed && `it needs ${needed}, which is not supported`;
}

/** The oldest protocol under which every writer honours what a new table has. */
export function protocolFor(has: { readonly checks: boolean; readonly timestampNtz: boolean }): Protocol {
  if (!has.timestampNtz) return { minReaderVersion: 1, minWriterVersion: has.checks ? 3 : 2 };
  return {
    minReaderVersion: NEWEST_READER,
    minWriterVersion: NEWEST_WRITER,
    readerFeatures: ["timestampNtz"],
    writerFeatures: ["timestampNtz", "invariants", ...(has.checks ? ["checkConstraints"] : [])],
  };
}
