import { type PackedBatch, Unpacker } from "../../columnar/transfer.ts";
import { type Batch, sizeOfBatch } from "../../columnar/vector.ts";
import { RowlessError } from "../../common/errors.ts";
import type { Call } from "../../common/threads/pool.ts";
import { areThreadsReady, forget, onThread, threadCount } from "../../common/threads/pool.ts";
import type { Plan, Scan } from "../../plan/operators.ts";
import { mergedBatches } from "../aggregate/index.ts";
import type { Execution, Source } from "../execution.ts";
import { buildSideOf, HashJoin } from "../join/index.ts";
import { materialize } from "../materialize.ts";
import { candidatesOf } from "../scan/candidates.ts";
import type { RecalledWork } from "../scan/kept-masks.ts";
import { workOf } from "../scan/scan.ts";
import { Scanner } from "../scan/scanner.ts";
import { firstInOrder } from "../sort/index.ts";
import { canTravel, GroupRunner, type Pipeline } from "./pipeline.ts";
import { GROUP_TASK, type GroupSummary, type Shipment, shipmentOf } from "./shipment.ts";

/** Running a pipeline on the pool. Row groups are handed out in order and read back in order, failures included. */

/** A scan that touches fewer rows stays on the calling thread. */
const MIN_ROWS = 2 ** 18;
/** Each thread hashes a join's build side for itself, which pays only for a small one. */
const MAX_SHIPPED_ROWS = 2 ** 18;
const MAX_SHIPPED_BYTES = 2 ** 25;

/** Whether a scan reads several row groups that threads can open, with enough rows. A failure is left to the scan itself. */
async function isLarge(scan: Scan, execution: Execution): Promise<boolean> {
  let rows = 0;
  try {
    const { mayPass } = new Scanner(scan, execution);
    for await (const { group } of candidatesOf(scan, mayPass, execution, () => {})) {
      if (!group.origin) return false;
      if (rows > 0 && rows + group.length >= MIN_ROWS) return true;
      rows += group.length;
    }
  } catch (error) {
    if (!(error instanceof RowlessError)) throw error;
  }
  return false;
}

interface Started {
  readonly work: RecalledWork;
  /** Undefined for a row group that is read on the calling thread. */
  readonly call: Call<PackedBatch | GroupSummary> | undefined;
}

/** With `startsSlowly` the first row group is read alone, in case a `Limit` needs no other. */
async function* exchanged(
  pipeline: Pipeline,
  builds: ReadonlyMap<Plan, Batch>,
  startsSlowly: boolean,
  execution: Execution,
): AsyncGenerator<Batch> {
  const { operators, scan } = pipeline;
  const threads = threadCount();
  const started: Started[] = [];
  let shipment: Shipment | undefined;
  let local: GroupRunner | undefined;

  function start(work: RecalledWork, isLocal: boolean): Started {
    const { fragment, group, rows, tested, findings } = work;
    if (isLocal || !group.origin || !areThreadsReady()) return { work, call: undefined };
    shipment ??= shipmentOf(pipeline, builds, execution);
    // A view would be sent with all of its buffer.
    const input = { fragment, offset: group.offset, rows: rows?.slice() ?? null, tested, findings };
    return { work, call: onThread(execution.owner, GROUP_TASK, input, shipment, group.origin) };
  }

  async function* batchesOf({ work, call }: Started): AsyncGenerator<Batch> {
    if (!call) {
      local ??= new GroupRunner(pipeline, builds, execution);
      yield* local.batches(work);
    }
    const unpacker = new Unpacker();
    for await (const part of call ?? []) {
      if ("columns" in part) {
        yield unpacker.unpack(part);
        continue;
      }
      Object.assign(work.findings ?? {}, part.findings);
      execution.count(scan, "row groups on threads", 1);
      for (const [i, metrics] of part.metrics.entries())
        if (metrics) execution.record(operators[i], { ...metrics, milliseconds: metrics.milliseconds / threads });
    }
    work.keep();
  }

  const works = workOf(scan, new Scanner(scan, execution), execution);
  try {
    for (let count = 0; ; count++) {
      const next = await works.next().catch((error: unknown) => ({ error }));
      const isLast = "error" in next || next.done;
      if (!isLast) started.push(start(next.value, startsSlowly && count === 0));
      const ahead = isLast || !started[started.length - 1].call ? 0 : 3 * threads;
      while (started.length > ahead) yield* batchesOf(started.shift() as Started);
      if ("error" in next) throw next.error;
      if (isLast) return;
    }
  } finally {
    for (const { call } of started) call?.stop();
    if (shipment) forget(shipment);
  }
}

/** The batches of a pipeline's top. As many of its operators as can, from the scan up, run on the threads. */
export async function* pipelineBatches({ operators, scan }: Pipeline, execution: Execution): AsyncGenerator<Batch> {
  const [top] = operators;
  const sources = new Map<Plan, Source | null>(operators.map((node) => [node, null]));
  const isEmpty = (top.kind === "Limit" && top.count === 0) || (top.kind === "TopK" && top.k === 0);
  if (isEmpty || !(await isLarge(scan, execution))) return yield* execution.within({ sources }).batches(top);
  // The threads start while the build sides are read.
  if (top.kind !== "Limit") areThreadsReady();
  const builds = new Map<Plan, Batch>();
  const joins = operators.filter((node) => node.kind === "Join");
  try {
    for (const join of joins) {
      const rows = await materialize(join[buildSideOf(join)], join, execution);
      builds.set(join, rows);
      sources.set(join, (inner) => new HashJoin(join, rows).batches(inner));
    }
    const staysHere = (node: Plan): boolean => {
      const rows = builds.get(node);
      return !canTravel(node) || (!!rows && (rows.length > MAX_SHIPPED_ROWS || sizeOfBatch(rows) > MAX_SHIPPED_BYTES));
    };
    const shipped = operators.slice(operators.findLastIndex(staysHere) + 1);
    const [last] = shipped;
    sources.set(last, (inner) => {
      const parts = exchanged({ operators: shipped, scan }, builds, top.kind === "Limit", inner);
      if (last.kind === "Aggregate") return mergedBatches(last, parts, inner);
      return last.kind === "TopK" ? firstInOrder({ ...last }, last.keys, last.k, parts, inner) : parts;
    });
    yield* execution.within({ sources }).batches(top);
  } finally {
    for (const join of joins) execution.memory.hold(join, 0);
  }
}
