/** Keys that are equal only where two runs of a plan must give the same rows. */

import { createHash } from "node:crypto";
import { serialize } from "node:v8";
import { memoized } from "../../common/memoized.ts";
import type { Parameter } from "../../expr/expr.ts";
import type { MaskSet } from "../../expr/masks.ts";
import { printType } from "../../expr/print-type.ts";
import { columnsIn } from "../../expr/tree.ts";
import type { Value } from "../../expr/types.ts";
import type { FragmentIdentity } from "../../mask/identity.ts";
import { isAddressField } from "../../plan/analysis/addresses.ts";
import { splitRefine } from "../../plan/analysis/derived-masks.ts";
import { maskSetsIn, subexpressionsIn, tablesReadBy } from "../../plan/analysis/uses.ts";
import { freeVariablesOf } from "../../plan/analysis/variables.ts";
import { readsOf } from "../../plan/ctes.ts";
import type { Plan, Scan } from "../../plan/operators.ts";
import { printPlan } from "../../plan/print/plan.ts";
import type { TableDefinition } from "../../plan/tables.ts";
import { operatorsOf } from "../../plan/tree.ts";
import type { Fragment, GroupOrigin, RowGroup, Snapshot } from "../../storage/table.ts";
import type { Execution } from "../execution.ts";
import type { ValueSet } from "../value-set.ts";

/** A plan's text, and all that it takes from outside itself. */
interface Outline {
  readonly text: string;
  readonly parameters: readonly Parameter[];
  readonly subqueries: readonly string[];
  readonly sets: readonly MaskSet[];
}

export const digestOf = (data: string | Uint8Array): string => createHash("sha256").update(data).digest("base64");

/** Null for a plan that may give other rows each time, or that reads what has no key. */
const outlineOf = memoized((plan: Plan): Outline | null => {
  const free = freeVariablesOf(plan);
  const parameters = subexpressionsIn(plan, "Parameter").filter(
    ({ isVariable, name }) => !isVariable || free.has(name),
  );
  const readsOutside = (node: Plan): boolean =>
    node.kind === "CteScan" ? readsOf(node.name, plan).length > 0 : node.kind === "Scan" && node.coverage !== undefined;
  if (parameters.some(({ isClock }) => isClock) || subexpressionsIn(plan, "UserCall").length > 0) return null;
  if (operatorsOf(plan).some(readsOutside)) return null;
  return {
    text: digestOf(JSON.stringify([printPlan(plan), parameters.map(({ type }) => printType(type))])),
    parameters,
    subqueries: subexpressionsIn(plan, "InSubquery").map(({ name }) => name),
    sets: maskSetsIn(plan),
  };
});

let lastId = 0;

/** Bitmaps and sets of addresses never change, so one is known by its identity. */
export const idOf = memoized((_: object): number => ++lastId);

/** A list of 64-bit integers as its bytes, which are made many times quicker than `serialize` makes them. */
function packed(list: object): Uint8Array | undefined {
  if (!Array.isArray(list)) return undefined;
  const integers = new BigInt64Array(list.length);
  for (let i = 0; i < list.length; i++) {
    if (typeof list[i] !== "bigint") return undefined;
    integers[i] = list[i];
    if (integers[i] !== list[i]) return undefined;
  }
  return new Uint8Array(integers.buffer);
}

const listKeyOf = memoized((list: object): string => {
  const bytes = packed(list);
  return bytes ? `integers ${digestOf(bytes)}` : digestOf(serialize(list));
});

function valueKeyOf(value: Value): string {
  if (typeof value === "object" && value !== null) return listKeyOf(value);
  return typeof value === "string" ? JSON.stringify(value) : Object.is(value, -0) ? "-0" : String(value);
}

/** The keys of the subqueries that have run. */
export const SUBQUERY_KEYS = new WeakMap<ValueSet, string>();

/** A shorter key is not worth the time of a digest. */
const MAX_PLAIN_KEY = 128;

