import { clip } from "../../common/source.ts";
import type { Expr } from "../../expr/expr.ts";
import { isRemote } from "../../plan/formats.ts";
import type { Plan } from "../../plan/operators.ts";
import { operatorsOf } from "../../plan/tree.ts";
import { checkExprs } from "../sql/expr.ts";
import { ordersDifferently } from "./sql/functions.ts";
import { typeText, unsupportedOnDuckDb } from "./sql/text.ts";

/** The expressions whose values an operator puts in order. */
function orderedBy(node: Plan): readonly (Expr | null)[] {
  const isExtreme = ({ name }: { readonly name: string }): boolean => name === "min" || name === "max";
  return [
    ...("keys" in node ? node.keys.map(({ expr }) => expr) : []),
    ...("orderBy" in node ? node.orderBy.map(({ expr }) => expr) : []),
    ...("aggregations" in node ? node.aggregations.filter(isExtreme).map(({ argument }) => argument) : []),
    ...("calls" in node ? node.calls.filter(isExtreme).flatMap(({ args }) => args) : []),
  ];
}

/** Throws an error that names the first part of the plan that DuckDB cannot run. DuckDB is not loaded. */
export function checkDuckDbSupports(plan: Plan): void {
  for (const node of operatorsOf(plan)) {
    if ("table" in node && isRemote(node.table)) throw unsupportedOnDuckDb(`the Spark table ${clip(node.table.name)}`);
    if (orderedBy(node).some((expr) => expr && ordersDifferently(expr.type)))
      throw unsupportedOnDuckDb("putting arrays or structs in order");
    if ("aggregations" in node && node.aggregations.some(({ name }) => name === "collect_list"))
      throw unsupportedOnDuckDb("collect_list");
    if (node.kind === "Explode") throw unsupportedOnDuckDb("LATERAL VIEW");
    checkExprs(node, typeText, unsupportedOnDuckDb);
  }
}
