/** Chosen rows of one row group: from its pages if it has any, and else from whole columns that are read once. */

import { concatBatches } from "../../columnar/concat.ts";
import { gatherBatch, slice } from "../../columnar/gather.ts";
import { countBelow, lengthOf, type Span, subspan } from "../../columnar/span.ts";
import { type Batch, type ColumnVector, fixedVector, type Selection, wordsOf } from "../../columnar/vector.ts";
import { memoized } from "../../common/memoized.ts";
import type { Region } from "../../common/memory/region.ts";
import { allocate, inRegion } from "../../common/memory/scratch.ts";
import type { Column } from "../../expr/expr.ts";
import { columnsIn } from "../../expr/tree.ts";
import { nameKey, UBIGINT } from "../../expr/types.ts";
import type { Scan } from "../../plan/operators.ts";
import { ROW_ADDRESS, type TableDefinition } from "../../plan/tables.ts";
import type { ColumnCursor } from "../../storage/table.ts";
import { allInOrder } from "../waiting.ts";
import type { ScannedGroup } from "./joined-group.ts";
import { WholeColumns } from "./whole-columns.ts";

/** Stands for `_rowaddr` among the positions of fields. */
export const ADDRESS = -1;

const positionsOf = memoized(
  (columns: TableDefinition["columns"]) => new Map(columns.map(({ name }, position) => [name, position])),
);

export function fieldOf({ columns }: TableDefinition, { name }: Column): number {
  if (name === ROW_ADDRESS) return ADDRESS;
  return positionsOf(columns).get(name) ?? columns.findIndex((column) => nameKey(column.name) === nameKey(name));
}

export const storedAmong = (fields: readonly number[]): number[] =>
  [...new Set(fields)].filter((field) => field !== ADDRESS);

interface ScanFields {
  /** The field of each of the scan's columns. */
  readonly output: readonly number[];
  /** The stored fields that the output reads, that the filters do, and that either does. */
  readonly unfiltered: readonly number[];
  readonly filtered: readonly number[];
  readonly all: readonly number[];
}

export const fieldsOfScan = memoized(({ table, columns, refine }: Scan): ScanFields => {
  const output = columns.map((column) => fieldOf(table, column));
  const filtered = storedAmong(refine ? columnsIn(refine).map((column) => fieldOf(table, column)) : []);
  return { output, unfiltered: storedAmong(output), filtered, all: storedAmong([...output, ...filtered]) };
});

export class GroupReader {
  readonly length: number;
  readonly #group: ScannedGroup;
  readonly #fragment: number;
  readonly #eligible: Selection;
  readonly #region: Region | undefined;
  readonly #whole: WholeColumns;
  readonly #cursors = new Map<number, ColumnCursor>();

  /** `eligible` are all the rows that it may be asked for. Pages are kept in `region`. */
  constructor(
    fragment: number,
    group: ScannedGroup,
    eligible: Selection,
    region?: Region,
    whole = new WholeColumns(group),
  ) {
    this.length = group.length;
    this.#group = group;
    this.#fragment = fragment;
    this.#eligible = eligible;
    this.#region = region;
    this.#whole = whole;
  }

  /** Reads the fields for every row, and keeps them for later calls. */
  load(fields: readonly number[]): Promise<void> {
    return this.#whole.load(storedAmong(fields));
  }

