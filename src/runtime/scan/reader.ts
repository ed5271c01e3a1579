/** Columns of one row group, each read at most once. */
import { gather, slice } from "../../columnar/gather.ts";
import { type Batch, type ColumnVector, fixedVector, wordsOf } from "../../columnar/vector.ts";
import type { Column } from "../../plan/expr.ts";
import { ROW_ADDRESS, type TableDefinition } from "../../plan/tables.ts";
import { nameKey, UBIGINT } from "../../plan/types.ts";
import type { RowGroup } from "../../storage/table.ts";

/** Some rows of a row group: those listed, or a run. */
export type Span = Uint32Array | { readonly start: number; readonly end: number };

export const lengthOf = (span: Span): number => (span instanceof Uint32Array ? span.length : span.end - span.start);

/** Stands for `_rowaddr` among the positions of fields. */
export const ADDRESS = -1;

export function fieldOf({ columns }: TableDefinition, { name }: Column): number {
  if (name === ROW_ADDRESS) return ADDRESS;
  const exact = columns.findIndex((column) => column.name === name);
  return exact >= 0 ? exact : columns.findIndex((column) => nameKey(column.name) === nameKey(name));
}

export class GroupReader {
  readonly group: RowGroup;
  readonly fragment: number;
  readonly #vectors = new Map<number, Promise<ColumnVector>>();

  constructor(fragment: number, group: RowGroup) {
    this.group = group;
    this.fragment = fragment;
  }

  async read(fields: readonly number[], span: Span): Promise<Batch> {
    const unread = [...new Set(fields)].filter((field) => field !== ADDRESS && !this.#vectors.has(field));
    if (unread.length > 0) {
      const reading = this.group.read(unread);
      for (const [i, field] of unread.entries())
        this.#vectors.set(
          field,
          reading.then((vectors) => vectors[i]),
        );
    }
    const stored = await Promise.all(fields.map((field) => this.#vectors.get(field)));
    const cut = (vector: ColumnVector): ColumnVector =>
      span instanceof Uint32Array ? gather(vector, span) : slice(vector, span.start, span.end);
    return { length: lengthOf(span), columns: stored.map((vector) => (vector ? cut(vector) : this.#addresses(span))) };
  }

  #addresses(span: Span): ColumnVector {
    const addresses = new BigUint64Array(lengthOf(span));
    const words = wordsOf(addresses);
    const { length } = addresses;
    const { offset } = this.group;
    if (this.fragment !== 0) words.fill(this.fragment);
    if (span instanceof Uint32Array) for (let i = 0; i < length; i++) words[2 * i] = offset + span[i];
    else for (let i = 0, first = offset + span.start; i < length; i++) words[2 * i] = first + i;
    return fixedVector(UBIGINT, addresses, null);
  }
}
