/**
 * `Aggregate` and `GroupingSets`, by hashing: the sink of one pipeline, and the source of the next. The input is read
 * once, however many sets there are.
 */
import type { Account } from "../../common/memory/account.ts";
import type { Region } from "../../common/memory/region.ts";
import { planCanFail } from "../../plan/analysis/properties.ts";
import type { Aggregate, GroupingSets } from "../../plan/operators.ts";
import { projectStep } from "../compute.ts";
import { type Execution, newMetrics, type Pipeline, type Segment, step, through } from "../execution.ts";
import { streamSegment } from "../pipeline/batches.ts";
import { runPipeline } from "../pipeline/scheduler.ts";
import { Calls } from "./calls.ts";
import { resultFromFooters, withoutCountedColumns } from "./from-footers.ts";
import type { GroupTable } from "./group-table.ts";
import { Merger } from "./merger.ts";
import { GROUP, type Grouping } from "./sink.ts";
import { groupsSegment } from "./source.ts";

type KeySet = readonly number[];

type Target = readonly [grouping: Grouping, merger: Merger];

const groupCountOf = (tables: readonly GroupTable[]): number => tables.reduce((sum, { size }) => sum + size, 0);

class Aggregator {
  readonly #node: Aggregate | GroupingSets;
  readonly #execution: Execution;
  readonly #account: Account;
  readonly #scratch: Region;
  readonly #calls: Calls;
  /** No more input is read once there are this many groups. */
  readonly #enough: number;
  readonly #sets: readonly KeySet[];
  /** One for each set, and then those of distinct rows. */
  readonly #mergers: Merger[];

  constructor(node: Aggregate | GroupingSets, scratch: Region, execution: Execution, enough: number) {
    const keys = node.groups.map(({ expr }) => expr);
    this.#enough = enough;
    this.#node = node;
    this.#execution = execution;
    this.#account = execution.memory.openAccount(node.kind);
    this.#scratch = scratch;
    this.#calls = new Calls(keys, node.aggregations);
    this.#sets = node.kind === "Aggregate" ? [[...keys.keys()]] : node.sets;
    this.#mergers = this.#sets.map((set) => new Merger(this.#calls.layoutOf(set), this.#account, scratch, execution));
  }

  /** The tables of each set. All are finished first, or a LIMIT would meet an overflow or not by the groups' order. */
  async tables(): Promise<(readonly GroupTable[])[]> {
    const sets = this.#sets;
    const finestFirst = [...sets.keys()].sort((a, b) => sets[b].length - sets[a].length);
    const finerThan = (position: number): number[] =>
      finestFirst
        .slice(0, this.#calls.canRollUp ? finestFirst.indexOf(position) : 0)
        .filter((other) => sets[position].every((key) => sets[other].includes(key)));
    await this.#readInput(finestFirst.filter((position) => finerThan(position).length === 0));
    const tables: (readonly GroupTable[])[] = [];
    for (const position of finestFirst) {
      // A set is rolled up from the smallest that has all of its keys.
      const [finer] = finerThan(position).sort((a, b) => groupCountOf(tables[a]) - groupCountOf(tables[b]));
      if (finer !== undefined) {
        const states = groupsSegment(tables[finer], { gives: "states" }, this.#execution);
        await this.#group([states], [[this.#calls.ofStates(sets[position], sets[finer]), this.#mergers[position]]]);
      }
      tables[position] = await this.#mergers[position].tables();
    }
    for (const position of sets.keys()) tables[position] = await this.#mergers[position].finished();
    return tables;
  }

  free(): void {
    for (const merger of this.#mergers) merger.free();
    this.#execution.memory.closeAccount(this.#account);
  }

  /** A DISTINCT call is fed in a second pass, over the distinct rows of its keys and its argument. */
  async #readInput(positions: readonly number[]): Promise<void> {
    const [calls, execution, { input }] = [this.#calls, this.#execution, this.#node];
    const plain = calls.areAllDistinct
      ? []
      : positions.map((i): Target => [calls.ofRows(this.#sets[i]), this.#mergers[i]]);
    const distinct = positions.flatMap((position) =>
      calls.distinctArguments.map((argument) => {
        const grouping = calls.distinctRows(this.#sets[position], argument);
        const merger = new Merger(grouping.layout, this.#account, this.#scratch, execution);
        this.#mergers.push(merger);
        return { position, argument, grouping, merger };
      }),
    );
    const rows = through(execution.pipeline(input, calls.exprs), projectStep(calls.exprs, input, execution));
    await this.#group(rows, [...plain, ...distinct.map(({ grouping, merger }): Target => [grouping, merger])]);
    for (const { position, argument, merger } of distinct) {
      const found = groupsSegment(await merger.tables(), { gives: "states" }, execution);
      await this.#group([found], [[calls.ofDistinctRows(this.#sets[position], argument), this.#mergers[position]]]);
      merger.free();
    }
  }

  async #group(rows: Pipeline | Iterable<Segment>, targets: readonly Target[]): Promise<void> {
    const spec = { groupings: targets.map(([each]) => each), account: this.#account, enough: this.#enough };
    for await (const part of runPipeline(rows, step(GROUP, spec, this.#execution), this.#enough < Infinity)) {
      for (const [i, [, merger]] of targets.entries()) await merger.add(part[i]);
      if (this.#enough < Infinity && this.#mergers[0].hasAtLeast(this.#enough)) return;
    }
  }
}

/** Fewer than a frame's rows, so that a sink has that many groups before it would give up grouping or partition them. */
const MAX_WANTED_GROUPS = 2 ** 13;

/** A `DISTINCT` may stop at the first groups, unless that would hide an error in its input. */
const mayStopAt = (wanted: number, node: Aggregate | GroupingSets): boolean =>
  wanted <= MAX_WANTED_GROUPS && node.kind === "Aggregate" && node.aggregations.length === 0 && !planCanFail(node);

/** `wanted` is the most rows that will be read. */
export async function* aggregatePipeline(
  node: Aggregate | GroupingSets,
  execution: Execution,
  wanted = Infinity,
): Pipeline {
  const known = node.kind === "Aggregate" && (await resultFromFooters(node, execution));
  if (known) return yield streamSegment([known], execution);
  const start = performance.now();
  const reduced = await withoutCountedColumns(node, execution);
  const scratch = execution.memory.scratch();
  const aggregator = new Aggregator(reduced, scratch, execution, mayStopAt(wanted, node) ? wanted : Infinity);
  const allKeys = node.groups.map(({ column }) => column.type);
  try {
    const tables = await aggregator.tables().finally(() => scratch.free());
    if (execution.isMeasured) execution.record(node, { ...newMetrics(), milliseconds: performance.now() - start });
    for (const [position, each] of tables.entries()) {
      const set = node.kind === "Aggregate" ? undefined : { allKeys, keys: node.sets[position], position };
      yield groupsSegment(each, { gives: "results", set }, execution);
    }
  } finally {
    aggregator.free();
  }
}
