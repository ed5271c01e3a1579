/** The library's options, and the checks that the type checker does not make for a JavaScript caller. */

import { type ArrowTable, isArrowTable } from "../columnar/arrow/types.ts";
import { RowlessError } from "../common/errors.ts";
import { warningSink } from "../common/warnings.ts";
import type { Settings } from "../compiler/index.ts";
import { RowMask } from "../mask/row-mask.ts";
import type { Rule } from "../optimizer/rule.ts";
import { Attachment } from "./attachment.ts";
import { type Call, intersectMasks } from "./call.ts";
import { checkedEntries, checkedNames, checkedRestrictions, checkedRules, checkNames, optionError } from "./checks.ts";
import { deepCopy } from "./copy.ts";

/** The path or `s3://` URI of a file or a folder, an Arrow table, or an array of objects. */
export type TableSource = string | ArrowTable | readonly object[];

export interface RowlessOptions {
  /** By name. */
  readonly tables?: Readonly<Record<string, TableSource>>;
  /** The bodies of the functions that scripts declare with `CREATE FUNCTION`. Compiling never calls them. */
  readonly functions?: Readonly<Record<string, (...args: never[]) => unknown>>;
  /** Rules made with `defineRule`. Each runs after the built-in rules of its phase. */
  readonly rules?: readonly Rule[];
  /** Where plans run: `duckdb`, or a Spark Connect server, `sc://host:port`. A call may name another. */
  readonly engine?: string;
  /** Without it, warnings go to `process.emitWarning`, once for each kind and table. */
  readonly onWarning?: (message: string) => void;
}

type Scalar = null | boolean | number | bigint | string | Date | Uint8Array;

type TypedArray =
  | Int8Array
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | BigInt64Array
  | BigUint64Array
  | Float32Array
  | Float64Array;

/** An array of numbers is a vector, except as the list of an `IN (:list)`. An object is a struct, and a `Map` is a map. */
export type ParameterValue =
  | Scalar
  | TypedArray
  | readonly ParameterValue[]
  | ReadonlyMap<Scalar, ParameterValue>
  | { readonly [field: string]: ParameterValue | undefined };

/** Unlike a `Record`, this constraint is met by an interface. */
export type ParameterValues<P> = object & { readonly [Name in keyof P]: ParameterValue | undefined };

type ParameterRecord = Readonly<Record<string, ParameterValue>>;

export interface QueryOptions<P = ParameterRecord> {
  /** The value of each `:name`. */
  readonly params?: P;
  /** By the name of a table, to restrict every read of it, or of a mask declared `EXTERNAL`. */
  readonly masks?: Readonly<Record<string, RowMask>>;
  /** By the name of a table: a predicate, which may have parameters and subqueries, that restricts every read of it. */
  readonly restrict?: Readonly<Record<string, string>>;
  /** For text that is not trusted: it must be one query, and may read only these tables. Restrictions may read others. */
  readonly sandbox?: readonly string[];
  /** Tables for this call alone, in place of any that have their names. */
  readonly tables?: Readonly<Record<string, TableSource>>;
  /** The names of rules to switch off. */
  readonly disable?: readonly string[];
  /** Ignore vector indexes. */
  readonly exact?: boolean;
  /** How many lists an index search probes. Fewer is faster, and misses more. */
  readonly probes?: number;
  /** The share of the true nearest rows that an index search aims for, on average. The default is 0.98. */
  readonly recall?: number;
  /** Where this call runs: `duckdb`, or a Spark Connect server, `sc://host:port`. */
  readonly engine?: string;
  readonly signal?: AbortSignal;
  /** A write to a Delta table is skipped if the table has this version, or a later one, from this application. */
  readonly txn?: { readonly app: string; readonly version: number };
}

export interface OptimizeOptions<P = ParameterRecord> extends QueryOptions<P> {
  /** Gives each query and insert as that engine's SQL, in place of plan text. */
  readonly format?: "spark-sql" | "duckdb-sql";
}

export const INSTANCE_OPTIONS = ["tables", "functions", "rules", "engine", "onWarning"] as const;
export const QUERY_OPTIONS = [
  "params",
  "masks",
  "restrict",
  "sandbox",
  "tables",
  "disable",
  "exact",
  "probes",
  "recall",
  "engine",
  "signal",
  "txn",
] as const;

export const checkedEngine = (engine: unknown): string | undefined =>
  engine === undefined || typeof engine === "string"
    ? engine
    : optionError("engine", "a string such as duckdb or sc://host:port", engine);

/** @internal */
export const checkedTable = (name: string, table: unknown, what: string): Attachment =>
  (typeof table === "string" && table !== "") || isArrowTable(table) || Array.isArray(table)
    ? new Attachment(name, table)
    : optionError(what, "a path, an Arrow table or an array of objects", table);

/** @internal */
export const checkedTables = (tables: unknown): Attachment[] =>
  checkedEntries(tables, "tables").map(([name, table]) => checkedTable(name, table, `tables.${name}`));

/** @internal */
export function instanceSettings({ functions, rules = [], onWarning }: RowlessOptions): Settings {
  for (const [name, body] of checkedEntries(functions, "functions"))
    if (typeof body !== "function") optionError(`functions.${name}`, "a function", body);
  if (onWarning !== undefined && typeof onWarning !== "function") optionError("onWarning", "a function", onWarning);
  return {
    functions: { ...functions },
    rules: checkedRules(rules),
    onWarning: warningSink(onWarning),
  };
}

function checkedTxn(txn: NonNullable<QueryOptions["txn"]>): Call["txn"] {
  checkNames(txn, ["app", "version"]);
  const { app, version } = txn;
  if (typeof app !== "string" || app === "") optionError("txn.app", "a name", app);
  if (!(Number.isSafeInteger(version) && version >= 0))
    optionError("txn.version", "a whole number, 0 or more", version);
  return { app, version };
}

/** @internal The result shares nothing with the options that the caller could change, but for Arrow buffers. */
export function checkedCall(options: QueryOptions<object>): Call {
  checkNames(options, QUERY_OPTIONS);
  const { params, masks, restrict, sandbox, tables, disable = [], exact, probes, recall, engine, signal } = options;
  if (recall !== undefined && !(typeof recall === "number" && recall > 0 && recall <= 1))
    optionError("recall", "a number above 0, and at most 1", recall);
  if (recall !== undefined && probes !== undefined) throw new RowlessError("usage", "give recall or probes, not both");
  if (exact !== undefined && typeof exact !== "boolean") optionError("exact", "true or false", exact);
  if (probes !== undefined && !(Number.isSafeInteger(probes) && probes > 0))
    optionError("probes", "a whole number, 1 or more", probes);
  if (signal !== undefined && typeof signal?.aborted !== "boolean") optionError("signal", "an AbortSignal", signal);
  const named = checkedEntries(masks, "masks").map(([table, mask]) =>
    mask instanceof RowMask ? { table, mask } : optionError(`masks.${table}`, "a RowMask", mask),
  );
  return {
    params: checkedEntries(params, "params").map(([name, value]) => [name, deepCopy(value)]),
    masks: intersectMasks(named),
    restrictions: checkedRestrictions(restrict),
    sandbox: sandbox === undefined ? undefined : checkedNames("sandbox", "table", sandbox),
    tables: checkedTables(tables),
    disable: checkedNames("disable", "rule", disable),
    exact,
    probes,
    recall,
    txn: options.txn === undefined ? undefined : checkedTxn(options.txn),
    engine: checkedEngine(engine),
    signal,
  };
}
