import { Packer, unpackBatch } from "../../columnar/transfer.ts";
import { memoized } from "../../common/memoized.ts";
import { signalOfKept } from "../../common/threads/serve.ts";
import type { Plan } from "../../plan/operators.ts";
import { rowGroupsFrom } from "../../storage/formats/data-file.ts";
import type { GroupOrigin, RowGroup } from "../../storage/table.ts";
import type { OperatorMetrics } from "../execution.ts";
import { MemoryBudget } from "../memory.ts";
import { Run } from "../run.ts";
import { Masks } from "../scan/masks.ts";
import { userFunctions } from "../user-functions.ts";
import { Members, type ValueSet } from "../value-set.ts";
import { GroupRunner } from "./pipeline.ts";
import { GROUP_TASK, type GroupTask, parameterKey, type Shipment } from "./shipment.ts";

/** A thread's side of an exchange: it runs a shipped pipeline on the row groups that it is sent. */

/** One shipment on this thread. Its row groups take turns, since they share its operators. */
class Station {
  readonly metrics = new Map<Plan, OperatorMetrics>();
  readonly runner: GroupRunner;
  turn: Promise<void> = Promise.resolve();
  #open: { readonly origin: GroupOrigin; readonly groups: Promise<RowGroup[]> } | undefined;

  constructor(shipment: Shipment) {
    const { pipeline, parameters, variables, keyMasks } = shipment;
    const subqueries = new Map<string, ValueSet>();
    for (const [name, { type, members }] of shipment.subqueries) {
      const set = new Members(type);
      for (const vector of members) set.add(vector);
      subqueries.set(name, set);
    }
    const run = new Run({
      snapshots: new Map(),
      masks: new Masks(new Map()),
      parameter: (wanted) => parameters.get(parameterKey(wanted)) ?? null,
      userFunction: userFunctions({}),
      memory: new MemoryBudget(shipment.memoryLimit),
      hidesRows: shipment.hidesRows,
      signal: signalOfKept(shipment),
      metrics: this.metrics,
    });
    const builds = new Map(Array.from(shipment.builds, ([join, rows]) => [join, unpackBatch(rows)]));
    const execution = run.within({ variables, subqueries, keyMasks: new Map([[pipeline.scan, keyMasks]]) });
    this.runner = new GroupRunner(pipeline, builds, execution);
  }

  async groupAt(origin: GroupOrigin, offset: number): Promise<RowGroup> {
    if (this.#open?.origin !== origin) this.#open = { origin, groups: rowGroupsFrom(origin) };
    return (await this.#open.groups).find((group) => group.offset === offset) as RowGroup;
  }
}

const stationOf = memoized((shipment: Shipment) => new Station(shipment));

export const GROUP_TASK_BODY: GroupTask = {
  ...GROUP_TASK,
  async *run(input, shipment, origin) {
    const station = stationOf(shipment);
    const before = station.turn;
    let endTurn = (): void => {};
    station.turn = new Promise((resolve) => {
      endTurn = resolve;
    });
    try {
      await before;
      station.metrics.clear();
      const packer = new Packer();
      const group = await station.groupAt(origin, input.offset);
      for await (const batch of station.runner.batches({ ...input, group }))
        yield { part: packer.pack(batch), moved: packer.buffers };
      const metrics = shipment.pipeline.operators.map((node) => station.metrics.get(node));
      yield { part: { findings: input.findings, metrics }, moved: [] };
    } finally {
      endTurn();
    }
  },
};
