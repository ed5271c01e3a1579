/** The parts of an expression that Spark SQL writes in its own way. */

import type { Call, Cast } from "../../../expr/expr.ts";
import { type DataType, type Field, isFloating, type Value } from "../../../expr/types.ts";
import { functionOf } from "../../../functions/scalar.ts";
import { ExprWriter } from "../../sql/expr.ts";
import { castSql } from "./casts.ts";
import { SPARK_FUNCTIONS } from "./functions.ts";
import { castTo, literalSql, needsLocalRun, quoted } from "./text.ts";
import { Variables } from "./variables.ts";

export class SparkExprWriter extends ExprWriter {
  readonly variables = new Variables();
  protected readonly literal = literalSql;
  protected readonly unsupported = needsLocalRun;

  protected field(struct: string, { name }: Field): string {
    return `${struct}.${quoted(name)}`;
  }

  protected cast(cast: Cast, operand: string): string {
    return castSql(operand, cast.operand.type, cast.type, false, this.variables);
  }

  protected call(call: Call, args: readonly string[]): string {
    const text = SPARK_FUNCTIONS[functionOf(call).name](args, call, this.variables);
    // Spark's rules for these types differ in places, so the result is given the type that rowless found.
    return call.type.kind === "decimal" || call.type.kind === "timestamp" ? castTo(call.type, text) : text;
  }

  /** Spark makes a long list a hash set, in which -0 is not 0. Adding 0 to a float turns -0 into 0. */
  protected override inList(operand: string, values: readonly Value[], type: DataType): string {
    if (!isFloating(type)) return super.inList(operand, values, type);
    const normalized = values.map((value) => (value === null ? null : (value as number) + 0));
    return super.inList(`(${operand} + ${literalSql(0, type)})`, normalized, type);
  }
}

/** Makes an expression nondeterministic, so that Spark neither moves nor folds it. */
export const pin = (text: string): string => `if(spark_partition_id() >= 0, ${text}, NULL)`;

/**
 * Outside a filter, Spark's own IN over a subquery gives FALSE where SQL says NULL. On both sides of a left join it is
 * refused, so there an array is searched, which is slow.
 */
export function inSubquery(operand: string, relation: string, spansJoin: boolean): string {
  const isAmong = spansJoin
    ? `array_contains((SELECT collect_set(value) FROM ${relation}), ${operand})`
    : `${operand} IN (SELECT value FROM ${relation})`;
  const isSure = `${operand} IS NOT NULL AND (SELECT count(*) - count(value) FROM ${relation}) = 0`;
  return `CASE WHEN ${isAmong} THEN TRUE WHEN (SELECT count(*) FROM ${relation}) = 0 OR ${isSure} THEN FALSE END`;
}
