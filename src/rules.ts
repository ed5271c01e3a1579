/** `rowless/rules`: what a rule author needs. Everything exported here is promised for good. */

export type { Rule, RuleContext } from "./optimizer/rule.ts";
export { decline, defineRule } from "./optimizer/rule.ts";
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
} from "./plan/expr.ts";
export { and, cast, compare, isNull, literal, not, or } from "./plan/expr.ts";
export type { Foreign } from "./plan/foreign.ts";
export type { Mask } from "./plan/masks.ts";
export type {
  Aggregate,
  Aggregation,
  AnnSearch,
  Assignment,
  ColumnarCheck,
  ColumnarNotNullCheck,
  ColumnarToRow,
  Filter,
  FlatKnn,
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
export type { Constraint, TableDefinition } from "./plan/tables.ts";
export { outputOf } from "./plan/tree.ts";
export type { DataType, Value } from "./plan/types.ts";
