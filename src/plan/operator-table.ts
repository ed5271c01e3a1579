/** What the rest of rowless needs to know of each kind of operator. A new one fails to compile until it is listed here. */
import type { Plan, PlanKind, PlanOf } from "./operators.ts";

interface OperatorTraits {
  /** `"named"` is one input, and then one for each name that the operator defines. */
  readonly arity: 0 | 1 | 2 | "one or more" | "named";
  /** The layouts that the operator can run on. `"either"` becomes `"rows"` where it calls a user's function. */
  readonly layouts: "batches" | "rows" | "either";
  /** Whether its expressions may call a user's function. */
  readonly callsUserFunctions: boolean;
  /** Whether rules may rewrite its expressions. A check's stay as its table states them. */
  readonly computes: boolean;
  /** Which rows of its first input it gives: all of them once, those that pass a test, some ranks, or new rows. */
  readonly rows: "all" | "tested" | "ranked" | "new";
  /** Whether it gives the columns of its first input, and no others. */
  readonly keepsColumns: boolean;
  /** The order of its rows: that of its inputs, that of its keys with ties as they came, or none that is promised. */
  readonly order: "input" | "keys" | "none";
}

const ON_BATCHES = { layouts: "batches", callsUserFunctions: false } as const;
const ON_EITHER = { layouts: "either", callsUserFunctions: false } as const;
const CALLS_FUNCTIONS = { layouts: "either", callsUserFunctions: true } as const;

const SOURCE = { arity: 0, computes: true, rows: "new", keepsColumns: false, order: "input" } as const;
const PASSES_ALL = { arity: 1, computes: false, rows: "all", keepsColumns: true, order: "input" } as const;
const TOP_K = { arity: 1, computes: true, rows: "ranked", keepsColumns: true, order: "keys" } as const;
const NEW_ROWS = { rows: "new", keepsColumns: false } as const;

export const OPERATORS = {
  Scan: { ...ON_BATCHES, ...SOURCE },
  Values: { ...ON_BATCHES, ...SOURCE },
  Filter: { ...CALLS_FUNCTIONS, ...PASSES_ALL, computes: true, rows: "tested" },
  Project: { ...CALLS_FUNCTIONS, ...PASSES_ALL, computes: true, keepsColumns: false },
  Aggregate: { ...ON_BATCHES, ...NEW_ROWS, arity: 1, computes: true, order: "none" },
  Join: { ...ON_BATCHES, ...NEW_ROWS, arity: 2, computes: true, order: "none" },
  GroupingSets: { ...ON_BATCHES, ...NEW_ROWS, arity: 1, computes: true, order: "none" },
  // A window's rows count as new, because each depends on its neighbours.
  Window: { ...ON_BATCHES, ...NEW_ROWS, arity: 1, computes: true, order: "input" },
  GroupTopK: { ...ON_BATCHES, ...TOP_K, order: "input" },
  Explode: { ...ON_BATCHES, ...NEW_ROWS, arity: 1, computes: true, order: "input" },
  Apply: { ...ON_BATCHES, ...NEW_ROWS, arity: 2, computes: true, order: "none" },
  Cte: { ...ON_EITHER, ...PASSES_ALL, arity: 2 },
  CteScan: { ...ON_BATCHES, ...SOURCE, computes: false },
  Sort: { ...ON_BATCHES, ...PASSES_ALL, computes: true, order: "keys" },
  Limit: { ...ON_EITHER, ...PASSES_ALL, rows: "ranked" },
  TopK: { ...ON_BATCHES, ...TOP_K },
  Union: { ...ON_BATCHES, ...NEW_ROWS, arity: "one or more", computes: false, order: "input" },
  Subquery: { ...ON_EITHER, ...PASSES_ALL, arity: "named" },
  MaskFilter: { ...ON_BATCHES, ...PASSES_ALL, rows: "tested" },
  FlatKnn: { ...ON_BATCHES, ...TOP_K },
  AnnSearch: { ...ON_BATCHES, ...TOP_K },
  Take: { ...ON_BATCHES, ...PASSES_ALL, keepsColumns: false },
  RowInvariantCheck: { ...CALLS_FUNCTIONS, ...PASSES_ALL, layouts: "rows" },
  ColumnarNotNullCheck: { ...ON_BATCHES, ...PASSES_ALL },
  ColumnarCheck: { ...ON_BATCHES, ...PASSES_ALL },
  ColumnarToRow: { ...ON_BATCHES, ...PASSES_ALL },
  RowToColumnar: { ...ON_BATCHES, ...PASSES_ALL },
  Write: { ...ON_BATCHES, ...PASSES_ALL, keepsColumns: false },
  Foreign: { ...ON_BATCHES, ...NEW_ROWS, arity: "one or more", computes: false, order: "input" },
} as const satisfies Record<PlanKind, OperatorTraits>;

export const OPERATOR_KINDS = Object.keys(OPERATORS) as readonly PlanKind[];

export const traitsOf = ({ kind }: Plan): OperatorTraits => OPERATORS[kind];

/**
 * The operators whose entries have these traits. A `default:` that is meant for them says so with `satisfies`, so that
 * a new operator without the traits is a type error there.
 */
export type PlanWith<Traits extends Partial<OperatorTraits>> = PlanOf<
  { [Kind in PlanKind]: (typeof OPERATORS)[Kind] extends Traits ? Kind : never }[PlanKind]
>;

/** An operator whose every row is a row of its first input, unchanged. */
export type PassThrough = PlanWith<{ keepsColumns: true }>;

/** The operators whose expressions `mapExprs` rewrites. */
export const OPERATORS_WITH_EXPRS = OPERATOR_KINDS.filter((kind) => OPERATORS[kind].computes) as readonly PlanWith<{
  computes: true;
}>["kind"][];
