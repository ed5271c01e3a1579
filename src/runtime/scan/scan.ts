/** Reading a table in address order. */

import type { Scan } from "../../plan/operators.ts";
import type { Execution } from "../execution.ts";
import { filesWithoutKeys } from "../reuse/key-filters.ts";
import { type CandidateOptions, candidatesOf } from "./candidates.ts";
import { type CachedRowGroupTask, KeptMasks, uncachedTask, unrecalled } from "./kept-masks.ts";
import { allPassOf, type MayMatch } from "./prune.ts";
import { statisticsPruner } from "./scanner.ts";

interface WorkOptions extends CandidateOptions {
  /** Rules out more row groups. */
  readonly isWanted?: MayMatch | undefined;
}

/** The row groups that a scan must read, with what earlier queries found out about each. */
export async function* rowGroupTasksOf(
  scan: Scan,
  execution: Execution,
  options: WorkOptions,
): AsyncGenerator<CachedRowGroupTask> {
  const pruner = statisticsPruner(scan, execution);
  const { isWanted, among } = options;
  const ruledOut =
    among || pruner.equatedFields.size === 0 ? undefined : await filesWithoutKeys(scan, pruner, execution);
  const mayPass: MayMatch = ruledOut ? (part) => !ruledOut.has(part) && pruner.mayPass(part) : pruner.mayPass;
  const isRead: MayMatch = isWanted ? (part) => isWanted(part) && mayPass(part) : mayPass;
  const allPass = scan.table.location === null || scan.derives ? undefined : allPassOf(scan, execution.environment);
  let kept: KeptMasks | undefined;
  for await (const candidate of candidatesOf(scan, isRead, execution, options)) {
    const work = unrecalled(scan, candidate);
    if (work) yield work;
    else if (allPass && (candidate.group.members ?? [candidate.group]).every(allPass))
      yield uncachedTask(candidate, "all");
    else {
      kept ??= new KeptMasks(scan, execution);
      yield await kept.recall(candidate);
    }
  }
}
