/** Fetching more columns for rows already chosen. An address that is null, deleted or no row's fetches nulls. */

import { concatBatches } from "../../columnar/concat.ts";
import { gatherBatch, gatherOrNull, NO_ROW } from "../../columnar/gather.ts";
import { isValid } from "../../columnar/validity.ts";
import { type Batch, type ColumnVector, type FixedVector, wordsOf } from "../../columnar/vector.ts";
import type { Column } from "../../expr/expr.ts";
import { hasOffset } from "../../mask/offsets.ts";
import type { Plan, Take } from "../../plan/operators.ts";
import type { TableDefinition } from "../../plan/tables.ts";
import { outputOf } from "../../plan/tree.ts";
import type { Fragment, RowGroup } from "../../storage/table.ts";
import type { Execution } from "../execution.ts";
import { fieldOf, GroupReader, inOrder } from "./reader.ts";

/** What one row group is asked for: its `rows`, for those `positions` of the input. */
interface Request {
  readonly fragment: number;
  readonly group: RowGroup;
  readonly rows: number[];
  readonly positions: number[];
}

function groupAt(groups: readonly RowGroup[], offset: number): RowGroup | undefined {
  let low = 0;
  let high = groups.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (groups[middle].offset + groups[middle].length <= offset) low = middle + 1;
    else high = middle;
  }
  return groups[low];
}

function entryOf<Key, Entry>(map: Map<Key, Entry>, key: Key, make: () => Entry): Entry {
  let entry = map.get(key);
  if (entry === undefined) {
    entry = make();
    map.set(key, entry);
  }
  return entry;
}

async function requestsFor(addresses: ColumnVector, fragments: ReadonlyMap<number, Fragment>): Promise<Request[]> {
  const words = wordsOf((addresses as FixedVector).values);
  const byFragment = new Map<number, number[]>();
  const noPositions = (): number[] => [];
  for (let i = 0; i < addresses.length; i++)
    if (isValid(addresses.validity, i)) entryOf(byFragment, words[2 * i + 1] >>> 0, noPositions).push(i);

  const requests = new Map<RowGroup, Request>();
  for (const [id, positions] of byFragment) {
    const fragment = fragments.get(id);
    if (!fragment) continue;
    const groups = await fragment.rowGroups();
    const deleted = await fragment.deleted();
    for (const position of positions) {
      const offset = words[2 * position] >>> 0;
      const group = groupAt(groups, offset);
      if (!group || (deleted && hasOffset(deleted, offset))) continue;
      const request = entryOf(requests, group, () => ({ fragment: id, group, rows: [], positions: [] }));
      request.rows.push(offset - group.offset);
      request.positions.push(position);
    }
  }
  return [...requests.values()];
}

/**
 * Serves the requests for one row group. The first reads only its own pages. Input in address order asks for the group
 * again and again, and goes on through one reader. Once a request goes back, the columns are read whole and kept.
 */
class GroupFetcher {
  #reader: GroupReader | undefined;
  #requests = 0;
  #lastRow = -1;

  async fetch({ fragment, group, rows }: Request, fields: readonly number[]): Promise<Batch> {
    const wanted = Uint32Array.from(rows);
    this.#requests++;
    if (group.paged && this.#requests === 1)
      return new GroupReader(fragment, group, inOrder(wanted).ascending).fetch(fields, wanted);
    this.#reader ??= new GroupReader(fragment, group, null);
    if (rows.some((row) => row <= this.#lastRow)) await this.#reader.load(fields);
    this.#lastRow = rows.reduce((last, row) => Math.max(last, row), this.#lastRow);
    return this.#reader.fetch(fields, wanted);
  }
}

/** `node` is the operator that the reading is counted for. */
export function fetcher(
  node: Plan,
  table: TableDefinition,
  columns: readonly Column[],
  execution: Execution,
): (addresses: ColumnVector) => Promise<Batch> {
  const fields = columns.map((column) => fieldOf(table, column));
  const fragments = new Map(execution.snapshot(table).fragments.map((fragment) => [fragment.id, fragment]));
  let last: { readonly group: RowGroup; readonly fetcher: GroupFetcher } | undefined;
  return async (addresses) => {
    const pieces: Batch[] = [];
    const order = new Uint32Array(addresses.length).fill(NO_ROW);
    let found = 0;
    for (const request of await requestsFor(addresses, fragments)) {
      const { group, positions } = request;
      if (last?.group !== group) {
        last = { group, fetcher: new GroupFetcher() };
        execution.count(node, "row groups read", 1);
      }
      pieces.push(await last.fetcher.fetch(request, fields));
      for (const position of positions) order[position] = found++;
      await execution.pause();
    }
    const fetched = concatBatches(pieces, columns);
    if (found < order.length) return gatherOrNull(fetched, order);
    return pieces.length === 1 ? fetched : gatherBatch(fetched, order);
  };
}

export async function* takeBatches(take: Take, execution: Execution): AsyncGenerator<Batch> {
  const given = outputOf(take.input);
  const givenIds = new Set(given.map(({ id }) => id));
  const lacking = take.columns.filter(({ id }) => !givenIds.has(id));
  const positions = new Map(given.concat(lacking).map(({ id }, i) => [id, i]));
  const positionOf = ({ id }: Column): number => positions.get(id) as number;
  const fetch = fetcher(take, take.table, lacking, execution);
  for await (const { length, columns } of execution.batches(take.input)) {
    const all =
      lacking.length === 0 ? columns : columns.concat((await fetch(columns[positionOf(take.address)])).columns);
    yield { length, columns: take.columns.map((column) => all[positionOf(column)]) };
  }
}
