/** A table in memory: the Arrow table that it starts from, if any, and then a fragment for each insert. */

import { randomUUID } from "node:crypto";
import { type ArrowData, fromArrow } from "../../columnar/arrow/from.ts";
import { batchesOf } from "../../columnar/arrow/memory-types.ts";
import type { ArrowTable } from "../../columnar/arrow/types.ts";
import { concat, concatBatches } from "../../columnar/concat.ts";
import { allRows, gatherBatch } from "../../columnar/gather.ts";
import { valuesOf } from "../../columnar/values.ts";
import { BATCH_ROWS, type Batch, type ColumnVector, sizeOfBatch } from "../../columnar/vector.ts";
import { RowlessError } from "../../common/errors.ts";
import { totalLength } from "../../common/lists.ts";
import { clip } from "../../common/source.ts";
import { containsType, type DataType, unconstrained, type Value } from "../../expr/types.ts";
import { comparator } from "../../functions/compare.ts";
import type { Offsets } from "../../mask/address-set.ts";
import type { TableDefinition } from "../../plan/tables.ts";
import {
  type AlterableTable,
  type Bounded,
  type Bounds,
  type Fragment,
  type RowGroup,
  type Snapshot,
  storedRowsOf,
  type WritableTable,
} from "../table.ts";
import { withAddedColumns } from "./added-columns.ts";

/** A record batch with fewer rows costs more to visit than to copy, so it is joined to its neighbours. */
const FEW_ROWS = 2048;
/** An insert's batches are joined until a row group has this many rows, or bytes. */
const GROUP_ROWS = 4 * BATCH_ROWS;
const GROUP_BYTES = 2 ** 26;

interface MemoryRowGroup {
  readonly length: number;
  column(field: number): ColumnVector;
}

function memoryFragment(id: number, version: string, parts: readonly MemoryRowGroup[]): Fragment {
  let end = 0;
  const groups = parts.map(({ length, column }): RowGroup => {
    end += length;
    const read = async (fields: readonly number[]): Promise<ColumnVector[]> => fields.map((field) => column(field));
    return { offset: end - length, length, resident: true, bounds: () => undefined, read, column };
  });
  return {
    id,
    identity: { name: `fragment-${id}`, version },
    bounds: () => undefined,
    deleted: async () => null,
    rowGroups: async () => groups,
  };
}

/** Joins small record batches to their neighbours. Each inner list is one row group. */
function coalesceBatches(batches: readonly ArrowData[]): ArrowData[][] {
  const groups: ArrowData[][] = [];
  let room = 0;
  for (const batch of batches) {
    if (batch.length === 0) continue;
    const isSmall = batch.length < FEW_ROWS;
    if (isSmall && batch.length <= room) groups[groups.length - 1].push(batch);
    else {
      groups.push([batch]);
      room = isSmall ? BATCH_ROWS : 0;
    }
    room -= batch.length;
  }
  return groups;
}

function lazyRowGroup(batches: readonly ArrowData[], types: readonly DataType[]): MemoryRowGroup {
  const columns: ColumnVector[] = [];
  return {
    length: totalLength(batches),
    column(field: number): ColumnVector {
      const type = types[field];
      columns[field] ??= concat(
        batches.map(({ children }) => fromArrow(children[field], type)),
        type,
      );
      return columns[field];
    },
  };
}

/** A mask that is bound to an Arrow table holds wherever that same table is attached. */
const versions = new WeakMap<ArrowTable, string>();

function initialFragment(table: ArrowTable, types: readonly DataType[]): Fragment {
  const version = versions.get(table) ?? randomUUID();
  versions.set(table, version);
  const parts = coalesceBatches(batchesOf(table)).map((group) => lazyRowGroup(group, types));
  return memoryFragment(0, version, parts);
}

/** Copies opaque values, because a handle keeps alive the whole column that it came from. */
async function withOwnHandles(vector: ColumnVector, type: DataType): Promise<ColumnVector> {
  if (!containsType(type, ({ kind }) => kind === "opaque")) return vector;
  const { arrowTypeOf, toArrow } = await import("../../columnar/arrow/to.ts");
  return fromArrow(toArrow(vector, arrowTypeOf(type)), type);
}

/**
 * The batches as one row group. It is always a copy: a batch may be a small slice of something big, or memory that its
 * owner will change.
 */
async function copyToRowGroup(batches: readonly Batch[], types: readonly DataType[]): Promise<MemoryRowGroup> {
  const fields = types.map((type) => ({ type }));
  const { length, columns } =
    batches.length === 1 ? gatherBatch(batches[0], allRows(batches[0].length)) : concatBatches(batches, fields);
  const own = await Promise.all(columns.map((column, i) => withOwnHandles(column, types[i])));
  return { length, column: (field) => own[field] };
}

async function collectRowGroups(batches: AsyncIterable<Batch>, types: readonly DataType[]): Promise<MemoryRowGroup[]> {
  const parts: MemoryRowGroup[] = [];
  let waiting = { batches: [] as Batch[], rows: 0, bytes: 0 };
  for await (const batch of batches) {
    if (batch.length === 0) continue;
    waiting.batches.push(batch);
    waiting.rows += batch.length;
    waiting.bytes += sizeOfBatch(batch);
    if (waiting.rows < GROUP_ROWS && waiting.bytes < GROUP_BYTES) continue;
    parts.push(await copyToRowGroup(waiting.batches, types));
    waiting = { batches: [], rows: 0, bytes: 0 };
  }
  if (waiting.rows > 0) parts.push(await copyToRowGroup(waiting.batches, types));
  return parts;
}

