/** Keeps what `explain --analyze` shows of each operator. */
import type { Plan } from "../plan/operators.ts";
import { operatorsOf } from "../plan/tree.ts";
import { newMetrics, type OperatorMetrics } from "./execution.ts";

/** `Execution` describes the methods that it has too. */
export class Meter {
  readonly #metrics: Map<Plan, OperatorMetrics>;

  constructor(metrics: Map<Plan, OperatorMetrics>) {
    this.#metrics = metrics;
  }

  /** An operator has metrics once it is started, even if it gives no row. */
  metricsOf(node: Plan): OperatorMetrics {
    const metrics = this.#metrics.get(node) ?? newMetrics();
    this.#metrics.set(node, metrics);
    return metrics;
  }

  count(node: Plan, label: string, amount: number): void {
    const metrics = this.metricsOf(node);
    if (label === "rows") metrics.rows += amount;
    else metrics.counts.set(label, (metrics.counts.get(label) ?? 0) + amount);
  }

  record(node: Plan, { rows, bytes, milliseconds, counts }: OperatorMetrics): void {
    const metrics = this.metricsOf(node);
    metrics.rows += rows;
    metrics.bytes += bytes;
    metrics.milliseconds += milliseconds;
    for (const [label, amount] of counts) this.count(node, label, amount);
  }

  measureAs(copy: Plan, node: Plan): void {
    this.#metrics.set(copy, this.metricsOf(node));
  }

  markCounts(plan: Plan): () => void {
    const marks = Array.from(operatorsOf(plan), (node) => ({
      node,
      before: structuredClone(this.#metrics.get(node) ?? newMetrics()),
    }));
    return () => {
      for (const { node, before } of marks) {
        const metrics = this.#metrics.get(node);
        if (metrics) Object.assign(metrics, before, { milliseconds: metrics.milliseconds });
      }
    };
  }

  /** Passes on an operator's parts. The time that their reader takes is not counted. */
  async *measured<Part extends { readonly length: number }>(
    node: Plan,
    start: () => AsyncIterable<Part>,
    sizeOf?: (part: Part) => number,
  ): AsyncGenerator<Part> {
    const metrics = this.metricsOf(node);
    let resumed = performance.now();
    for await (const part of start()) {
      metrics.milliseconds += performance.now() - resumed;
      metrics.rows += part.length;
      metrics.bytes += sizeOf?.(part) ?? 0;
      yield part;
      resumed = performance.now();
    }
    metrics.milliseconds += performance.now() - resumed;
  }
}
