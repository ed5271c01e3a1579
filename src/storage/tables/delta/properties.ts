/** Setting a table's properties, and raising its protocol where one of them needs that. */

import { RowlessError } from "../../../common/errors.ts";
import { printable } from "../../../common/source.ts";
import type { Protocol } from "./actions.ts";
import { headOf, putCommit } from "./commit.ts";
import type { DeltaLog } from "./log.ts";
import { whyUnwritable } from "./protocol.ts";
import { type Configured, checkFitsFeed, propertyAgainstVectors, propertyOf } from "./settings.ts";
import { afterCommit } from "./transaction.ts";

/** The features that each of the numbered writer versions added, from version 2 on. */
const IMPLIED = [
  ["appendOnly", "invariants"],
  ["checkConstraints"],
  ["changeDataFeed", "generatedColumns"],
  ["columnMapping"],
  ["identityColumns"],
];

const FEATURES: ReadonlyMap<string, { readonly name: string; readonly bindsReaders: boolean }> = new Map([
  ["delta.enableDeletionVectors", { name: "deletionVectors", bindsReaders: true }],
  ["delta.appendOnly", { name: "appendOnly", bindsReaders: false }],
  ["delta.enableChangeDataFeed", { name: "changeDataFeed", bindsReaders: false }],
]);

/** A protocol that lists its features must list all that its old number implied. */
export function withFeature(protocol: Protocol, name: string, bindsReaders: boolean): Protocol {
  const { minReaderVersion, minWriterVersion } = protocol;
  const writers =
    minWriterVersion >= 7 ? (protocol.writerFeatures ?? []) : IMPLIED.slice(0, minWriterVersion - 1).flat();
  if (writers.includes(name)) return protocol;
  const raised = { ...protocol, minWriterVersion: 7, writerFeatures: [...writers, name] };
  if (!bindsReaders) return raised;
  const readers =
    minReaderVersion >= 3 ? (protocol.readerFeatures ?? []) : writers.filter((feature) => feature === "columnMapping");
  return { ...raised, minReaderVersion: 3, readerFeatures: [...readers, name] };
}

/** A table's protocol and metadata once it has these properties. */
export function withProperties(
  { protocol, metadata }: Configured,
  properties: ReadonlyMap<string, string>,
): Configured {
  const obstacle = properties.get("delta.enableDeletionVectors") === "true" && propertyAgainstVectors(metadata);
  if (obstacle) {
    const message = `a table with ${obstacle} cannot have deletion vectors, since its other readers would see deleted rows`;
    throw new RowlessError("unsupported", message);
  }
  let raised = protocol;
  for (const [key, { name, bindsReaders }] of FEATURES)
    if (properties.get(key) === "true") raised = withFeature(raised, name, bindsReaders);
  if (properties.get("delta.enableChangeDataFeed") === "true") checkFitsFeed(metadata);
  const replaced = new Set(Array.from(properties.keys(), (key) => key.toLowerCase()));
  const others = Object.entries(metadata.configuration ?? {}).filter(([key]) => !replaced.has(key.toLowerCase()));
  return { protocol: raised, metadata: { ...metadata, configuration: Object.fromEntries([...others, ...properties]) } };
}

export async function commitProperties(log: DeltaLog, properties: ReadonlyMap<string, string>): Promise<void> {
  for (;;) {
    const head = headOf(await log.existing());
    const { version, metadata, protocol } = head;
    const unwritable = whyUnwritable(protocol);
    if (unwritable) throw new RowlessError("unsupported", printable(`cannot change ${log.table}: ${unwritable}`));
    const { protocol: raised, metadata: metaData } = withProperties(head, properties);
    if (raised === protocol && [...properties].every(([key, value]) => propertyOf(metadata, key) === value)) return;
    const parameters = { properties: JSON.stringify(Object.fromEntries(properties)) };
    const actions = [...(raised === protocol ? [] : [{ protocol: raised }]), { metaData }];
    if (await putCommit(log.table, head, { operation: "SET TBLPROPERTIES", parameters, actions }))
      return afterCommit(log, version + 1);
  }
}
