import { RowlessError } from "../errors.ts";
import type { Plan } from "../plan/operators.ts";
import { grouped } from "../source.ts";

const MB = 1024 * 1024;

/** What the operators that hold their input (sorts, joins, aggregations) may hold between them. */
export class MemoryBudget {
  readonly #limit: number;
  readonly #held = new Map<Plan, number>();
  #total = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** Records that an operator now holds this many bytes in all. It says 0 when it is done. */
  hold(node: Plan, bytes: number): void {
    this.#total += bytes - (this.#held.get(node) ?? 0);
    this.#held.set(node, bytes);
    if (bytes === 0 || this.#total <= this.#limit) return;
    const budget = grouped(Math.round(this.#limit / MB));
    throw new RowlessError("limit", `${node.kind} outgrew the memory budget of ${budget} MB`, {
      hint: "run it on Spark with --engine, filter or limit its input, or raise ROWLESS_MEMORY_MB",
    });
  }
}
