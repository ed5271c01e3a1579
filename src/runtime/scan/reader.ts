/** Chosen rows of one row group: from its pages if it has any, and else from whole columns that are read once. */

import { concatBatches } from "../../columnar/concat.ts";
import { gather, gatherBatch, slice } from "../../columnar/gather.ts";
import { countBelow, lengthOf, type Span, subspan } from "../../columnar/span.ts";
import { type Batch, type ColumnVector, fixedVector, type Selection, wordsOf } from "../../columnar/vector.ts";
import type { Column } from "../../expr/expr.ts";
import { nameKey, UBIGINT } from "../../expr/types.ts";
import { ROW_ADDRESS, type TableDefinition } from "../../plan/tables.ts";
import type { ColumnCursor, RowGroup } from "../../storage/table.ts";

/** Stands for `_rowaddr` among the positions of fields. */
export const ADDRESS = -1;

export function fieldOf({ columns }: TableDefinition, { name }: Column): number {
  if (name === ROW_ADDRESS) return ADDRESS;
  const exact = columns.findIndex((column) => column.name === name);
  return exact >= 0 ? exact : columns.findIndex((column) => nameKey(column.name) === nameKey(name));
}

const rowsOf = (vector: ColumnVector, span: Span): ColumnVector =>
  span instanceof Uint32Array ? gather(vector, span) : slice(vector, span.start, span.end);

/** Like `Promise.all`, but of several failures it gives the first in the list, and not the first in time. */
async function allInOrder<T>(promises: readonly (T | Promise<T>)[]): Promise<T[]> {
  return (await Promise.allSettled(promises)).map((result) => {
    if (result.status === "rejected") throw result.reason;
    return result.value;
  });
}

export class GroupReader {
  readonly group: RowGroup;
  readonly fragment: number;
  readonly #eligible: Selection;
  readonly #whole = new Map<number, ColumnVector>();
  readonly #cursors = new Map<number, ColumnCursor>();

  /** `eligible` are all the rows that `read` may be asked for. */
  constructor(fragment: number, group: RowGroup, eligible: Selection) {
    this.group = group;
    this.fragment = fragment;
    this.#eligible = eligible;
  }

  /** Reads the fields for every row, and keeps them for later calls. */
  async load(fields: readonly number[]): Promise<void> {
    const unread = [...new Set(fields)].filter((field) => field !== ADDRESS && !this.#whole.has(field));
    if (unread.length === 0) return;
    for (const [i, vector] of (await this.group.read(unread)).entries()) this.#whole.set(unread[i], vector);
  }

  /** A field's values in every row. */
  async whole(field: number): Promise<ColumnVector> {
    await this.load([field]);
    return this.#next(field, { start: 0, end: this.group.length });
  }

  /** The rows in one batch or, if their values are large, in several. For each field, they follow those of earlier calls. */
  async *read(fields: readonly number[], span: Span): AsyncGenerator<Batch> {
    if (!this.group.paged) await this.load(fields);
    const distinct = [...new Set(fields)];
    const places = fields.map((field) => distinct.indexOf(field));
    // What each column has read beyond the last batch.
    let ahead: readonly (ColumnVector | undefined)[] = [];
    for (let done = 0; done < lengthOf(span); ) {
      const rest = subspan(span, done);
      const vectors = await allInOrder(distinct.map((field, i) => ahead[i] ?? this.#next(field, rest)));
      const length = vectors.reduce((least, vector) => Math.min(least, vector.length), lengthOf(rest));
      ahead = vectors.map((vector) => (vector.length > length ? slice(vector, length, vector.length) : undefined));
      done += length;
      yield { length, columns: places.map((place) => slice(vectors[place], 0, length)) };
    }
  }

  /** As `read`, in one batch, of rows that may repeat and come in any order. There is at least one. */
  async fetch(fields: readonly number[], rows: Uint32Array): Promise<Batch> {
    const needsOrder = this.group.paged && fields.some((field) => field !== ADDRESS && !this.#whole.has(field));
    const { ascending, positions } = needsOrder ? inOrder(rows) : { ascending: rows, positions: null };
    const pieces: Batch[] = [];
    for await (const piece of this.read(fields, ascending)) pieces.push(piece);
    return gatherBatch(concatBatches(pieces, pieces[0].columns), positions);
  }

  /** The values of the first of the rows. */
  #next(field: number, rows: Span): ColumnVector | Promise<ColumnVector> {
    if (field === ADDRESS) return this.#addresses(rows);
    const whole = this.#whole.get(field);
    if (whole) return rowsOf(whole, rows);
    const cursor = this.#cursors.get(field) ?? (this.group.paged?.cursor(field, this.#eligible) as ColumnCursor);
    this.#cursors.set(field, cursor);
    return cursor.read(rows);
  }

  #addresses(span: Span): ColumnVector {
    const length = lengthOf(span);
    const addresses = new BigUint64Array(length);
    const words = wordsOf(addresses);
    const { offset } = this.group;
    if (this.fragment !== 0) words.fill(this.fragment);
    if (span instanceof Uint32Array) for (let i = 0; i < length; i++) words[2 * i] = offset + span[i];
    else for (let i = 0, first = offset + span.start; i < length; i++) words[2 * i] = first + i;
    return fixedVector(UBIGINT, addresses, null);
  }
}

/** The distinct rows in order, and the position among them of each of `rows`. */
export function inOrder(rows: Uint32Array): { readonly ascending: Uint32Array; readonly positions: Selection } {
  if (rows.every((row, i) => i === 0 || rows[i - 1] < row)) return { ascending: rows, positions: null };
  const ascending = rows.toSorted().filter((row, i, sorted) => i === 0 || sorted[i - 1] < row);
  return { ascending, positions: rows.map((row) => countBelow(ascending, row)) };
}
