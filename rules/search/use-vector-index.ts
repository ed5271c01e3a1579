import { clip } from "../../src/common/source.ts";
import type { Call } from "../../src/expr/expr.ts";
import { printName } from "../../src/expr/print-names.ts";
import { byPosition, columnsIn, substitute } from "../../src/expr/tree.ts";
import { nameKey } from "../../src/expr/types.ts";
import { decline, defineRule } from "../../src/optimizer/rule.ts";
import { metricOf, metricOfIndex } from "../../src/plan/indexes.ts";
import { type FlatKnn, type Scan, union } from "../../src/plan/operators.ts";
import { mapExprs } from "../../src/rules.ts";

/**
 * FlatKnn over Scan  →  FlatKnn over Union (AnnSearch over Scan indexed=i, FlatKnn over Scan unindexed=i)
 *
 * Both scans keep the mask and the refine, as prefilters. The flat branch is there even when the index covers the whole
 * table: which fragments it covers is settled when the plan runs, so a plan that is kept still sees rows appended later.
 * This is the one rule that trades accuracy for speed, which the user asks for by creating the index.
 */
export const useVectorIndex = defineRule({
  name: "use-vector-index",
  summary: "Search a vector index, and the fragments that it does not cover flat.",
  phase: "search",
  on: ["FlatKnn"],
  declines: {
    exact: "The call asks for an exact search.",
    "other-metric": "The column's index was built for another metric.",
  },
  apply(search, { newColumn, indexes, exact, probes }) {
    const scan = search.input;
    if (scan.kind !== "Scan" || scan.coverage || scan.table.asOf || indexes.length === 0) return undefined;
    const [ranked] = columnsIn(search.distance);
    const onColumn = indexes.filter(
      ({ table, column }) => table === scan.table.name && nameKey(column) === nameKey(ranked.name),
    );
    if (onColumn.length === 0) return undefined;
    const metric = metricOf(search.distance as Call);
    const index = onColumn.find((candidate) => metricOfIndex(candidate) === metric);
    const label = `index ${clip(printName((index ?? onColumn[0]).name))}`;
    if (!index)
      return decline("other-metric", `${label} is for the metric ${metricOfIndex(onColumn[0])}, not ${metric}`);
    if (exact) return decline("exact", `${label} is not used, because the search is to be exact`);

    const branch = (side: "indexed" | "unindexed"): FlatKnn => {
      const columns = scan.columns.map(({ name, type }) => newColumn(name, type));
      const renamed = byPosition(scan.columns, columns);
      const refine = scan.refine && substitute(scan.refine, renamed);
      const input: Scan = { ...scan, columns, refine, coverage: { index: index.name, side } };
      return mapExprs({ ...search, input }, (expr) => substitute(expr, renamed)) as FlatKnn;
    };
    const indexed = { ...branch("indexed"), kind: "AnnSearch", probes: probes ?? index.probes } as const;
    return { ...search, input: union(scan.columns, [indexed, branch("unindexed")]) };
  },
});
