import type { Rule } from "../src/optimizer/rule.ts";
import { dropProvenChecks } from "./constraints/drop-proven-checks.ts";
import { vectorizeConstraintChecks } from "./constraints/vectorize-constraint-checks.ts";
import { vectorizeNotNullChecks } from "./constraints/vectorize-not-null-checks.ts";
import { aggregateBeforeJoins } from "./cost/aggregate-before-joins.ts";
import { boundGroupsByTopK } from "./cost/bound-groups-by-top-k.ts";
import { carryDependentKeys } from "./cost/carry-dependent-keys.ts";
import { chooseBuildSides } from "./cost/choose-build-sides.ts";
import { maskScansByJoinKeys } from "./cost/mask-scans-by-join-keys.ts";
import { maskSubqueriesByKeys } from "./cost/mask-subqueries-by-keys.ts";
import { orderFilterTerms } from "./cost/order-filter-terms.ts";
import { orderJoins } from "./cost/order-joins.ts";
import { pushSemiJoinsDown } from "./cost/push-semi-joins-down.ts";
import { shareRepeatedQueries } from "./cost/share-repeated-queries.ts";
import { turnJoinsIntoSemiJoins } from "./cost/turn-joins-into-semi-joins.ts";
import { turnSelfJoinsIntoWindows } from "./cost/turn-self-joins-into-windows.ts";
import { eliminateTransitions } from "./layout/eliminate-transitions.ts";
import { deriveMasks } from "./mask/derive-masks.ts";
import { pushMaskIntoLanceSources } from "./mask/push-mask-into-lance-sources.ts";
import { pushMaskIntoScan } from "./mask/push-mask-into-scan.ts";
import { turnAddressesIntoMask } from "./mask/turn-addresses-into-mask.ts";
import { computeBeforeExplode } from "./pushdown/compute-before-explode.ts";
import { decorrelateSubqueries } from "./pushdown/decorrelate-subqueries.ts";
import { dropNeedlessDistincts } from "./pushdown/drop-needless-distincts.ts";
import { dropUnobservedSorts } from "./pushdown/drop-unobserved-sorts.ts";
import { dropUnusedJoins } from "./pushdown/drop-unused-joins.ts";
import { fuseTopK } from "./pushdown/fuse-top-k.ts";
import { inferFiltersAcrossJoins } from "./pushdown/infer-filters-across-joins.ts";
import { inferFiltersFromDisjunctions } from "./pushdown/infer-filters-from-disjunctions.ts";
import { limitRankedGroups } from "./pushdown/limit-ranked-groups.ts";
import { mergeUnionScans } from "./pushdown/merge-union-scans.ts";
import { narrowOuterJoin } from "./pushdown/narrow-outer-join.ts";
import { pruneColumns } from "./pushdown/prune-columns.ts";
import { pushAggregateIntoUnion } from "./pushdown/push-aggregate-into-union.ts";
import { pushFilterIntoJoin } from "./pushdown/push-filter-into-join.ts";
import { pushFilterIntoScan } from "./pushdown/push-filter-into-scan.ts";
import { pushFilterIntoUnion } from "./pushdown/push-filter-into-union.ts";
import { pushFilterThroughAggregate } from "./pushdown/push-filter-through-aggregate.ts";
import { pushFilterThroughGroupingSets } from "./pushdown/push-filter-through-grouping-sets.ts";
import { pushFilterThroughProject } from "./pushdown/push-filter-through-project.ts";
import { pushFilterThroughSort } from "./pushdown/push-filter-through-sort.ts";
import { pushFilterThroughSubquery } from "./pushdown/push-filter-through-subquery.ts";
import { pushFilterThroughWindow } from "./pushdown/push-filter-through-window.ts";
import { pushJoinCondition } from "./pushdown/push-join-condition.ts";
import { pushLimitIntoUnion } from "./pushdown/push-limit-into-union.ts";
import { pushLimitThroughOuterJoin } from "./pushdown/push-limit-through-outer-join.ts";
import { pushLimitThroughProject } from "./pushdown/push-limit-through-project.ts";
import { pushLimitThroughWindow } from "./pushdown/push-limit-through-window.ts";
import { pushSafeCopies } from "./pushdown/push-safe-copies.ts";
import { pushSubqueryThroughJoin } from "./pushdown/push-subquery-through-join.ts";
import { reduceGroupKeys } from "./pushdown/reduce-group-keys.ts";
import { reduceSortKeys } from "./pushdown/reduce-sort-keys.ts";
import { turnOuterJoinsIntoAntiJoins } from "./pushdown/turn-outer-joins-into-anti-joins.ts";
import { fetchColumnsLate } from "./search/fetch-columns-late.ts";
import { liftDistanceThreshold } from "./search/lift-distance-threshold.ts";
import { maskSearchByJoin } from "./search/mask-search-by-join.ts";
import { searchByDistance } from "./search/search-by-distance.ts";
import { useKeywordIndex } from "./search/use-keyword-index.ts";
import { useVectorIndex } from "./search/use-vector-index.ts";
import { collectInLists } from "./simplify/collect-in-lists.ts";
import { dropIdleOperators } from "./simplify/drop-idle-operators.ts";
import { dropUnusedSubqueries } from "./simplify/drop-unused-subqueries.ts";
import { factorDisjunctions } from "./simplify/factor-disjunctions.ts";
import { foldConstants } from "./simplify/fold-constants.ts";
import { inlineCtes } from "./simplify/inline-ctes.ts";
import { mergeFilters } from "./simplify/merge-filters.ts";
import { mergeLimits } from "./simplify/merge-limits.ts";
import { mergeProjections } from "./simplify/merge-projections.ts";
import { mergeRanges } from "./simplify/merge-ranges.ts";
import { propagateConstants } from "./simplify/propagate-constants.ts";
import { pruneEmptyPlans } from "./simplify/prune-empty-plans.ts";
import { simplifyExpressions } from "./simplify/simplify-expressions.ts";
import { simplifyLogic } from "./simplify/simplify-logic.ts";
import { unwrapComparisons } from "./simplify/unwrap-comparisons.ts";

