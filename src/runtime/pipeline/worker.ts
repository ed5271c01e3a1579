/** A worker's side of a pipeline. */
import { RowlessError } from "../../common/errors.ts";
import { memoized } from "../../common/memoized.ts";
import type { Owner } from "../../common/threads/pool.ts";
import { onForgotten } from "../../common/threads/serve.ts";
import { type Plan, values } from "../../plan/operators.ts";
import type { OperatorMetrics, Step } from "../execution.ts";
import { MemoryBudget } from "../memory.ts";
import { Run } from "../run.ts";
import { Masks } from "../scan/masks.ts";
import { userFunctions } from "../user-functions.ts";
import { tryClaim } from "./claim.ts";
import { Driver, type Steps } from "./driver.ts";
import {
  PIPELINE_TASK,
  type PipelineTask,
  parameterKey,
  type SerializedPipeline,
  type SerializedStep,
  type WorkerOutput,
} from "./serialized.ts";
import { STEP_KINDS } from "./steps.ts";

/** Stands for each step's operator, which stays on the main thread. */
const SOME_NODE: Plan = values([], []);

/** The pieces of one pipeline take turns, since they share its operators. */
class WorkerPipeline {
  readonly #pipeline: SerializedPipeline;
  readonly #memory: MemoryBudget;
  readonly #metrics: Map<Plan, OperatorMetrics>[] = [];
  readonly #owner: Owner;
  readonly #driver: Driver<unknown>;
  #turn: Promise<void> = Promise.resolve();

  constructor(pipeline: SerializedPipeline) {
    this.#pipeline = pipeline;
    this.#memory = new MemoryBudget(pipeline.budget.limit, pipeline.budget.id);
    this.#owner = {
      pause(): undefined {
        if (Atomics.load(pipeline.cancelled, 0)) throw new RowlessError("aborted", "the rows are not wanted");
      },
    };
    const [source, ...operators] = pipeline.steps.map((each) => this.#step(each));
    const sink = operators.pop();
    this.#driver = new Driver({ source, operators, sink, frameRows: pipeline.frameRows } as Steps<unknown>);
    onForgotten(pipeline, () => {
      this.#driver.close();
      this.#memory.release();
    });
  }

  async *run(input: unknown): AsyncGenerator<WorkerOutput, WorkerOutput | undefined> {
    const before = this.#turn;
    let endTurn = (): void => {};
    this.#turn = new Promise((resolve) => {
      endTurn = resolve;
    });
    try {
      await before;
      this.#owner.pause();
      for await (const output of this.#driver.run(input)) {
        if (!output.end) yield output;
        else if (!this.#pipeline.isMeasured) return output;
        else return { ...output, metrics: this.#metrics.map((metrics) => [...metrics.values()]) };
      }
      return undefined;
    } finally {
      for (const metrics of this.#metrics) metrics.clear();
      endTurn();
    }
  }

  #step({ name, spec, parameters, variables, subqueries }: SerializedStep): Step<unknown> {
    const metrics = new Map<Plan, OperatorMetrics>();
    this.#metrics.push(metrics);
    const run = new Run(
      {
        snapshots: new Map(),
        masks: new Masks(new Map()),
        parameter: (wanted) => parameters.get(parameterKey(wanted)) ?? null,
        userFunction: userFunctions({}),
        memory: this.#memory,
        hidesRows: this.#pipeline.hidesRows,
        metrics: this.#pipeline.isMeasured ? metrics : undefined,
      },
      undefined,
      this.#owner,
    );
    const kind = STEP_KINDS.find((each) => each.name === name);
    if (!kind) throw new RowlessError("internal", `no worker knows the step ${name}`);
    return { kind, spec, exprs: [], execution: run.within({ variables, subqueries }), node: SOME_NODE };
  }
}

const started = memoized((pipeline: SerializedPipeline) => new WorkerPipeline(pipeline));

async function* noOutput(): AsyncGenerator<WorkerOutput, undefined> {}

export const PIPELINE_TASK_BODY: PipelineTask = {
  ...PIPELINE_TASK,
  run: ({ input, claim }, pipeline) =>
    claim !== undefined && !tryClaim(pipeline.claims, claim, "worker") ? noOutput() : started(pipeline).run(input),
};