/** What a plan takes from its run, apart from tables. Undefined if its rows must not be kept. */
export function inputsKeyOf(plan: Plan, { environment, masks, subqueries }: Execution): string | undefined {
  const outline = outlineOf(plan);
  if (!outline) return undefined;
  const parts = [outline.text, ...outline.parameters.map((parameter) => valueKeyOf(environment.parameter(parameter)))];
  for (const name of outline.subqueries) {
    // A subquery that the run does not know is one of the plan's own.
    const known = subqueries.get(name);
    const key = known ? SUBQUERY_KEYS.get(known) : "";
    if (key === undefined) return undefined;
    parts.push(key);
  }
  for (const set of outline.sets) {
    const { mode, set: offsets } = masks.partsOf(set);
    parts.push(mode + idOf(offsets));
  }
  if (parts.length === 1) return parts[0];
  const key = JSON.stringify(parts);
  return key.length > MAX_PLAIN_KEY ? digestOf(key) : key;
}

const identityKeyOf = memoized(({ name, version }: FragmentIdentity): string => JSON.stringify([name, version]));

/** A key that changes whenever a fragment's values or deleted rows could have, but not when only its id does. */
export async function fragmentKeyOf(
  table: TableDefinition,
  { edition }: Snapshot,
  fragment: Fragment,
): Promise<string> {
  const { identity, cacheKey } = fragment;
  const file = cacheKey === undefined ? identityKeyOf(identity) : JSON.stringify([identity.name, cacheKey]);
  const deleted = await fragment.deleted();
  // No two definitions share a column's id.
  return `${table.columns[0]?.id} ${edition} ${file} ${deleted && idOf(deleted.bitmap)}`;
}

const fieldsKeyOf = memoized((fields: GroupOrigin["fields"]): string => digestOf(serialize(fields)));

/** The files of a table share their fields, so only a file that has something `saved` is hashed. */
export const originKeyOf = memoized(
  ({ path, stamp, format, saved, fields, constants, evolves }: GroupOrigin): string => {
    const values = Array.from(constants, ([field, value]) => [field, value === null ? null : String(value)]);
    const savedKey = saved === undefined ? null : digestOf(serialize(saved));
    return JSON.stringify([path, stamp, format, savedKey, fieldsKeyOf(fields), values, evolves]);
  },
);

/** A table gives the very same row group only for as long as its values stay the same. */
export function groupKeyOf(group: RowGroup & { readonly members?: readonly RowGroup[] | undefined }): string {
  if (group.origin) return `${originKeyOf(group.origin)} ${group.offset} ${group.length}`;
  return (group.members ?? [group]).map(idOf).join();
}

const TABLE_KEYS = new WeakMap<Snapshot, string>();

export async function tableKeyOf(table: TableDefinition, snapshot: Snapshot): Promise<string> {
  let key = TABLE_KEYS.get(snapshot);
  if (key === undefined) {
    const keys: string[] = [];
    for (const fragment of snapshot.fragments)
      keys.push(`${fragment.id} ${await fragmentKeyOf(table, snapshot, fragment)}`);
    key = digestOf(keys.join());
    TABLE_KEYS.set(snapshot, key);
  }
  return key;
}

const tablesOf = memoized((plan: Plan) => [...new Set(tablesReadBy(plan))]);

/** The key of a plan's rows on today's snapshots. Undefined if they must not be kept. */
export async function planKeyOf(plan: Plan, execution: Execution): Promise<string | undefined> {
  let key = inputsKeyOf(plan, execution);
  if (key === undefined) return undefined;
  for (const table of tablesOf(plan)) key += await tableKeyOf(table, execution.snapshot(table));
  return key;
}

interface Choices {
  readonly all: Scan;
  readonly derived: Scan | undefined;
  /** Whether the choice of a row depends on its address. */
  readonly isByAddress: boolean;
}

/** The scan as it chooses rows, whichever columns and fragments it reads: by all of its refine, and by the derived part. */
export const choicesOf = memoized((scan: Scan): Choices => {
  const { derived } = splitRefine(scan);
  const { table, mask, refine } = scan;
  const all: Scan = { kind: "Scan", table, columns: [], mask, refine };
  return {
    all,
    derived: derived ? (derived === refine ? all : { ...all, refine: derived }) : undefined,
    isByAddress: mask !== null || (refine !== null && columnsIn(refine).some(isAddressField)),
  };
});