/** The built-in rules, by phase. An operator is offered to its rules in this order. */
export const RULES: readonly Rule[] = [
  foldConstants,
  simplifyLogic,
  factorDisjunctions,
  collectInLists,
  simplifyExpressions,
  unwrapComparisons,
  mergeRanges,
  propagateConstants,
  pruneEmptyPlans,
  dropIdleOperators,
  dropUnusedSubqueries,
  inlineCtes,
  mergeFilters,
  mergeProjections,
  mergeLimits,

  pushFilterIntoScan,
  pushFilterThroughProject,
  pushFilterThroughSubquery,
  pushSubqueryThroughJoin,
  pushFilterThroughWindow,
  limitRankedGroups,
  pushFilterThroughSort,
  pushFilterThroughAggregate,
  pushFilterThroughGroupingSets,
  pushFilterIntoUnion,
  narrowOuterJoin,
  pushFilterIntoJoin,
  pushJoinCondition,
  inferFiltersFromDisjunctions,
  inferFiltersAcrossJoins,
  pushSafeCopies,
  decorrelateSubqueries,
  fuseTopK,
  pushLimitThroughProject,
  pushLimitIntoUnion,
  pushLimitThroughOuterJoin,
  pushLimitThroughWindow,
  turnOuterJoinsIntoAntiJoins,
  dropUnusedJoins,
  dropNeedlessDistincts,
  dropUnobservedSorts,
  reduceSortKeys,
  reduceGroupKeys,
  mergeUnionScans,
  pushAggregateIntoUnion,
  computeBeforeExplode,
  pruneColumns,

  pushMaskIntoScan,
  turnAddressesIntoMask,
  deriveMasks,
  pushMaskIntoLanceSources,

  searchByDistance,
  maskSearchByJoin,
  liftDistanceThreshold,
  fetchColumnsLate,
  // After the late fetch, so that both of its branches are narrow.
  useVectorIndex,
  useKeywordIndex,

  // This runs first, because the checks that it leaves may all be NOT NULLs.
  dropProvenChecks,
  vectorizeNotNullChecks,
  vectorizeConstraintChecks,

  carryDependentKeys,
  turnSelfJoinsIntoWindows,
  orderJoins,
  shareRepeatedQueries,
  // These three split a tree of inner joins, so they follow its ordering and its sharing.
  pushSemiJoinsDown,
  turnJoinsIntoSemiJoins,
  aggregateBeforeJoins,
  maskSubqueriesByKeys,
  boundGroupsByTopK,
  chooseBuildSides,
  maskScansByJoinKeys,
  orderFilterTerms,

  eliminateTransitions,
];
