import { withValidity } from "../../columnar/encoded.ts";
import { gather } from "../../columnar/gather.ts";
import type { ColumnVector, FixedVector, Selection } from "../../columnar/vector.ts";
import { fixedVector } from "../../columnar/vector.ts";
import type { DataType } from "../../expr/types.ts";
import { INT, isFloating } from "../../expr/types.ts";
import type { Aggregation } from "../../plan/operators.ts";
import { firstRows, KeyTable, presentRows } from "../hash/table.ts";
import type { Accumulator } from "./accumulator.ts";
import { Count } from "./accumulator.ts";
import { extreme } from "./extremes.ts";
import { Median, Variance } from "./statistics.ts";
import { ExactSum, FloatSum } from "./sums.ts";

function accumulatorOf(aggregation: Aggregation, argument: DataType): Accumulator {
  switch (aggregation.name) {
    case "count":
      return new Count();
    case "min":
    case "max":
      return extreme(argument, aggregation.name === "max");
    case "sum":
    case "avg":
      return isFloating(argument) ? new FloatSum(aggregation) : new ExactSum(aggregation, argument);
    case "stddev_samp":
    case "stddev_pop":
    case "var_samp":
    case "var_pop":
      return new Variance(aggregation.name);
    case "median":
      return new Median();
  }
}

/** Whether it can be computed in pieces with the very same result. A sum of floats depends on the order of its terms. */
export function isMergeable({ name, argument, distinct }: Aggregation): boolean {
  if (name === "min" || name === "max") return true;
  const isExactSum = (name === "sum" || name === "avg") && argument !== null && !isFloating(argument.type);
  return !distinct && (name === "count" || isExactSum);
}

/** Gives an accumulator the rows that count: not nulls and, under DISTINCT, not a value that its group has had. */
export class Feed {
  readonly accumulator: Accumulator;
  readonly #seen: KeyTable | null;
  readonly #isGrouped: boolean;

  constructor(aggregation: Aggregation, isGrouped: boolean) {
    const { name, argument, distinct } = aggregation;
    this.accumulator = argument ? accumulatorOf(aggregation, argument.type) : new Count();
    this.#seen = distinct && name !== "min" && name !== "max" ? new KeyTable(isGrouped ? 2 : 1) : null;
    this.#isGrouped = isGrouped;
  }

  get bytes(): number {
    return this.accumulator.bytes + (this.#seen?.bytes ?? 0);
  }

  add(ids: Int32Array, argument: ColumnVector | undefined): void {
    let groups: ColumnVector = fixedVector(INT, ids, null);
    let values = argument ?? groups;
    const keep = (rows: Selection): void => {
      groups = gather(groups, rows);
      values = gather(withValidity(values, null), rows);
    };
    if (values.validity !== null) keep(presentRows(values.validity, ids.length));
    if (this.#seen) {
      const before = this.#seen.size;
      const pairs = this.#seen.add({ length: values.length, columns: this.#isGrouped ? [groups, values] : [values] });
      keep(firstRows(pairs, before, this.#seen.size));
    }
    this.accumulator.add((groups as FixedVector).values as Int32Array, values);
  }
}
