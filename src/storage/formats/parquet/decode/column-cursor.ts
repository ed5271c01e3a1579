/** Chosen rows of one column of a row group, as vectors. */
import { check } from "../../../../columnar/arrow/data.ts";
import { copyOf } from "../../../../columnar/concat.ts";
import { lengthOf, rowAt, type Span, subspan } from "../../../../columnar/span.ts";
import type { ColumnVector, Selection } from "../../../../columnar/vector.ts";
import type { Account } from "../../../../common/memory/account.ts";
import { newAccountId } from "../../../../common/memory/pages.ts";
import { Region } from "../../../../common/memory/region.ts";
import { inRegion } from "../../../../common/memory/scratch.ts";
import type { DataType } from "../../../../expr/types.ts";
import type { ColumnCursor } from "../../../table.ts";
import type { SchemaNode } from "../schema.ts";
import { assemble, leavesOf } from "./assemble.ts";
import { type ChunkSource, LeafCursor } from "./leaf-cursor.ts";
import type { LeafRows } from "./leaf-rows.ts";
import { type ColumnMaker, columnMaker } from "./vectors.ts";
import { complete, type Waiting, waitFor } from "./waiting.ts";

let account: Account | undefined;

function ownRegion(): Region {
  account ??= { id: newAccountId(), limit: Number.POSITIVE_INFINITY, holder: "a Parquet column" };
  return new Region(account);
}

/** Frees the pages of a cursor that was given no region, and was dropped before its last row. */
const abandoned = new FinalizationRegistry((region: Region) => region.free());

export class ParquetCursor implements ColumnCursor {
  readonly #node: SchemaNode;
  readonly #leaves: readonly LeafCursor[];
  readonly #makeVector: ColumnMaker;
  readonly #ownRegion: Region | undefined;
  readonly #lastRow: number;

  /** There is a source for each leaf. `rows` are all that the cursor may be asked for. */
  constructor(node: SchemaNode, type: DataType, sources: readonly ChunkSource[], rows: Selection, given?: Region) {
    const region = given ?? ownRegion();
    const { rowCount } = sources[0];
    if (!given) {
      this.#ownRegion = region;
      abandoned.register(this, region);
    }
    this.#node = node;
    this.#leaves = leavesOf(node).map((leaf, i) => new LeafCursor(leaf, sources[i], rows, region));
    this.#makeVector = columnMaker(node, type, { region, rowCount: rows?.length ?? rowCount });
    this.#lastRow = rows?.at(-1) ?? rowCount - 1;
  }

  read(rows: Span, out?: Region): ColumnVector | Promise<ColumnVector> {
    if (!out || this.#ownRegion) return this.#readCopy(rows, out);
    if (!this.#leaves.every((leaf) => leaf.holds(rows))) return complete(this.#readPages(rows, out));
    const leaves = inRegion(out, () => this.#leaves.map((leaf) => leaf.take(rows)));
    return this.#vectorOf(leaves, lengthOf(rows), out);
  }

  *#readPages(wanted: Span, out: Region): Waiting<ColumnVector> {
    let count = lengthOf(wanted);
    // The leaves of a struct must all give the same rows, so their number is settled first.
    const isAlone = this.#leaves.length === 1;
    for (const leaf of isAlone ? [] : this.#leaves) {
      yield* leaf.seek(rowAt(wanted, 0));
      count = Math.min(count, leaf.maxRows);
    }
    const leaves: LeafRows[] = [];
    for (const leaf of this.#leaves) {
      const read = yield* leaf.read(subspan(wanted, 0, count), out, isAlone);
      count = read.count;
      leaves.push(read.rows);
    }
    const vector = this.#vectorOf(leaves, count, out);
    return vector instanceof Promise ? yield* waitFor(vector) : vector;
  }

  #vectorOf(leaves: readonly LeafRows[], count: number, out: Region): ColumnVector | Promise<ColumnVector> {
    const rows = inRegion(out, () => assemble(this.#node, leaves));
    check(rows.length === count, "a column has the wrong number of rows");
    return this.#makeVector(rows, out);
  }

  /** The vector shares nothing with the cursor, whose own pages are freed after its last row or an error. */
  async #readCopy(rows: Span, out: Region | undefined): Promise<ColumnVector> {
    const scratch = ownRegion();
    let isDone = true;
    try {
      const vector = await complete(this.#readPages(rows, scratch));
      isDone = rowAt(rows, vector.length - 1) === this.#lastRow;
      return inRegion(out, () => copyOf([vector]));
    } finally {
      scratch.free();
      if (isDone) this.#ownRegion?.free();
    }
  }
}
