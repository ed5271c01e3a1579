/** The columns that searches have read from files, kept for the next search. */

import { type ColumnVector, sizeOf } from "../columnar/vector.ts";
import { budgetInBytes } from "../runtime/memory.ts";
import type { Fragment, RowGroup, Snapshot } from "../storage/table.ts";

const MAX_KEPT = 2 ** 30;

/** A vector column that is searched again is also copied into WebAssembly memory, and sketched there. */
const costOf = (vector: ColumnVector): number => Math.ceil(2.5 * sizeOf(vector));

export class ColumnCache {
  /** The cached columns, with the least recently used first. */
  readonly #vectors = new Map<string, ColumnVector>();
  #bytes = 0;

  /** Wraps a snapshot so that it is read through this cache. `table` is a key that identifies the table and its fields. */
  over({ fragments, ...rest }: Snapshot, table: string): Snapshot {
    const kept = (fragment: Fragment): Fragment => ({
      id: fragment.id,
      identity: fragment.identity,
      bounds: (field) => fragment.bounds(field),
      deleted: () => fragment.deleted(),
      rowGroups: async () => {
        const { name } = fragment.identity;
        const version = fragment.cacheKey ?? fragment.identity.version;
        return (await fragment.rowGroups()).map((group) =>
          this.#group(group, JSON.stringify([table, rest.edition, name, version, group.offset])),
        );
      },
    });
    return { ...rest, fragments: fragments.map(kept) };
  }

  #group(group: RowGroup, key: string): RowGroup {
    const read = async (fields: readonly number[]): Promise<ColumnVector[]> => {
      const known = fields.map((field) => this.#vectors.get(key + field));
      const lacking = fields.filter((_, i) => !known[i]);
      const fresh = lacking.length > 0 ? await group.read(lacking) : [];
      return fields.map((field, i) => this.#keep(key + field, known[i] ?? fresh[lacking.indexOf(field)]));
    };
    return { offset: group.offset, length: group.length, resident: true, bounds: (field) => group.bounds(field), read };
  }

  #keep(key: string, vector: ColumnVector): ColumnVector {
    this.#forget(key);
    this.#vectors.set(key, vector);
    this.#bytes += costOf(vector);
    const budget = Math.min(MAX_KEPT, budgetInBytes() / 4);
    for (const oldest of this.#vectors.keys()) {
      if (this.#bytes <= budget) break;
      this.#forget(oldest);
    }
    return vector;
  }

  #forget(key: string): void {
    const vector = this.#vectors.get(key);
    if (vector) this.#bytes -= costOf(vector);
    this.#vectors.delete(key);
  }
}