/** Up to this many rows, finding a fragment's bounds costs less than one visit to it. */
const MAX_BOUNDED_ROWS = 256;

/** Each statement on a few rows leaves a small fragment. The bounds of its live rows spare most later ones from reading it. */
function boundsIfSmall(
  parts: readonly Pick<RowGroup, "length" | "column">[],
  types: readonly DataType[],
  deleted: Offsets | null = null,
): Bounded | undefined {
  const [{ length, column }] = parts;
  if (parts.length > 1 || length > MAX_BOUNDED_ROWS || !column) return undefined;
  const liveValuesOf = (field: number): Value[] =>
    valuesOf(column(field)).filter((_, offset) => !deleted || deleted.bitmap.has(offset) === deleted.inverted);
  const known: Bounds[] = [];
  function boundsOf(field: number): Bounds {
    const values = liveValuesOf(field);
    const sorted = values.filter((value) => value !== null).sort(comparator(types[field]));
    const mayHaveNulls = sorted.length < values.length;
    return { min: sorted.at(0), max: sorted.at(-1), mayHaveNulls, mayHaveValues: sorted.length > 0 };
  }
  return {
    bounds(field: number): Bounds | undefined {
      if (BOUNDED_KINDS.includes(types[field].kind)) known[field] ??= boundsOf(field);
      return known[field];
    },
  };
}

const BOUNDED_KINDS = ["tinyint", "smallint", "int", "bigint", "decimal", "date", "timestamp", "string"];

const NO_ROWS: Bounds = { mayHaveNulls: false, mayHaveValues: false };

/**
 * A fragment whose rows are all deleted frees their memory. It also leaves the table, so that later statements do not pay
 * for every update before them, unless a mask or an index may be bound to it.
 */
async function remainsOf(fragment: Fragment, types: readonly DataType[], mayBeBound: boolean): Promise<Fragment[]> {
  const rows = await storedRowsOf(fragment);
  if (rows > (fragment.identity.deletions ?? 0))
    return [{ ...fragment, ...boundsIfSmall(await fragment.rowGroups(), types, await fragment.deleted()) }];
  return mayBeBound ? [emptyFragment(fragment, await fragment.deleted())] : [];
}

const emptyFragment = ({ id, identity }: Fragment, deleted: Offsets | null): Fragment => ({
  id,
  identity,
  bounds: () => NO_ROWS,
  deleted: async () => deleted,
  rowGroups: async () => [],
});

/** What all the definitions of one table share. The fragments have every column that was ever added. */
interface MemoryRows {
  fragments: Fragment[];
  /** No id is used twice. */
  nextId: number;
  /** A mask or an index may be bound to any fragment below this id. */
  boundBelow: number;
  types: readonly DataType[];
}

const fieldTypesOf = ({ fields }: TableDefinition): DataType[] => fields.map(({ type }) => unconstrained(type));

/** The columns of `initial` are the definition's fields, by position. */
export function memoryTable(definition: TableDefinition, initial?: ArrowTable): WritableTable {
  const types = fieldTypesOf(definition);
  const fragments = initial ? [initialFragment(initial, types)] : [];
  // Another `Rowless` may have bound a mask to the same Arrow table.
  return tableOver({ fragments, nextId: fragments.length, boundBelow: fragments.length, types }, definition);
}

function tableOver(rows: MemoryRows, definition: TableDefinition): WritableTable & AlterableTable {
  const types = fieldTypesOf(definition);
  const isOutdated = (): boolean => types.length < rows.types.length;
  const conflict = (outcome: string): RowlessError =>
    new RowlessError("conflict", `another call changed ${clip(definition.name)}; ${outcome}`, {
      hint: "run the statement again",
    });
  const newFragment = (parts: readonly MemoryRowGroup[]): Fragment => ({
    ...memoryFragment(rows.nextId++, randomUUID(), parts),
    ...boundsIfSmall(parts, types),
  });
  return {
    async snapshot(): Promise<Snapshot> {
      const { fragments, nextId } = rows;
      const keepFragments = (): void => {
        rows.boundBelow = Math.max(rows.boundBelow, nextId);
      };
      return { fragments: fragments.slice(), keepFragments };
    },
    async append(batches: AsyncIterable<Batch>): Promise<void> {
      const parts = await collectRowGroups(batches, types);
      if (parts.length > 0) rows.fragments.push(withAddedColumns(newFragment(parts), types.length, rows.types));
    },
    async addColumns(altered): Promise<WritableTable> {
      if (isOutdated()) throw conflict("no column was added");
      rows.types = fieldTypesOf(altered);
      rows.fragments = rows.fragments.map((fragment) => withAddedColumns(fragment, types.length, rows.types));
      return tableOver(rows, altered);
    },
    async change({ added, removed }, target, beforeCommit): Promise<void> {
      const parts = await collectRowGroups(added, types);
      if (parts.length === 0 && removed.size === 0) return;
      const { withoutRows } = await import("./deletions.ts");
      const left: Fragment[] = [];
      for (const fragment of target.fragments) {
        const offsets = removed.get(fragment.id);
        if (!offsets) left.push(fragment);
        else
          left.push(...(await remainsOf(await withoutRows(fragment, offsets), types, fragment.id < rows.boundBelow)));
      }
      beforeCommit();
      const { fragments } = rows;
      const isSame =
        fragments.length === target.fragments.length && fragments.every((each, i) => each === target.fragments[i]);
      if (isOutdated() || !isSame) throw conflict("no row was written");
      if (parts.length > 0) left.push(newFragment(parts));
      rows.fragments = left;
    },
  };
}