  /** Loads those of the fields that are not to be read in parts. Undefined if `next` can be called at once. */
  prepare(fields: readonly number[]): Promise<void> | undefined {
    for (const field of fields)
      if (field !== ADDRESS && this.#whole.isDue(field)) return this.#whole.loadDue(storedAmong(fields));
    return undefined;
  }

  /** A field's values in every row. */
  async whole(field: number): Promise<ColumnVector> {
    await this.load([field]);
    return this.next(field, { start: 0, end: this.length });
  }

  /** The rows in one batch or, if their values are large, in several. For each field, they follow those of earlier calls. */
  async *read(fields: readonly number[], span: Span): AsyncGenerator<Batch> {
    const distinct = [...new Set(fields)];
    const aligned = new AlignedColumns(distinct);
    for (let done = 0; done < lengthOf(span); ) {
      const { length, columns } = await aligned.next(this, subspan(span, done));
      done += length;
      yield { length, columns: fields.map((field) => columns[distinct.indexOf(field)]) };
    }
  }

  /** As `read`, in one batch, of rows that may repeat and come in any order. There is at least one. */
  async fetch(fields: readonly number[], rows: Uint32Array): Promise<Batch> {
    const needsOrder = this.#group.paged && fields.some((field) => this.#isUnread(field));
    const { ascending, positions } = needsOrder ? inOrder(rows) : { ascending: rows, positions: null };
    const pieces: Batch[] = [];
    for await (const piece of this.read(fields, ascending)) pieces.push(piece);
    return gatherBatch(concatBatches(pieces, pieces[0].columns), positions);
  }

  /** A field's values in the first of some rows, or in all of them, as `ColumnCursor.read` gives them. */
  next(field: number, rows: Span, out?: Region): ColumnVector | Promise<ColumnVector> {
    if (field === ADDRESS) return inRegion(out, () => this.#addresses(rows));
    if (this.#whole.has(field)) return inRegion(out, () => this.#whole.rows(field, rows));
    let cursor = this.#cursors.get(field);
    if (!cursor) {
      cursor = this.#group.paged?.cursor(field, this.#eligible, this.#region) as ColumnCursor;
      this.#cursors.set(field, cursor);
    }
    return cursor.read(rows, out);
  }

  #isUnread(field: number): boolean {
    return field !== ADDRESS && !this.#whole.has(field);
  }

  #addresses(span: Span): ColumnVector {
    const length = lengthOf(span);
    const addresses = allocate(BigUint64Array, length);
    const words = wordsOf(addresses);
    let [start, i] = [0, 0];
    for (const place of this.#group.places ?? [
      { fragment: this.#fragment, offset: this.#group.offset, length: this.length },
    ]) {
      const shift = place.offset - start;
      start += place.length;
      const end = countBelow(span, start);
      words.fill(place.fragment, 2 * i, 2 * end);
      if (span instanceof Uint32Array) for (; i < end; i++) words[2 * i] = shift + span[i];
      else for (const first = shift + span.start; i < end; i++) words[2 * i] = first + i;
    }
    return fixedVector(UBIGINT, addresses, null);
  }
}

/** Reads distinct fields side by side, though a column of large values gives fewer rows at a time than the others. */
export class AlignedColumns {
  readonly #fields: readonly number[];
  /** One for each field, which holds its last values. With none, the values are ordinary arrays. */
  readonly #regions: readonly (Region | undefined)[];
  /** What each column has read beyond the last batch. */
  readonly #ahead: (ColumnVector | undefined)[];

  constructor(fields: readonly number[], newRegion?: () => Region) {
    this.#fields = fields;
    this.#regions = fields.map(() => newRegion?.());
    this.#ahead = fields.map(() => undefined);
  }

  /** Forgets what was read ahead. Call it before another row group is read. */
  reset(): void {
    this.#ahead.fill(undefined);
  }

  /** The first of the rows, valid until the next call. That must ask for the rest of them, if any are left. */
  next(reader: GroupReader, rows: Span): Batch | Promise<Batch> {
    const loading = reader.prepare(this.#fields);
    if (loading) return loading.then(() => this.next(reader, rows));
    const vectors: (ColumnVector | Promise<ColumnVector>)[] = [];
    let mustWait = false;
    try {
      for (let i = 0; i < this.#fields.length; i++) {
        if (!this.#ahead[i]) this.#regions[i]?.rewind();
        vectors.push(this.#ahead[i] ?? reader.next(this.#fields[i], rows, this.#regions[i]));
        mustWait ||= vectors[i] instanceof Promise;
      }
    } catch (error) {
      if (!mustWait) throw error;
      vectors.push(Promise.reject(error));
    }
    if (mustWait) return allInOrder(vectors).then((read) => this.#aligned(read, rows));
    return this.#aligned(vectors as ColumnVector[], rows);
  }

  #aligned(columns: ColumnVector[], rows: Span): Batch {
    let length = lengthOf(rows);
    for (let i = 0; i < columns.length; i++) length = Math.min(length, columns[i].length);
    for (let i = 0; i < columns.length; i++) {
      const vector = columns[i];
      this.#ahead[i] = vector.length > length ? slice(vector, length, vector.length) : undefined;
      columns[i] = slice(vector, 0, length);
    }
    return { length, columns };
  }
}

/** The distinct rows in order, and the position among them of each of `rows`. */
export function inOrder(rows: Uint32Array): { readonly ascending: Uint32Array; readonly positions: Selection } {
  let ordered = 1;
  while (ordered < rows.length && rows[ordered - 1] < rows[ordered]) ordered++;
  if (ordered >= rows.length) return { ascending: rows, positions: null };
  const ascending = rows.toSorted().filter((row, i, sorted) => i === 0 || sorted[i - 1] < row);
  return { ascending, positions: rows.map((row) => countBelow(ascending, row)) };
}
