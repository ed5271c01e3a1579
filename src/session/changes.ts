/** The rows that the plan of a delete, an update or a merge gives, sorted into those that go and those that come. */

import { gatherBatch } from "../columnar/gather.ts";
import { readerOf } from "../columnar/values.ts";
import type { Batch } from "../columnar/vector.ts";
import { RowlessError } from "../common/errors.ts";
import { clip } from "../common/source.ts";
import type { Offsets } from "../mask/address-set.ts";
import { countOf, FRAGMENT_ROWS, intersect } from "../mask/address-set.ts";
import { roaring } from "../mask/bitmap.ts";
import { countIn, hasOffset } from "../mask/offsets.ts";
import type { Write } from "../plan/operators.ts";
import type { Batches } from "../runtime/execution.ts";
import type { Change, Snapshot } from "../storage/table.ts";

export type Counts = Readonly<Record<string, number>>;

/** Those that apply to the statement. */
export function countsOf({ change }: Write, all: Record<"deleted" | "updated" | "inserted", number>): Counts {
  const { deleted, updated, inserted } = all;
  return { insert: { inserted }, delete: { deleted }, update: { updated }, merge: all }[change ?? "insert"];
}

export class RowChanges implements Change {
  readonly operation: Change["operation"];
  readonly added: Batches;
  readonly removed = new Map<number, Offsets>();
  readonly #plan: Write;
  readonly #counts = { deleted: 0, updated: 0, inserted: 0 };

  constructor(plan: Write, batches: Batches, target: Snapshot) {
    this.operation = plan.change === "delete" ? "DELETE" : plan.change === "update" ? "UPDATE" : "MERGE";
    this.#plan = plan;
    this.added = this.#sort(batches, target);
  }

  /** Once `added` has been read. */
  get counts(): Counts {
    return countsOf(this.#plan, this.#counts);
  }

  #remove(address: bigint): void {
    const fragment = Number(address >> 32n);
    const offset = Number(address & 0xffff_ffffn);
    const offsets = this.removed.get(fragment) ?? { bitmap: roaring().fromRange(0, 0), inverted: false };
    this.removed.set(fragment, offsets);
    if (hasOffset(offsets, offset))
      throw new RowlessError(
        "too-many-rows",
        `two source rows would change one row of ${clip(this.#plan.table.name)}`,
        {
          hint: "keep one source row for each key, or narrow the ON condition",
        },
      );
    offsets.bitmap.add(offset);
  }

  async *#sort(batches: Batches, target: Snapshot): AsyncGenerator<Batch> {
    const width = this.operation === "DELETE" ? 0 : this.#plan.table.columns.length;
    for await (const { length, columns } of batches) {
      const addressAt = readerOf(columns[width]);
      const isDeletedAt = this.operation === "MERGE" ? readerOf(columns[width + 1]) : () => this.operation === "DELETE";
      const kept: number[] = [];
      for (let row = 0; row < length; row++) {
        const address = addressAt(row) as bigint | null;
        if (address !== null) this.#remove(address);
        else if (this.operation !== "MERGE" || isDeletedAt(row)) throw this.#noSuchRow();
        if (!isDeletedAt(row)) kept.push(row);
        this.#counts[isDeletedAt(row) ? "deleted" : address === null ? "inserted" : "updated"]++;
      }
      if (kept.length > 0)
        yield gatherBatch(
          { length, columns: columns.slice(0, width) },
          kept.length === length ? null : Uint32Array.from(kept),
        );
    }
    await this.#checkRowsExist(target);
  }

  #noSuchRow(): RowlessError {
    return new RowlessError("bad-plan", `the plan gives an address that no row of ${clip(this.#plan.table.name)} has`);
  }

  /** Only plan text can give any other address. */
  async #checkRowsExist({ fragments }: Snapshot): Promise<void> {
    const byId = new Map(fragments.map((fragment) => [fragment.id, fragment]));
    for (const [id, offsets] of this.removed) {
      const last = (await byId.get(id)?.rowGroups())?.at(-1);
      const deleted = await byId.get(id)?.deleted();
      if (!last || countIn(offsets, last.offset + last.length, FRAGMENT_ROWS) > 0) throw this.#noSuchRow();
      if (deleted && countOf(intersect(offsets, deleted)) > 0) throw this.#noSuchRow();
    }
  }
}
