/** A Lance dataset as a read-only table, with Lance's own fragment ids, offsets and deletions. */

import { stat } from "node:fs/promises";
import { join } from "node:path";
import { canReadAs, fromArrow } from "../../../columnar/arrow/from.ts";
import { fieldsOf } from "../../../columnar/arrow/types.ts";
import { concat } from "../../../columnar/concat.ts";
import { gatherOrNull, NO_ROW } from "../../../columnar/gather.ts";
import { type ColumnVector, wordsOf } from "../../../columnar/vector.ts";
import { RowlessError } from "../../../common/errors.ts";
import { printable } from "../../../common/source.ts";
import { printType } from "../../../expr/print-type.ts";
import { type Field, nameKey } from "../../../expr/types.ts";
import { complement, setOf } from "../../../mask/address-set.ts";
import type { FragmentIdentity } from "../../../mask/identity.ts";
import type { StoredSchema, TableDefinition } from "../../../plan/tables.ts";
import type { Fragment, RowGroup, Snapshot, Table } from "../../table.ts";
import { addressesIn, type Dataset, openDataset, withLanceErrors } from "./dataset.ts";
import { type Manifest, type ManifestFragment, readManifest } from "./manifest.ts";

const GROUP_ROWS = 16_384;

export async function lanceSchema(location: string): Promise<StoredSchema> {
  const dataset = await openDataset(location);
  return withLanceErrors(location, async () => {
    const fields = fieldsOf((await dataset.schema()).fields);
    const { hasStableRowIds } = await readManifest(location, await dataset.version());
    const revision = JSON.stringify(fields);
    return { format: "lance", fields, partitionedBy: [], checks: [], hasOwnRowIds: hasStableRowIds, revision };
  });
}

/** The dataset's own spelling of each field. */
function storedNames({ name: table, fields }: TableDefinition, stored: readonly Field[]): string[] {
  return fields.map(({ name, type }) => {
    const found = stored.find((field) => nameKey(field.name) === nameKey(name));
    if (found && canReadAs(found.type, type)) return found.name;
    const fault = found ? `has it as ${printType(found.type)}` : "does not";
    throw new RowlessError(
      "bad-table",
      printable(`table ${table} has a column ${name} ${printType(type)}, but its dataset ${fault}`),
    );
  });
}

type ReadLive = (fields: readonly number[], start: number, addresses: BigUint64Array) => Promise<ColumnVector[]>;

/** `addresses` are those of a fragment's live rows, the first of which is the `start`-th of the dataset. */
function lanceRowGroups(addresses: BigUint64Array, start: number, readLive: ReadLive): RowGroup[] {
  const words = wordsOf(addresses);
  const offsetAt = (i: number): number => words[2 * i] >>> 0;
  const groups: RowGroup[] = [];
  for (let from = 0; from < addresses.length; from += GROUP_ROWS) {
    const to = Math.min(from + GROUP_ROWS, addresses.length);
    const offset = from === 0 ? 0 : offsetAt(from - 1) + 1;
    const length = offsetAt(to - 1) + 1 - offset;
    const read = async (fields: readonly number[]): Promise<ColumnVector[]> => {
      const columns = fields.length === 0 ? [] : await readLive(fields, start + from, addresses.subarray(from, to));
      if (length === to - from) return columns;
      // Lance gives only live rows. A deleted one keeps its place here, as a row of nulls that no scan gives.
      const rows = new Uint32Array(length).fill(NO_ROW);
      for (let i = from; i < to; i++) rows[offsetAt(i) - offset] = i - from;
      return [...gatherOrNull({ length: to - from, columns }, rows).columns];
    };
    groups.push({ offset, length, resident: false, bounds: () => undefined, read });
  }
  return groups;
}

/**
 * A fragment is known by its data files, because a dataset may use an id again after an overwrite. Columns that are
 * added or dropped bring or take files, and move no row. The first release's masks recorded `born` instead.
 */
function lanceFragmentIdentity(
  { id, files, physicalRows }: ManifestFragment,
  liveRows: number,
  born: string,
): FragmentIdentity {
  const [version, ...others] = files.map(({ path }) => path);
  const deletions = physicalRows > liveRows ? physicalRows - liveRows : undefined;
  return { name: `fragment-${id}`, version, aliases: [...others, born], deletions };
}

async function lanceSnapshot(
  dataset: Dataset,
  manifest: Manifest,
  definition: TableDefinition,
  location: string,
  born: string,
): Promise<Snapshot> {
  const names = storedNames(definition, fieldsOf((await dataset.schema()).fields));
  const readLive: ReadLive = (fields, start, addresses) =>
    withLanceErrors(location, async () => {
      const columns = [...new Set(fields.map((field) => names[field])), "_rowaddr"];
      const result = await dataset.query().select(columns).offset(start).limit(addresses.length).toArrow();
      const given = addressesIn(result);
      if (given.length !== addresses.length || given.some((address, i) => address !== addresses[i])) {
        throw new Error("its rows came in another order than before");
      }
      return fields.map((field) => {
        const { type } = definition.fields[field];
        const parts = result.getChild(names[field])?.data.map((data) => fromArrow(data, type)) ?? [];
        return concat(parts, type);
      });
    });

  const all = addressesIn(await dataset.query().select(["_rowaddr"]).toArrow());
  const words = wordsOf(all);
  const fragments: Fragment[] = [];
  for (let start = 0, end = 0; start < all.length; start = end) {
    const id = words[2 * start + 1] >>> 0;
    while (end < all.length && words[2 * end + 1] >>> 0 === id) end++;
    const addresses = all.subarray(start, end);
    const groups = lanceRowGroups(addresses, start, readLive);
    const listed = manifest.fragments.get(id);
    if (!listed?.files.length) throw new Error(`its manifest lists no data file for fragment ${id}`);
    const isWhole = addresses.length === listed.physicalRows;
    const live = isWhole ? undefined : setOf(addresses).get(id);
    const deleted = live ? complement(live) : null;
    fragments.push({
      id,
      identity: lanceFragmentIdentity(listed, addresses.length, born),
      bounds: () => undefined,
      deleted: async () => deleted,
      rowGroups: async () => groups,
    });
  }
  return {
    fragments: fragments.sort((a, b) => a.id - b.id),
    edition: manifest.hash,
    hasStableRowIds: manifest.hasStableRowIds,
  };
}

export function lanceTable(definition: TableDefinition, location: string): Table {
  let last: { readonly key: string; readonly snapshot: Snapshot } | undefined;
  return {
    snapshot: () =>
      withLanceErrors(location, async () => {
        const dataset = await openDataset(location);
        const manifest = await readManifest(location, await dataset.version());
        const { birthtimeMs, ino } = await stat(join(location, "_versions"));
        const born = `${ino}-${birthtimeMs}`;
        const key = `${born}-${manifest.hash}`;
        if (last?.key !== key)
          last = { key, snapshot: await lanceSnapshot(dataset, manifest, definition, location, born) };
        return last.snapshot;
      }),
  };
}
