/** What the caller of one run chooses, apart from what the script was compiled with. */

import type { Engine } from "../backends/backend.ts";
import type { Plan } from "../plan/operators.ts";
import type { OperatorMetrics } from "../runtime/execution.ts";
import type { Cache } from "../runtime/reuse/cache.ts";
import type { Txn } from "../storage/table.ts";
import type { Declarations } from "./declarations.ts";

export interface RunOptions {
  readonly signal?: AbortSignal | undefined;
  /** Called as each plan starts, with the metrics that fill in while it runs. */
  readonly watch?: ((metrics: ReadonlyMap<Plan, Readonly<OperatorMetrics>>) => void) | undefined;
  /** Where statements keep masks and columns for later ones. */
  readonly cache?: Cache | undefined;
  /** Where the script's declarations are kept. By default they end with the run. */
  readonly declarations?: Declarations | undefined;
  /** The engine that runs the plans. Without one they run locally. */
  readonly engine?: Engine | undefined;
  /** Recorded by each write, which is skipped if its table has it already. */
  readonly txn?: Txn | undefined;
  /** Whether the result only goes on to `toArrow`, and so may be in Arrow's layout. */
  readonly isForArrow?: boolean | undefined;
  /** When the call began, by `performance.now()`. A query may see its tables as they were at any later time. */
  readonly calledAt?: number | undefined;
  /** Receives the progress of work other than a plan, such as an index build. */
  readonly report?: ((progress: string) => void) | undefined;
}
