/** `rowless/rules`: what a rule author needs. Everything exported here is promised for good. */

export type {
  Call,
  Case,
  Cast,
  Coalesce,
  Column,
  Compare,
  Expr,
  GetField,
  InList,
  InMask,
  InSubquery,
  IsNull,
  Junction,
  Literal,
  Not,
  Parameter,
  UserCall,
} from "./expr/expr.ts";
export { and, cast, compare, conjunctsOf, isLiteral, isNull, literal, not, or } from "./expr/expr.ts";
export type { Mask } from "./expr/masks.ts";
export {
  byPosition,
  columnsIn,
  findExpr,
  idsOf,
  sameExpr,
  substitute,
  transformExpr,
  userCallIn,
  usesOnly,
} from "./expr/tree.ts";
export type { DataType, Value } from "./expr/types.ts";
export { call, parameter } from "./optimizer/builders.ts";
export type { Outcome, Rule, RuleContext } from "./optimizer/rule.ts";
export { decline, defineRule } from "./optimizer/rule.ts";
export {
  canFailReason,
  definitionsOf,
  describeExpr,
  INLINING_DECLINES,
  obstacleToInlining,
  splitConjuncts,
  weightOf,
} from "./plan/analysis/moving.ts";
export { canFail, holdsCheck, maxCardinality, picksByRank, rejectsNull } from "./plan/analysis/properties.ts";
export { namesUsedIn } from "./plan/analysis/uses.ts";
export { hasUnlikeEquals } from "./plan/analysis/variables.ts";
export type { Foreign } from "./plan/foreign.ts";
export { JOIN_TYPES } from "./plan/join-types.ts";
export { OPERATORS_WITH_EXPRS } from "./plan/operator-table.ts";
export type {
  Aggregate,
  Aggregation,
  AnnSearch,
  Apply,
  Assignment,
  ColumnarCheck,
  ColumnarNotNullCheck,
  ColumnarToRow,
  Cte,
  CteScan,
  Filter,
  FlatKnn,
  GroupingSets,
  GroupTopK,
  Join,
  Limit,
  MaskFilter,
  Plan,
  Project,
  RowInvariantCheck,
  RowToColumnar,
  Scan,
  Sort,
  SortKey,
  Subquery,
  Take,
  TopK,
  Union,
  Values,
  Window,
  Write,
} from "./plan/operators.ts";
export {
  aggregate,
  columnarCheck,
  columnarNotNullCheck,
  filter,
  filterBy,
  flatKnn,
  isEmpty,
  isPassedOn,
  join,
  limit,
  maskFilter,
  project,
  rowInvariantCheck,
  scan,
  sort,
  take,
  topK,
  union,
  values,
  write,
} from "./plan/operators.ts";
export { assignColumns, sameColumns, selectColumns } from "./plan/select.ts";
export type { Constraint, TableDefinition } from "./plan/tables.ts";
export { exprsOf, inputsOf, mapExprs, mapInputs, operatorsOf, outputOf } from "./plan/tree.ts";
