/** `rowless/rules`: what a rule author needs. docs/writing-rules.md documents each export. */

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
export { and, cast, compare, conjunctsOf, isNull, literal, not, or } from "./expr/expr.ts";
export type { Mask } from "./expr/masks.ts";
export {
  byPosition,
  columnsIn,
  findExpr,
  sameExpr,
  substitute,
  transformExpr,
  userCallIn,
  usesOnly,
} from "./expr/tree.ts";
export type { DataType, Value } from "./expr/types.ts";
export { aggregation, call, parameter } from "./optimizer/builders.ts";
export type { Outcome, Rule, RuleContext } from "./optimizer/rule.ts";
export { decline, defineRule } from "./optimizer/rule.ts";
export { determines, isUniqueOn, type UniqueKey, uniqueKeysOf } from "./plan/analysis/keys.ts";
export { obstacleToInlining, splitConjuncts } from "./plan/analysis/moving.ts";
export { canFail, holdsCheck, maxCardinality, picksByRank, rejectsNull } from "./plan/analysis/properties.ts";
export { hasUnlikeEquals } from "./plan/analysis/variables.ts";
export type { Foreign } from "./plan/foreign.ts";
export { JOIN_TYPES } from "./plan/join-types.ts";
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
  Explode,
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
  flatKnn,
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
export { assignColumns, selectColumns } from "./plan/select.ts";
export type { Constraint, TableDefinition } from "./plan/tables.ts";
export { exprsOf, inputsOf, mapExprs, mapInputs, operatorsOf, outputOf } from "./plan/tree.ts";
