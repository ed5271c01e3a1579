import type { Batch } from "../../columnar/vector.ts";
import { threadCount } from "../../common/threads/pool.ts";
import { findExpr } from "../../expr/tree.ts";
import { containsType } from "../../expr/types.ts";
import { probeSideOf } from "../../plan/analysis/derived-masks.ts";
import type { Plan, Scan } from "../../plan/operators.ts";
import { exprsOf, outputOf } from "../../plan/tree.ts";
import { isMergeable } from "../aggregate/feed.ts";
import { aggregateBatches } from "../aggregate/index.ts";
import type { Batches, Execution, Source } from "../execution.ts";
import { HashJoin, isStreaming } from "../join/index.ts";
import { Scanner, type Work } from "../scan/scanner.ts";

/** Finding the operators that can run on each row group of a scan by itself, and so on any thread. */

/** A chain of operators from the top down. Each streams the next, and the last is a scan of Parquet. */
export interface Pipeline {
  readonly operators: readonly Plan[];
  readonly scan: Scan;
}

/** A `TopK` of more rows drops too few of a row group's. */
const MAX_PARTIAL_K = 10_000;

/** The input that an operator takes a row at a time, if it has one. Only the top of a pipeline may hold its input. */
function streamedInputOf(node: Plan, isTop: boolean): Plan | undefined {
  if (node.kind === "Join") return isStreaming(node) ? node[probeSideOf(node)] : undefined;
  if (node.kind === "Filter" || node.kind === "Project") return node.input;
  const endsPipeline =
    node.kind === "Limit" ||
    (node.kind === "TopK" && node.k <= MAX_PARTIAL_K) ||
    (node.kind === "Aggregate" && node.aggregations.every(isMergeable));
  return isTop && endsPipeline ? node.input : undefined;
}

/** Users' functions, masks and opaque values exist only on the calling thread. */
export const canTravel = (node: Plan): boolean =>
  node.kind !== "Limit" &&
  [...outputOf(node), ...exprsOf(node)].every(
    (expr) =>
      !findExpr(
        expr,
        ({ kind, type }) =>
          kind === "UserCall" || kind === "InMask" || containsType(type, (part) => part.kind === "opaque"),
      ),
  );

/** A longer chain is cut, so that looking for one from each operator of a deep plan takes linear time. */
const MAX_OPERATORS = 64;

export function pipelineAt(top: Plan): Pipeline | undefined {
  const operators: Plan[] = [];
  let node: Plan | undefined = top;
  for (; node && operators.length < MAX_OPERATORS; node = streamedInputOf(node, node === top)) {
    operators.push(node);
    if (node.kind === "Scan")
      return node.table.location !== null && threadCount() > 1 && canTravel(node)
        ? { operators, scan: node }
        : undefined;
  }
  return undefined;
}

/** Runs a pipeline on one row group after another. An aggregate at its top gives partial results. */
export class GroupRunner {
  readonly #top: Plan;
  readonly #execution: Execution;
  #work: Work | undefined;

  constructor({ operators, scan }: Pipeline, builds: ReadonlyMap<Plan, Batch>, execution: Execution) {
    let scanner: Scanner | undefined;
    const sourceOf = (node: Plan): Source | null => {
      if (node.kind === "Aggregate") return (inner) => aggregateBatches(node, inner, true);
      if (node.kind === "Join") {
        const join = new HashJoin(node, builds.get(node) as Batch);
        return (inner) => join.batches(inner);
      }
      if (node !== scan) return null;
      return (inner) => {
        scanner ??= new Scanner(scan, inner);
        return scanned(scan, scanner, this.#work as Work, inner);
      };
    };
    this.#top = operators[0];
    this.#execution = execution.within({ sources: new Map(operators.map((node) => [node, sourceOf(node)])) });
  }

  /** One call's batches must be read to their end, or given up, before the next call. */
  batches(work: Work): Batches {
    this.#work = work;
    return this.#execution.unwatched(this.#top);
  }
}

async function* scanned(scan: Scan, scanner: Scanner, work: Work, execution: Execution): AsyncGenerator<Batch> {
  if (!scanner.mayPass(work.group)) return execution.count(scan, "row groups skipped", 1);
  for await (const { batch } of scanner.read(work, scanner.fields)) yield batch;
}
